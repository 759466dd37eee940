"""Noisy tables whose true probabilities are known."""

import numpy as np
import pandas as pd


def applicants(rows=600, seed=0):
    """Weak signals that add up, the labels, and each row's true chance of "bad"."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "income": rng.integers(10, 90, rows).astype(float),
            "debt": rng.integers(0, 60, rows).astype(float),
            "age": rng.integers(18, 80, rows).astype(float),
            "home": rng.choice(["own", "rent", "none"], rows),
            "phone": rng.choice(["yes", "no"], rows),
        }
    )
    odds = 0.04 * (X.debt - X.income) + (X.age < 30) + (X.home == "none") - 0.8
    chances = (1 / (1 + np.exp(-odds))).to_numpy()
    return X, pd.Series(np.where(rng.random(rows) < chances, "bad", "good"), name="risk"), chances
