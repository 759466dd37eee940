"""Small random changes to a list of rules, for a judge to accept or refuse."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from ...conditions.language import Language
from ...conditions.literals import as_cut
from ...primitives.inputs import Inputs
from ...primitives.tree import Tree, clauses_of, conjoin
from ...primitives.types import Array
from ...rules.rule import Outcome, Rule
from ...rules.ruleset import RuleSet
from .lines import Lines, unclipped

STRIDES = (0.05, 0.15, 0.5)  # Of a line's spread.


def shortenings(rules: RuleSet) -> Iterator[RuleSet]:
    """The list without one rule, then without one clause; later rules first."""
    for at in reversed(range(len(rules))):
        yield _with(rules, at, None)
    for at in reversed(range(len(rules))):
        clauses = clauses_of(rules[at].condition)
        for gone in range(len(clauses) if len(clauses) > 1 else 0):
            kept = conjoin(clauses[:gone] + clauses[gone + 1 :])
            yield _with(rules, at, Rule(kept, rules[at].outcome))


def plain(rules: RuleSet) -> RuleSet:
    """Without last rules that only say what the default does."""
    while len(rules) and rules[-1].outcome == rules.default:
        rules = _with(rules, len(rules) - 1, None)
    return rules


@dataclass
class Nudger:
    """`spans` has the bounds of each continuous action, by its name."""

    language: Language
    inputs: Inputs
    labels: Sequence[Outcome]
    spans: dict[str, tuple[float, float]]
    rng: Random
    max_rules: int | None = None

    def __post_init__(self) -> None:
        self.lines = Lines(self.language.variables, self.inputs)

    def __call__(self, rules: RuleSet) -> RuleSet:
        draw = self.rng.random()
        if draw < 0.1:
            return plain(self.rng.choice([*shortenings(rules)] or [rules]))
        if draw < 0.25 or not (len(rules) or self.spans):
            return plain(self._grown(rules))
        if self.spans and (draw < 0.6 or not len(rules)):
            return plain(self._other_formula(rules))
        at = self.rng.randrange(len(rules))
        clauses = list(clauses_of(rules[at].condition))
        which = self.rng.randrange(len(clauses))
        clauses[which] = self._moved(clauses[which]) or clauses[which]
        return self._with_clauses(rules, at, clauses)

    def rounded(self, rules: RuleSet, to_zero: bool = False) -> RuleSet:
        """With each sum's weights in the standard form, and no more digits than matter.

        With `to_zero`, a cut that lies near zero moves there.
        """
        for at, rule in enumerate(rules.rules):
            clauses = list(clauses_of(rule.condition))
            for which, clause in enumerate(clauses):
                if (line := self.lines.read(clause)) is not None and not self.lines.is_coarse(line):
                    through = self.lines.through_zero(line)
                    near = abs(through[0] - line[0]) < STRIDES[-1] * np.linalg.norm(line[1:])
                    clauses[which] = (
                        self.lines.test(through if to_zero and near else line) or clause
                    )
            rules = self._with_clauses(rules, at, clauses)
        return plain(rules)

    def simplifications(self, rules: RuleSet) -> Iterator[RuleSet]:
        """Its shortenings, and then the list without one term of one test, the least first."""
        yield from map(plain, shortenings(rules))
        for at, rule in enumerate(rules.rules):
            clauses = clauses_of(rule.condition)
            for which, line in enumerate(map(self.lines.read, clauses)):
                if line is None:
                    continue
                for term in np.argsort(np.abs(line[1:]), kind="stable")[:-1] + 1:
                    if line[term]:
                        test = self.lines.test(np.where(np.arange(len(line)) == term, 0, line))
                        yield self._with_clauses(
                            rules, at, [*clauses[:which], test, *clauses[which + 1 :]]
                        )

    def _grown(self, rules: RuleSet) -> RuleSet:
        """One more test of one variable, in a rule or as a rule."""
        rng, lines = self.rng, self.lines
        if not lines.variables:
            return rules
        line, at = np.zeros(1 + len(lines.variables)), 1 + rng.randrange(len(lines.variables))
        line[at] = rng.choice([-1, 1])
        line[0] = -np.quantile(lines.design @ line, rng.uniform(0.5, 1))
        if len(rules) and rng.random() < 0.5:
            at = rng.randrange(len(rules))
            return self._with_clauses(
                rules, at, [*clauses_of(rules[at].condition), lines.test(-line)]
            )
        if len(rules) == self.max_rules:
            return rules
        outcome = rng.choice(self.labels)
        if self.spans:
            outcome = rng.choice([*map(Tree, self.spans[rules.target]), *rules.outcomes])
        at = rng.randint(0, len(rules))
        new = Rule(lines.test(line) or Tree(False), outcome)
        longer = replace(rules, rules=(*rules.rules[:at], new, *rules.rules[at:]))
        return longer if self._sayable(new.condition) else rules

    def _moved(self, clause: Tree) -> Tree | None:
        if (line := self.lines.read(clause)) is not None:
            return self.lines.test(self._shifted(line, float(np.linalg.norm(line[1:]))))
        if not (cut := as_cut(clause)):
            return None
        spread = np.nanstd(self.inputs.evaluate(cut.expression)) * self.rng.choice(STRIDES)
        value = float(f"{self.rng.gauss(cut.value, spread):.2g}")
        return clause.replace((int(clause.operands[1].is_constant),), Tree(value))

    def _other_formula(self, rules: RuleSet) -> RuleSet:
        at, (low, high) = self.rng.randint(0, len(rules)), self.spans[rules.target]
        line = self.lines.read(unclipped(rules.trees[len(rules) + at]))
        if line is None:
            return rules
        if self.rng.random() < 0.3:
            line = line * self.rng.lognormvariate(0, 0.5)
        else:
            line = self._shifted(line, max(float(np.linalg.norm(line[1:])), (high - low) / 2))
        formula = self.lines.formula(line, low, high)
        if at == len(rules):
            return replace(rules, default=formula)
        return _with(rules, at, Rule(rules[at].condition, formula))

    def _shifted(self, line: Array, spread: float) -> Array:
        """Some of its weights moved; now and then with a term more, or a term less."""
        rng, line = self.rng, line.copy()
        draw, stride = rng.random(), spread * rng.choice(STRIDES)
        moving = [at for at in range(len(line)) if (line[at] or not at) and rng.random() < 0.7]
        if draw < 0.15 and line[1:].any():
            line[1 + rng.choice(np.flatnonzero(line[1:]).tolist())] = 0
            return line
        if draw < 0.4:
            moving.append(rng.randrange(len(line)))
        for at in moving or [0]:
            line[at] += rng.gauss(0, stride)
        return line

    def _with_clauses(self, rules: RuleSet, at: int, clauses: Sequence[Tree | None]) -> RuleSet:
        condition = conjoin(list(dict.fromkeys(filter(None, clauses))))
        fits = self._sayable(condition)
        return _with(rules, at, Rule(condition, rules[at].outcome)) if fits and clauses else rules

    def _sayable(self, condition: Tree) -> bool:
        language, clauses = self.language, clauses_of(condition)
        spoken = all(language.speaks(clause) and language.admits(clause) for clause in clauses)
        return spoken and language.trim(clauses) == clauses


def _with(rules: RuleSet, at: int, rule: Rule | None) -> RuleSet:
    return replace(rules, rules=(*rules.rules[:at], *filter(None, [rule]), *rules.rules[at + 1 :]))
