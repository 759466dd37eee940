"""Lanzi's messy conditions: unordered <variable, value> genes, as many as a rule needs."""

from collections.abc import Iterable
from random import Random

from ..primitives import basic
from ..primitives.tree import Tree
from .base import Condition, Representation, Situation
from .literals import as_cut


class MessyConditions(Representation):
    """A gene's value is a truth value, a category, one side of a threshold, or "missing".

    Under-specification: a variable without a gene is a don't-care, and covering and mutation add
    genes that are true now. Splicing keeps the genes that both parents have. Over-specification:
    of two genes for one thing the first wins. The second goes, so it cannot surface untested.
    """

    primitives = (
        basic.and_,
        basic.not_,
        basic.equal,
        basic.greater,
        basic.at_most,
        basic.is_missing,
    )
    tests_per_variable = 2

    def cross(self, a: Condition, b: Condition, rng: Random) -> tuple[Condition, Condition]:
        """Cut and splice: each parent is cut at a point of its own, and the tails change places."""
        i, j = rng.randint(0, len(a)), rng.randint(0, len(b))
        # One child would get both copies of a shared gene, and the other be left overgeneral.
        shared = tuple(filter(set(b).__contains__, a))
        return self._expressed(a[:i] + b[j:] + shared), self._expressed(b[:j] + a[i:] + shared)

    def mutate(self, condition: Condition, situation: Situation, rng: Random) -> Condition:
        """Drop a gene, draw its value again or move it to another variable; and add a gene."""
        rate, variables = self.mutation_rate, self.language.variables
        genes: list[Tree | None] = []
        for gene in condition:
            draw = rng.random()
            if draw >= 1.5 * rate:
                genes.append(gene)
            elif draw >= rate:
                variable = gene.variables[0] if rng.random() < 0.5 else rng.choice(variables)
                genes.append(self.test(variable, situation, rng))
        if rng.random() < self.gaining:
            gene_at = rng.randint(0, len(genes))
            genes.insert(gene_at, self.test(rng.choice(variables), situation, rng))
        return self._expressed(filter(None, genes))

    def _expressed(self, genes: Iterable[Tree]) -> Condition:
        first: dict[tuple[str, bool | None], Tree] = {}
        for gene in genes:
            threshold = as_cut(gene) if len(gene) > 2 else None
            first.setdefault((gene.variables[0].name, threshold and threshold.above), gene)
        return self.language.trim(first.values())
