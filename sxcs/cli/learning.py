"""The steps of `sxcs fit` that need an estimator."""

import warnings
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..data.cells import listed, spell
from ..data.columns import infer_variables
from ..primitives.errors import InputError
from ..primitives.terminals import Variable
from ..primitives.types import Array
from ..rules.ruleset import RuleSet, read_model
from .models import measure_of, rule_text, score_text
from .progress import progress_bar
from .reading.tables import Table

Fold = tuple[Array, Array]


class FoldResult(NamedTuple):
    rules: RuleSet
    front: list[RuleSet]


def variables_of(X: pd.DataFrame, named: list[str] | str, domain: list[Any]) -> Sequence[Variable]:
    types = [t for item in domain for t in ([item] if isinstance(item, type) else item.args)]
    return infer_variables(X, named, dict.fromkeys(types))


def check_test(table: Table, variables: Sequence[Variable], y: pd.Series, regress: bool) -> None:
    labels = None if regress else y.unique().tolist()
    target = table.find(y.name)
    table.keep_labelled(target, labels or ())
    table.truth(target, labels)
    with warnings.catch_warnings(action="ignore"):  # Notes can wait until we know the rules.
        table.inputs(variables)


def class_weights(text: str | None, y: pd.Series, regress: bool) -> str | dict[Any, float] | None:
    if text is not None and regress:
        raise InputError("--class-weight needs classes, but the target is read as a quantity")
    if text is None or text == "balanced":
        return text
    labels = {spell(label): label for label in y.unique().tolist()}
    weights = {}
    for pair in text.split(","):
        label, _, weight = pair.strip().rpartition("=")
        try:
            weights[labels[label]] = float(weight)
        except (KeyError, ValueError):
            raise InputError(
                f"--class-weight takes balanced or LABEL=WEIGHT pairs, not {pair!r}; "
                f"the labels are {listed(labels)}"
            ) from None
    return weights


def initial_rules(path: Path | None, domain: list[Any]) -> str | RuleSet | None:
    if path is None:
        return None
    text = rule_text(path)
    return read_model(path, domain)[0] if text is None else text


def estimator(regress: bool, **options: Any) -> Any:
    """Options that are None keep the estimator's defaults."""
    import sxcs

    kind = sxcs.SXCSRegressor if regress else sxcs.SXCSClassifier
    return kind(**{name: value for name, value in options.items() if value is not None})


def workers(scheduler: str | None) -> AbstractContextManager[Any]:
    if scheduler is None:
        return nullcontext()
    from ..running.cluster import cluster

    return cluster(scheduler)


def train(model: Any, X: pd.DataFrame, y: pd.Series, title: str) -> Any:
    with progress_bar(title) as callback:
        model.set_params(callback=callback).fit(X, y)
    return model.set_params(callback=None)


def folds(y: pd.Series, count: int, seed: int, regress: bool) -> list[Fold]:
    """Shuffled folds, with the classes in proportion where there are rows enough."""
    from sklearn.model_selection import KFold, StratifiedKFold

    if count > len(y) // (2 if regress else 1):  # R² needs two rows in a fold.
        raise InputError(f"--cv {count} is too many folds for {len(y)} rows")
    stratify = not regress and y.value_counts().max() >= count
    splitter = (StratifiedKFold if stratify else KFold)(
        count, shuffle=True, random_state=seed % 2**32
    )
    return list(splitter.split(y, pd.factorize(y)[0]))


def cross_validate(
    model: Any, X: pd.DataFrame, y: pd.Series, splits: list[Fold], cluster: bool
) -> list[FoldResult]:
    """Rules for each fold, learned afresh without the rows that the fold leaves out."""
    from joblib import Parallel, delayed
    from sklearn.base import clone

    jobs = model.n_jobs or (-1 if cluster else 1)
    fitted = Parallel(n_jobs=jobs)(
        delayed(_fit_fold)(
            clone(model).set_params(n_jobs=1),
            X,
            y,
            fold,
            f"fold {number} of {len(splits)}" if jobs == 1 else None,
        )
        for number, fold in enumerate(splits, 1)
    )
    return list(fitted)


def describe_folds(found: list[RuleSet], X: pd.DataFrame, y: pd.Series, splits: list[Fold]) -> str:
    pairs, rules = zip(found, splits, strict=True), found[0]
    scores = np.array([own.score(X.iloc[unseen], y.iloc[unseen]) for own, (_, unseen) in pairs])
    sizes = np.array(list(map(len, found)))
    low, mean, high = (score_text(rules, s) for s in (min(scores), scores.mean(), max(scores)))
    return (
        f"# Held-out {measure_of(rules)}: {mean} by {len(splits)}-fold cross-validation "
        f"({low} to {high}; {sizes.mean():.1f} rules on average)"
    )


def _fit_fold(
    model: Any, X: pd.DataFrame, y: pd.Series, fold: Fold, title: str | None
) -> FoldResult:
    seen, _ = fold
    with warnings.catch_warnings(action="ignore"):  # The full table's notes have been given.
        rows = X.iloc[seen], y.iloc[seen]
        train(model, *rows, title) if title else model.fit(*rows)
    if model.stopped_by_ == "interrupt":
        raise KeyboardInterrupt  # A fold that was cut short would spoil the mean.
    return FoldResult(model.rules_, model.front_)
