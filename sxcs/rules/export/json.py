"""The model file, with the rules alone."""

from ..model_file import dumps
from ..ruleset import RuleSet


def render(rules: RuleSet) -> str:
    return dumps(rules)
