"""A law, a list and a scorecard, each scored on rows that it has not seen: `make demo`."""

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.model_selection import train_test_split

import sxcs


def people() -> tuple[pd.DataFrame, pd.Series]:
    """Made-up people, obese at a body-mass index over 30. One label in twenty is wrong."""
    rng, rows = np.random.default_rng(0), 2000
    X = pd.DataFrame(
        {
            "weight": rng.uniform(45, 130, rows).round(1),
            "height": rng.uniform(1.5, 2.0, rows).round(2),
            "age": rng.integers(18, 90, rows),
            "pulse": rng.integers(50, 110, rows),
        }
    )
    obese = (X.weight / X.height**2 > 30) ^ (rng.random(rows) < 0.05)
    return X, obese.map({True: "yes", False: "no"}).rename("obese")


def wines() -> tuple[pd.DataFrame, pd.Series]:
    X, y = load_wine(return_X_y=True, as_frame=True)
    return X, y.map({0: "A", 1: "B", 2: "C"}).rename("cultivar")


def tumours() -> tuple[pd.DataFrame, pd.Series]:
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    X.columns = X.columns.str.replace(" ", "_")
    return X, y.map({0: "malignant", 1: "benign"}).rename("tumour")


def show(title: str, X: pd.DataFrame, y: pd.Series, **arguments: object) -> sxcs.RuleSet:
    X, new_X, y, new_y = train_test_split(X, y, test_size=0.3, stratify=y, random_state=0)
    model = sxcs.SXCSClassifier(random_state=0, **arguments).fit(X, y)
    print(f"\n## {title}\n\n{model.rules_}")
    print(f"# Held-out accuracy: {model.score(new_X, new_y):.1%} on {len(new_y)} rows")
    return model.rules_


if __name__ == "__main__":
    MODELS = [
        show("A law, from labels of which 5% are wrong", *people()),
        show("A list of plain tests", *wines(), no_arithmetic="all"),
        show("A scorecard", *tumours(), form="points", max_rules=5, no_arithmetic="all"),
    ]
