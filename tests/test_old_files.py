"""A file of each kind that version 1 can hold must always load, answer alike and go on learning.

Run this file to write a new version's fixtures. Those of a released version are never rewritten.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sxcs

FIXTURES = Path(__file__).parent / "fixtures"
SIZES = pd.DataFrame({"size": np.arange(40.0)})
PRICES = np.where(SIZES["size"] < 20, 2 * SIZES["size"], 100 - SIZES["size"])
AGENTS = {"agent": "multiplexer-6", "register": "gift-packing"}


def test_a_regressor_loads():
    model = sxcs.load(FIXTURES / "regressor-version-1.json")
    assert model.predict(SIZES) == pytest.approx(PRICES)
    assert model.partial_fit(SIZES, PRICES).predict(SIZES) == pytest.approx(PRICES)


@pytest.mark.parametrize(("kind", "problem"), AGENTS.items())
def test_an_agent_loads(kind, problem):
    agent = sxcs.load(FIXTURES / f"{kind}-version-1.json")
    assert agent.evaluate(problem).solved
    assert agent.train(problem, 20, until_solved=False).solved


if __name__ == "__main__":
    regressor = sxcs.SXCSRegressor(trials=60, random_state=0).fit(SIZES, PRICES)
    regressor.save(FIXTURES / "regressor-version-1.json")
    for kind, problem in AGENTS.items():
        agent = sxcs.XCS.for_problem(problem, population_size=150, random_state=0)
        agent.train(problem, 600 if kind == "agent" else 8, until_solved=False)
        agent.save(FIXTURES / f"{kind}-version-1.json")
