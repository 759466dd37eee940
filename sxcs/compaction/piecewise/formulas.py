"""From the pieces of a table to a rule set whose formulas are short and always finite."""

import math
from functools import reduce

import numpy as np

from ...conditions.literals import shortest
from ...primitives.basic import is_missing, or_
from ...primitives.extra import fill
from ...primitives.terminals import Variable
from ...primitives.tree import Tree
from ...primitives.types import Array
from ...rules.rule import Rule
from ...rules.ruleset import RuleSet
from ...search.linear_models import linear_tree
from ..tidy import tidy
from .kernels import MAX_TERMS, CodingCost, describe, moments_of, select
from .table import Pieces, Table

ROUNDING = 0.1  # The share of a term's price that rounding one number may cost.
GUARD_TERMS = 3
FLOOR = 1e-10  # Formulas are held to a finer error than the search, so exact ones come out exact.


def as_formula_rules(table: Table, pieces: Pieces, target: str, max_rules: int) -> RuleSet:
    """A column with gaps in the table is read through `fill`. Gaps in the others are caught by one
    first rule, which keeps the formulas plain; without room for that, they are all filled."""
    owners = table.owners(pieces)
    _, coding_cost = describe(table.moments(pieces), table.coding_cost._replace(floor=FLOOR))
    fits = [_fitted(table, owners == at, coding_cost) for at in range(len(pieces) + 1)]
    used = np.any([slopes for _, slopes in fits], axis=0)
    plain = used & ~np.isnan(table.values).any(axis=1) & (0 < len(pieces) < max_rules)
    *formulas, default = [_formula(table, *fit, plain) for fit in fits]
    conditions = tidy(list(pieces), table.inputs, table.language)
    rules = list(map(Rule, conditions, formulas))
    if plain.any():
        gaps = [Tree(is_missing, v) for v, bare in zip(table.terms, plain, strict=True) if bare]
        rough = _fitted(table, owners >= 0, table.scored(()).coding_cost, GUARD_TERMS)
        guard = reduce(lambda a, b: Tree(or_, a, b), gaps)
        rules.insert(0, Rule(guard, _formula(table, *rough, np.zeros_like(plain))))
    return RuleSet(tuple(rules), default, table.language.variables, target)


def is_guard(condition: Tree) -> bool:
    """Whether a condition only asks if any of some columns is missing."""
    if condition.root is or_:
        return all(map(is_guard, condition.operands))
    return condition.root is is_missing


def _formula(table: Table, intercept: float, slopes: Array, plain: Array) -> Tree:
    def term(variable: Variable, usual: float, bare: bool) -> Tree:
        return Tree(variable) if bare else Tree(fill, variable, usual)

    terms = map(term, table.terms, table.origin.tolist(), plain.tolist())
    return linear_tree(intercept, zip(slopes.tolist(), terms, strict=True))


def _fitted(
    table: Table, rows: Array, coding_cost: CodingCost, most: int = MAX_TERMS
) -> tuple[float, Array]:
    """An intercept and slopes, each as short as it can be once those after it have adjusted."""
    design, slopes = table.design[rows], np.zeros(len(table.terms))
    if (table.targets[rows] == table.targets[rows][0]).all():
        return float(table.targets[rows][0]), slopes
    free = _chosen(design, coding_cost, most)
    left, slack = design[:, -1].copy(), ROUNDING * min(coding_cost.price, _variation(design[:, -1]))
    while free:
        x = design[:, free] - design[:, free].mean(axis=0)
        inverse = np.linalg.pinv(x.T @ x + coding_cost.ridge * np.eye(len(free)), rcond=1e-14)
        weight, leeway = (inverse @ (x.T @ left))[0], math.sqrt(slack * inverse[0, 0])
        column = free.pop(0)
        unit = table.unit / table.scale[column - 1]
        slopes[column - 1] = _short(weight * unit, leeway * unit)
        left -= slopes[column - 1] / unit * design[:, column]
    intercept = table.centre + table.unit * left.mean() - (slopes * table.origin).sum()
    return _short(intercept, table.unit * math.sqrt(slack / len(left))), slopes


def _chosen(design: Array, coding_cost: CodingCost, most: int) -> list[int]:
    """The columns that forward selection takes, less those that later ones made needless."""
    work, chosen = np.empty((MAX_TERMS + 3, design.shape[1])), np.empty(MAX_TERMS, np.int64)
    (moments,) = moments_of(design, np.zeros(len(design), np.int64), 1)
    free: list[int] = chosen[: min(select(moments, coding_cost, work, chosen)[1], most)].tolist()
    while free:
        x = design[:, free] - design[:, free].mean(axis=0)
        inverse = np.linalg.pinv(x.T @ x + coding_cost.ridge * np.eye(len(free)), rcond=1e-14)
        worth = (inverse @ (x.T @ design[:, -1])) ** 2 / np.diag(inverse)
        if worth.min() >= coding_cost.price:
            break
        del free[int(worth.argmin())]
    return free


def _variation(values: Array) -> float:
    """A hundredth of the squared error of their mean."""
    return float(values.var() * len(values) / 100)


def _short(value: float, leeway: float) -> float:
    return shortest(float(value - leeway), float(value + leeway))
