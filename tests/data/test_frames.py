"""How an estimator matches a table's columns to those that it learned from."""

import numpy as np
import pandas as pd
import pytest

from sxcs import InputError, SXCSClassifier

VALUES = np.random.default_rng(0).random((60, 3))
Y = VALUES[:, 0] > 0.5


def fitted(X):
    return SXCSClassifier(trials=20, random_state=0).fit(X, Y)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "labels",
    [
        pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)]),
        pd.date_range("2024-01-01", periods=3),
        [2021, 2022, 2023],
        [0, 1, 2],
        [2, 0, 1],
    ],
)
def test_columns_go_by_their_labels_of_any_kind(labels):
    X = pd.DataFrame(VALUES, columns=labels)
    model, turned = fitted(X), X.iloc[:, ::-1]
    assert (model.predict(turned) == Y).all() and (model.rules_.predict(turned) == Y).all()
    assert (model.rules_.predict(VALUES) == Y).all()


def test_names_on_one_side_only_draw_scikit_learns_warning():
    X = pd.DataFrame(VALUES, columns=list("abc"))
    with pytest.warns(UserWarning, match="X does not have valid feature names"):
        assert (fitted(X).predict(VALUES) == Y).all()
    with pytest.warns(UserWarning, match="X has feature names, but"):
        assert (fitted(VALUES).predict(X) == Y).all()


@pytest.mark.parametrize(
    "y", [pd.cut(pd.Series(VALUES[:, 0]), 2), pd.Series(np.datetime64("2024-01-01") + Y)]
)
def test_dates_and_intervals_are_refused_as_labels(y):
    with pytest.raises(InputError, match=r"astype\(str\)"):
        SXCSClassifier().fit(VALUES, y)
    assert SXCSClassifier(trials=20).fit(VALUES, y.astype(str)).score(VALUES, y.astype(str)) > 0.9
