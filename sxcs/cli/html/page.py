"""What the report says about a rule set on some rows."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from ...primitives.infix import infix
from ...primitives.inputs import Inputs
from ...primitives.types import Array
from ...rules.printing import legend
from ...rules.rule import outcome_text
from ...rules.ruleset import RuleSet
from ..models import measure_of, score_text
from . import charts

MOST_CLASSES = 30
_MOST_SIZES = 50
_SHUFFLES = 3
_CLAUSE_BREAK = re.compile(r" (?=(?:and|or) )")  # Where a long condition may best wrap.


def render(
    rules: RuleSet,
    inputs: Inputs,
    y: pd.Series,
    curve: Mapping[str, Sequence[float]] | None,
    model_name: str,
    table_name: str,
) -> str:
    truth = y.to_numpy()
    predictions, score = rules.predict(inputs), rules.score(inputs, truth)
    classes = not rules.has_formulas
    sizes = sorted(set(np.linspace(0, len(rules), _MOST_SIZES).round().astype(int).tolist()))
    scores = [rules[:size].score(inputs, truth) for size in sizes]
    figures, saved = rules.scored(inputs, truth).figures, rules.figures
    assert figures is not None
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8"))
    return template.render(
        model_name=model_name,
        table_name=table_name,
        rules=rules,
        rows=len(truth),
        conditions=[_CLAUSE_BREAK.split(infix(rule.condition)) for rule in rules],
        outcomes=[o if isinstance(o, str) else outcome_text(o) for o in rules.outcomes],
        legend=legend(rules),
        figures=figures,
        trained_on=bool(saved and "train" in saved.rows and saved.decided == figures.decided),
        measure=measure_of(rules),
        score=score_text(rules, score),
        baseline=score_text(rules, y.value_counts().max() / len(y)) if classes else None,
        curve=charts.learning_curve(curve, classes) if curve and curve.get("trials") else None,
        by_size=charts.score_by_size(sizes, scores, classes),
        confusion=_confusion(predictions, truth) if classes else None,
        residuals=None if classes else charts.residuals(predictions, truth.astype(float)),
        columns=_columns(rules, inputs, truth, score),
        unused=[v.name for v in rules.variables if v.name not in inputs.columns],
    )


def _confusion(predictions: Array, truth: Array) -> dict[str, Any]:
    pairs = Counter(zip(truth.tolist(), predictions.tolist(), strict=True))
    totals = Counter(truth.tolist())
    every = [label for label, _ in (totals + Counter(predictions.tolist())).most_common()]
    labels = sorted(every[:MOST_CLASSES], key=lambda label: (isinstance(label, str), label))
    return {
        "labels": labels,
        "left_out": len(every) - len(labels),
        "rows": [(true, totals[true], [pairs[true, said] for said in labels]) for true in labels],
    }


def _columns(rules: RuleSet, inputs: Inputs, truth: Array, score: float) -> list[dict[str, Any]]:
    """For each column in use, the rules that name it and the score lost when it is shuffled."""
    generator = np.random.default_rng(0)
    formulas = rules.trees[len(rules) :]
    columns = []
    for variable in rules.used_variables:
        name, shuffled = variable.name, []
        for _ in range(_SHUFFLES):
            mixed = {**inputs.columns, name: generator.permutation(inputs.columns[name])}
            shuffled.append(rules.score(replace(inputs, columns=mixed), truth))
        places = {at for at, rule in enumerate(rules) if variable in rule.condition.variables}
        places |= {at for at, formula in enumerate(formulas) if variable in formula.variables}
        named_by = [str(at + 1) if at < len(rules) else "else" for at in sorted(places)]
        columns.append({"name": name, "rules": named_by, "loss": score - np.mean(shuffled)})
    return sorted(columns, key=lambda column: -column["loss"])
