"""Small tables with known rules, and a way to run code in a new interpreter."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd


def numbers(rows=200, seed=0, low=0, high=10, names="abcd", digits=1):
    values = np.random.default_rng(seed).uniform(low, high, (rows, len(names)))
    return pd.DataFrame(values.round(digits), columns=list(names))


def loans(rows=300, seed=0, noise=0.0):
    """Numbers, text and gaps, with three classes."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "income": rng.integers(10, 90, rows).astype(float),
            "home": rng.choice(["own", "rent", "none"], rows),
            "years in job": rng.integers(0, 30, rows),
            "debt": rng.integers(0, 60, rows).astype(float),
        }
    )
    X.loc[rng.random(rows) < 0.05, "income"] = np.nan
    y = np.select([X["debt"] > X["income"], X["home"] == "none"], ["refuse", "review"], "grant")
    y = np.where(rng.random(rows) < noise, rng.permutation(y), y)
    return X, pd.Series(y, name="decision")


def python(code, folder, **environment):
    """What some code prints."""
    done = subprocess.run(
        [sys.executable, "-c", code],
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
