"""Each example runs, and its rules are briefer than those of the default primitives."""

import runpy
from pathlib import Path

import pytest

import sxcs

FOLDER = Path(__file__).parents[1] / "examples"
PARCELS = FOLDER / "parcels.py"
EXAMPLES = sorted(set(FOLDER.glob("*.py")) - {PARCELS})


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_example(path, capsys):
    example = runpy.run_path(str(path), run_name="__main__")
    rules, table = example["model"].rules_, example["table"]
    assert repr(rules) in capsys.readouterr().out
    accuracy = rules.score(*table(5000, 2))
    assert accuracy > 0.995 and rules.size <= 13, rules
    plain = sxcs.SXCSClassifier(random_state=0, trials=600).fit(*table(1000, 0)).rules_
    assert plain.size > rules.size or plain.score(*table(5000, 2)) < accuracy - 0.05
