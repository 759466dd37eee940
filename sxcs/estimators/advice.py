"""Whether a scorecard would plainly do better than a list that has been learned."""

import math
import time
from random import Random

import numpy as np
from scipy.special import entr

from .base import RuleLearner
from .controls import Controls
from .learning import Wishes
from .points import builder_for

FEWEST_ROWS, MOST_ROWS = 150, 2000
SECONDS = 3.0
UNEXPLAINED = 0.2  # A list that leaves less of the classes' entropy is not the wrong form,
SPREAD = 0.1  # nor one whose errors are within this share of a quantity's deviation.
PLAINLY = 0.02  # Nats a row of log loss,
PLAINLY_LESS_ERROR = 0.85  # or the ratio of a quantity's errors.


def scorecard_advantage(model: RuleLearner) -> str | None:
    """Both forms' expected loss, in words, if that of a quick scorecard is much the lower."""
    rules, controller = model.rules_, model._controller
    language = controller.representation.language
    rng, deadline = Random(0), time.monotonic() + SECONDS
    rows = model._with_remembered(language.variables, None).sample(MOST_ROWS, rng)
    if rules.has_formulas:
        squares = np.nan_to_num(rules.predict(rows.inputs) - rows.targets) ** 2
        own = math.sqrt(np.average(squares, weights=rows.weights))
        good = own <= SPREAD * rows.targets.std()
    else:  # Calibrated probabilities say what loss to expect of them.
        entropies = entr(rules.predict_proba(rows.inputs)).sum(axis=1)
        own = float(np.average(entropies, weights=rows.weights))
        shares = np.bincount(rows.targets, rows.weights) / rows.weights.sum()
        good = own < max(5 * PLAINLY, UNEXPLAINED * entr(shares).sum())
    if good or len(rows.targets) < FEWEST_ROWS:
        return None
    builder = builder_for(rows, Controls("points", rules.classes), language, Wishes(rules.target))
    stock = controller.memory.clauses.decode(controller.stock.numbers)
    builder.build(language, stock, rng, lambda: time.monotonic() > deadline)
    if rules.has_formulas:
        rival = builder.unit * math.exp(builder.loss)
        plain = rival < PLAINLY_LESS_ERROR * own
        return f"a typical error of {rival:.3g} against {own:.3g}" if plain else None
    plain = builder.loss < min(own - PLAINLY, 0.96 * own)
    return f"a log loss of {builder.loss:.2f} against {own:.2f}" if plain else None
