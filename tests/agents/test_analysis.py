"""A population set against a whole payoff landscape."""

import pytest

import sxcs
from sxcs.conditions.literals import bit
from sxcs.experiments.strength import CLASSIFIERS, STRENGTHS
from sxcs.problems import make


def analysis_of(name, letters):
    """Some of Kovacs's six classifiers, at the strengths of his figure 2."""
    problem = make(name)
    agent = sxcs.XCS.for_problem(problem, preset="classic")
    strengths = dict(zip(CLASSIFIERS, STRENGTHS[name], strict=True))
    for rule, letter in enumerate(letters):
        state, action = CLASSIFIERS[letter]
        condition = () if state is None else (bit(problem.variables[0], bool(state)),)
        agent._controller.discovery.adopt(condition, action, 0)
        agent._controller.population.rules["prediction"][rule] = strengths[letter]
    return agent.analyse(problem)


@pytest.mark.parametrize(
    ("letters", "kind", "share"),
    [("ABCD", "complete", 1), ("AD", "best-action", 0.5), ("AEF", "partial", 0.25)],
)
def test_the_kind_of_map_and_the_optimal_share(letters, kind, share):
    analysis = analysis_of("identity", letters)
    assert (analysis.map, analysis.optimal_share) == (kind, share)


@pytest.mark.parametrize(("name", "strong"), [("identity", []), ("biased-identity", [4])])
def test_e_is_a_strong_overgeneral_only_under_biased_rewards(name, strong):
    analysis = analysis_of(name, "ABCDEF")
    assert analysis.overgeneral_by_strength == analysis.overgeneral_by_accuracy == 2
    assert list(analysis.rules.query("strong_overgeneral").index) == strong
    assert list(analysis.rules["mean_payoff"]) == list(STRENGTHS[name])


def test_a_rule_that_is_always_right_can_be_overgeneral_for_accuracy():
    agent = sxcs.XCS.for_problem("corridor-3", preset="classic")
    agent._controller.discovery.adopt((), 1, 0)
    analysis = agent.analyse("corridor-3")
    assert (analysis.overgeneral_by_strength, analysis.overgeneral_by_accuracy) == (0, 1)


@pytest.mark.parametrize(
    ("name", "size"),
    [("multiplexer-6", 16), ("multiplexer-11", 32), ("parity-4", 32), ("carry-6", 36)],
)
def test_optimal_populations_have_their_published_sizes(name, size):
    assert sxcs.XCS.for_problem(name).analyse(name).optimal_rules == size


def test_regularities_share_out_the_inputs():
    name = "layered-multiplexer-6"
    regularities = sxcs.XCS.for_problem(name).analyse(name).regularities
    assert list(regularities.groupby("action")["inputs"].sum()) == [64, 64]
    assert not regularities.duplicated(["action", "payoff"]).any()


def test_a_problem_that_cannot_be_listed_is_refused():
    with pytest.raises(sxcs.InputError, match="can all be listed"):
        sxcs.XCS.for_problem("light-sensors").analyse("light-sensors")
