"""NEWBOOLE (Bonelli, Parodi, Sen and Wilson 1990): supervised strength, for single steps.

It is told the right action. Here a reward above zero says that the action taken was right and,
where there are two actions, any other reward says that the other one was.
"""

from typing import Any

from ..components import Rules, Setting, Trial
from . import zcs

PAYOFF = 1000.0  # R
DECAY = 0.1  # e: what a right rule pays for its share of the payoff.
PENALTY = 0.8  # p: what a wrong rule loses.
GENERALITY_BIAS = 4.0  # G: the extra weight of each don't-care in that share.


class NewbooleReinforcement(zcs.ZCSBucketBrigade):
    """Offspring and covering are as in ZCS, which took them from this system's forerunner."""

    def update(self, rules: Rules, trial: Trial, setting: Setting) -> None:
        right, wrong = trial.action_set, zcs.rivals(rules, trial)
        if trial.reward <= 0:
            right, wrong = wrong if setting.actions == 2 else wrong[:0], right
        strength = rules["prediction"]
        weights = 1 + GENERALITY_BIAS * (setting.variables - rules["tests"][right]).clip(0)
        shares = weights / max(weights @ rules["numerosity"][right], 1)
        zcs.assign(rules, right, (1 - DECAY) * strength[right] + PAYOFF * shares)
        zcs.assign(rules, wrong, (1 - PENALTY) * strength[wrong])


SETTINGS: dict[str, Any] = zcs.SETTINGS | {
    "credit": NewbooleReinforcement(),
    "ga_threshold": 1,  # rho = 1 a trial
    "mutation_rate": 0.001,
}
