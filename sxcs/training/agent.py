"""The controller as users meet it: named actions, presets, readable rules, saving."""

from collections.abc import Callable, Sequence
from typing import Any

from ..conditions.tree import DeapOperator
from ..engine.controller import Controller
from ..engine.parameters import Parameters
from ..primitives.terminals import Variable
from ..primitives.types import Array
from ..rules import model_file
from ..rules.compaction.policy import compact_policy
from ..rules.rule import Label
from ..rules.ruleset import RuleSet
from .populations import population_frame, transfer
from .setup import generator, unpack
from .snapshot import restore, snapshot


class XCS(Controller):
    """Wilson's XCS. Call `act(observation)`, which gives an action's index, then `learn(reward)`.

    `actions` is their number or their names. `parameters` override those of the preset.
    """

    def __init__(
        self,
        variables: Sequence[Variable],
        actions: int | Sequence[Label],
        *,
        primitives: Any = None,
        preset: str = "default",
        random_state: Any = None,
        crossover: DeapOperator | None = None,
        mutation: DeapOperator | None = None,
        importance: Callable[[Array], float] | None = None,
        **parameters: Any,
    ) -> None:
        self.actions = tuple(actions if isinstance(actions, Sequence) else range(actions))
        super().__init__(
            variables,
            len(self.actions),
            unpack(primitives)[0],
            Parameters.from_preset(preset, **parameters),
            generator(random_state),
            crossover,
            mutation,
            importance,
        )

    def rules(self, max_rules: int | None = None) -> RuleSet:
        """The greedy policy as a short list of best actions."""
        return compact_policy(self, self.actions, max_rules)

    def classifiers(self) -> Any:
        """The whole population as a DataFrame."""
        return population_frame(self, self.actions)

    def inherit(self, other: "XCS") -> None:
        """Take over the rules of an agent with the same actions and some of these variables."""
        transfer(other, self)
        self.population.make_room(self.rng)

    def save(self, path: model_file.Location) -> None:
        learner = {"kind": "XCS", "actions": self.actions, "controller": snapshot(self)}
        model_file.write(path, self.rules(), learner)

    @classmethod
    def _load(cls, rules: RuleSet, learner: Any, supplied: Any) -> "XCS":
        agent = cls.__new__(cls)
        vars(agent).update(vars(restore(learner["controller"], supplied)))
        agent.actions = tuple(learner["actions"])
        return agent
