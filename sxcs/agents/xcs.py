"""The controller as users meet it: named actions, presets, readable rules, saving."""

from collections.abc import Callable, Sequence
from functools import partial
from numbers import Integral
from typing import Any

from ..arguments import generator, unpack
from ..checks import check
from ..conditions.deap_operators import DeapOperator
from ..engine.assembly import assemble
from ..engine.parameters import Parameters
from ..engine.snapshot import restore, snapshot
from ..engine.transfer import population_frame, transfer
from ..primitives.errors import InputError
from ..primitives.terminals import Variable
from ..primitives.types import Array
from ..problems import Problem
from ..problems.gym import as_problem
from ..rules import model_file
from ..rules.rule import Label
from ..rules.ruleset import RuleSet
from ..running.progress import Callback, Watch
from ..systems import NAMES, SYSTEMS, configure
from . import episodes
from .analysis import Analysis, analyse
from .distil_recall import distil_recall
from .distillation import distil
from .dyna import dyna_trial
from .episodes import Outcome
from .imitation import compact_policy
from .plots import plot_policy
from .scoring import Score, evaluate, scorer
from .stateful_policies import greedy, pair_names
from .world_model import WorldModel

TRIALS = 10_000  # The budget on a problem that suggests none.


class XCS:
    """Wilson's XCS. Call `act(observation)`, which gives an action's index, then `learn(reward)`.

    `actions` is their number or their names. `parameters` override those of the preset.
    """

    world_model: WorldModel | None = None  # Made by `train(dyna=...)`, unless you set one.
    _trained_on: Problem | None = None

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
        self._controller = assemble(
            variables,
            len(self.actions),
            unpack(primitives)[0],
            configure(preset, **parameters),
            generator(random_state),
            crossover,
            mutation,
            importance,
        )

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_trained_on": None}  # An environment need not pickle.

    @classmethod
    def for_problem(cls, env: Any, **options: Any) -> "XCS":
        """An agent for a problem, a Gymnasium environment, or a name such as "maze5".

        `options` are those of the constructor, and override what the problem suggests.
        """
        problem = as_problem(env)
        settings = suggestions(problem, options.get("preset", "default"))
        del settings["trials"]
        if options.get("history"):
            settings.pop("register_bits", None)
        actions: Any = problem.actions
        return cls(problem.variables, actions, **settings | options)

    @property
    def parameters(self) -> Parameters:
        return self._controller.parameters

    def act(self, observation: Any, explore: bool = True) -> int:
        """Choose an action. This settles the step before, if its episode went on."""
        return self._controller.act(observation, explore)

    def learn(self, reward: float, terminated: bool = True) -> None:
        """Take the reward for the last action. Pass `terminated=False` if the episode goes on."""
        self._controller.learn(reward, terminated)

    def truncate(self, observation: Any) -> None:
        """End an episode that was cut short, valuing the last step by where it led."""
        self._controller.truncate(observation)

    def train(
        self,
        env: Any,
        trials: int | None = None,
        *,
        time_limit: float | None = None,
        callback: Callback | None = None,
        until_solved: bool = True,
        seed: int | None = None,
        dyna: int | None = None,
    ) -> Outcome:
        """Learn for at most so many explore trials or episodes, or as many as `env` suggests.

        `seed` seeds the environment; by default the agent's own generator does. `callback` gets
        the progress at each check, and stops the run by returning true, as does Ctrl-C.
        `dyna` learns `world_model` too, and imagines so many steps from it for each real one.
        """
        problem = self._fitting(env)
        preset = "default" if self.parameters.rehearsal else "classic"
        trials = suggestions(problem, preset)["trials"] if trials is None else trials
        check("trials", trials, kind=Integral)
        check("time_limit", time_limit, None)
        check("seed", seed, None, kind=Integral)
        check("dyna", dyna, None, span=(0, 1_000), kind=Integral)
        run_trial = partial(
            episodes.trial, self._controller, problem, self.parameters.teletransport
        )
        if dyna is not None:
            self._refuse_internal_state("dyna")
            if self.world_model is None:
                self.world_model = WorldModel.for_problem(
                    problem,
                    primitives=self._controller.representation.language.primitives,
                    random_state=self._controller.rng.getrandbits(32),
                )
            run_trial = partial(dyna_trial, self._controller, problem, self.world_model, dyna)
        seed = self._controller.rng.getrandbits(32) if seed is None else int(seed)
        score = scorer(problem, seed + 1)
        problem.reset(seed=seed)
        self._controller.end_episode()
        self._trained_on = problem
        return episodes.train(
            problem,
            run_trial,
            lambda rough: score(greedy(self._controller), rough),
            lambda: (self._controller.statistics.system_error, len(self._controller.population)),
            Watch(trials, time_limit, callback),
            until_solved,
        )

    def condense(self, env: Any, trials: int) -> Outcome:
        """Train with crossover and mutation off, so that only the fittest rules are left."""
        with self._controller.discovery.condensation():
            return self.train(env, trials, until_solved=False)

    def analyse(self, env: Any) -> Analysis:
        """The population set against every input of a problem whose inputs can be listed."""
        self._refuse_internal_state("analysis")
        return analyse(self._controller, self._fitting(env), self.actions)

    def rules(self, max_rules: int | None = None, *, env: Any = None) -> RuleSet:
        """The greedy policy as a short list of best actions.

        In a multi-step problem several lists are tried on `env`, by default the last trained on.
        """
        check("max_rules", max_rules, None, kind=Integral)
        problem = self._trained_on if env is None else self._fitting(env)
        if self._controller.state.own:
            return distil_recall(self._controller, self.actions, problem, max_rules)
        if problem is None or not self._controller.statistics.sequential:
            return compact_policy(self._controller, self.actions, max_rules)
        return distil(self._controller, self.actions, problem, max_rules)

    def evaluate(self, env: Any, rules: RuleSet | None = None, *, seed: int = 0) -> Score:
        """The score of the greedy policy or, if given, of some rules. Nothing is learned."""
        if rules is not None:
            return evaluate(rules, env, seed)
        return scorer(self._fitting(env), seed)(greedy(self._controller), False)

    def plot(self, maze: Any, rules: RuleSet | None = None) -> Any:
        """A matplotlib figure of the compacted policy, or of other rules, on a maze."""
        return plot_policy(self.rules(env=maze) if rules is None else rules, maze)

    def classifiers(self) -> Any:
        """The whole population as a DataFrame."""
        return population_frame(self._controller, pair_names(self._controller, self.actions))

    def inherit(self, other: "XCS") -> None:
        """Take over the rules of an agent with the same actions and some of these variables."""
        if any(each._controller.action_selection.choices > 1 for each in (self, other)):
            raise InputError("rules with internal actions cannot be inherited")
        transfer(other._controller, self._controller)
        self._controller.population.make_room(self._controller.rng)

    def save(self, path: model_file.Location) -> None:
        learner = {"kind": "XCS", "actions": self.actions, "controller": snapshot(self._controller)}
        model_file.write(path, self.rules(), learner)

    @classmethod
    def _load(cls, rules: RuleSet, learner: Any, supplied: Any, code: Any) -> "XCS":
        agent = cls.__new__(cls)
        agent._controller = restore(learner["controller"], supplied, code)
        agent.actions = tuple(learner["actions"])
        return agent

    def _refuse_internal_state(self, what: str) -> None:
        if self._controller.state.own:
            raise InputError(f"{what} needs an agent with register_bits=0 and history=0")

    def _fitting(self, env: Any) -> Problem:
        problem = as_problem(env)
        mine, theirs = (
            [(variable.name, variable.categories) for variable in variables]
            for variables in (self._controller.state.sensors, problem.variables)
        )
        if mine != theirs or len(self.actions) != len(problem.actions):
            raise InputError(
                "this agent was made for other sensors or actions: make one with XCS.for_problem"
            )
        return problem


def suggestions(problem: Problem, preset: str) -> dict[str, Any]:
    """What a problem suggests for all presets, then what it keeps under this preset's name."""
    check("preset", preset, options=NAMES)
    shared = {name: value for name, value in problem.suggested.items() if name not in NAMES}
    if preset in SYSTEMS:  # These keep their published settings.
        shared = {"trials": shared.get("trials", TRIALS)}
    return {"trials": TRIALS, **shared, **problem.suggested.get(preset, {})}
