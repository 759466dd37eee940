"""Small Gymnasium environments for the agents' tests."""

import gymnasium
import numpy as np
from gymnasium import spaces


class Counted(gymnasium.Wrapper):
    steps = 0

    def step(self, action):
        self.steps += 1
        return self.env.step(action)


class Echo(gymnasium.Env):
    """One step. By default it pays for the action -1, which a learner must know `start` to take."""

    def __init__(self, observations, actions=None, pay=lambda observation, action: action == -1):
        self.observation_space, self.pay = observations, pay
        self.action_space = actions or spaces.Discrete(2, start=-1)

    def reset(self, *, seed=None, options=None):
        self.observation_space.seed(seed)
        self.seen = self.observation_space.sample()
        return self.seen, {}

    def step(self, action):
        assert action in self.action_space
        return self.seen, float(self.pay(self.seen, action)), True, False, {}


class Walk(gymnasium.Env):
    """Stand, step or leap along six cells. A leap is masked in cells 2, 4 and 5."""

    observation_space, action_space = spaces.Discrete(7), spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        self.cell = self.time = 0
        return 0, self.info()

    def step(self, action):
        assert self.info()["action_mask"][action]
        self.cell, self.time = self.cell + action, self.time + 1
        return self.cell, -1, self.cell == 6, self.time == 20, self.info()

    def info(self):
        return {"action_mask": np.array([1, 1, self.cell not in (2, 4, 5)], np.int8)}


class Puck(gymnasium.Env):
    """Bring a sliding puck to rest at the origin. A push pays off only some steps later."""

    observation_space = spaces.Box(-np.inf, np.inf, (2,), np.float64)

    def __init__(self, continuous=False):
        self.action_space = spaces.Box(-1, 1, (1,)) if continuous else spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state, self.time = self.np_random.uniform(-1, 1, 2), 0
        return self.state, {}

    def step(self, action):
        push = 2 * action - 1 if np.ndim(action) == 0 else float(action[0])
        place, speed = self.state
        self.state, self.time = np.array([place + 0.2 * speed, speed + 0.2 * push]), self.time + 1
        return self.state, -abs(place), False, self.time == 25, {}
