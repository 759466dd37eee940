"""Defining a primitive: what is refused, what a function is given, and pickling."""

import copy
import pickle
import runpy
import subprocess
import sys

import numpy as np
import pytest
import sympy
from random_trees import COLOUR, P, random_rows

from sxcs.conditions.sorts import SHIPPED
from sxcs.primitives import Boolean, Category, Number, basic, primitive
from sxcs.primitives.definition import Primitive
from sxcs.primitives.errors import InputError
from sxcs.primitives.probe import probe
from sxcs.primitives.tree import Tree

TWO = {"name": "mine", "args": [Number, Number], "returns": Number}
TEST = {"returns": Boolean}


@pytest.mark.parametrize(
    ("function", "options", "cause"),
    [
        (lambda a: a, {}, "TypeError"),
        (lambda: 1.0, {"args": []}, "no arguments"),
        (lambda a, b: a, {"args": None}, "annotate a"),
        (lambda a, b: np.sum(a), {}, "shape"),
        (lambda a, b: a.astype(str), {}, "numbers or truth values"),
        (lambda a, b: a + b, TEST, "declared Boolean"),
        (lambda a, b: a > b, {}, "declare Boolean"),
        (lambda a, b: a - a.mean(), {}, "element-wise"),
        (lambda a, b: a if a > b else b, {}, "np.where"),
        (lambda a, b: a - b, {"commutative": True}, "not commutative"),
        (lambda a, b: a - b, {"sympy": lambda a, b: a + b}, "disagrees"),
        (lambda a, b: a > b, TEST | {"sympy": lambda a, b: a >= b}, "disagrees"),
        (lambda a, b: a > 500, TEST | {"sympy": lambda a, b: a > 500.1}, "disagrees"),
        (lambda a, b: a - b, {"sympy": lambda a: a}, "2 symbol"),
        (lambda a, b: a, {"symbol": "+"}, "meaning already"),
        (lambda a, b: a, {"symbol": "a b"}, "one word"),
        (lambda a, b: a, {"slq": "{0}"}, "slq= is no option"),
        (lambda a, b: a, {"sql": "{2}"}, "may use only"),
    ],
)
def test_a_faulty_primitive_is_refused_by_name(function, options, cause):
    with pytest.raises(InputError, match=f"^primitive mine: .*{cause}"):
        primitive(function, **TWO | options)


@pytest.mark.parametrize("name", [None, "two words", "xor", "lambda"])
def test_a_bad_name_is_refused(name):
    with pytest.raises(InputError, match="name="):
        primitive(lambda a, b: a, **TWO | {"name": name})


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (np.hypot, {"sympy": lambda a, b: sympy.sqrt(a**2 + b**2), "commutative": True}),
        (np.arctan2, {"sympy": sympy.atan2, "symbol": "@", "latex": r"\theta^{2}"}),
        (lambda a, b: np.log(a) / b, {"sympy": lambda a, b: sympy.log(a) / b}),
        (lambda a, b: a**b, {"sympy": lambda a, b: a**b}),
        (lambda a, b: a % b, {"sympy": sympy.Mod, "symbol": "mod"}),
        (lambda a, b: a / 10 > b, TEST | {"sympy": lambda a, b: a / 10 > b}),
        (np.fmax, {"sees_gaps": True}),
    ],
)
def test_a_sound_primitive_is_accepted(function, options):
    a, b = np.array([2.0, 30.0]), np.array([3.0, 2.0])
    np.testing.assert_array_equal(primitive(function, **TWO | options)(a, b), function(a, b))


def test_the_shipped_primitives_pass_the_probe():
    shipped = set(SHIPPED.values())
    assert len(shipped) > 20
    # These three have signatures that users may not give.
    for each in shipped - {basic.is_in, basic.not_in, basic.multiply}:
        bare = Primitive(each.function, "bare", each.args, each.ret, sees_gaps=each.sees_gaps)
        bare.commutative = each.commutative
        probe(bare)
        assert bare.commutative == each.commutative


def test_arguments_are_not_reordered_where_rounding_would_differ():
    gap = primitive(lambda a, b: np.abs((a - b + 180) % 360 - 180), commutative=True, **TWO)
    assert not gap.commutative


def test_a_type_without_columns_is_probed_with_its_constants_only():
    @primitive
    def multiple_of(a: float, n: int) -> bool:
        assert np.isin(n, range(1, 11)).all()
        return a % n == 0

    assert multiple_of(np.array([6.0, 7.0]), 3.0).tolist() == [1, 0]


@primitive
def reddish(colour: Category, flag: Boolean) -> Boolean:
    return np.array([text.startswith("r") for text in colour]) & ~flag


def test_a_function_gets_text_and_truth_values_and_no_gaps():
    rows = random_rows(np.random.default_rng(0), 300)
    colour, flag = rows.columns["colour"], rows.columns["p"]
    expected = np.where(np.isnan(colour + flag), np.nan, (colour == 0) & (flag == 0))
    np.testing.assert_array_equal(rows.evaluate(Tree(reddish, COLOUR, P)), expected)


def test_an_importable_primitive_pickles_by_name():
    assert pickle.loads(pickle.dumps(reddish)) is reddish


DOMAIN = """
import numpy as np
from sxcs.conditions.sorts import SHIPPED
from sxcs.primitives import Boolean, Number, Variable, primitive
from sxcs.primitives.terminals import Constant
from sxcs.primitives.tree import Tree

class Angle(Number):
    columns = ["heading"]
    constants = (0, 360)

turned = primitive(lambda a: a + 10, name="turned", args=[Angle], returns=Angle)

@primitive(symbol="~")
def past(a: Angle, b: Angle) -> Boolean:
    return turned(a) > b

tree = Tree(past, Variable("heading", Angle, gaps=False), Constant(90, Angle))

def check(tree):
    root, variable, constant = tree
    assert root.args == [variable.ret, constant.ret] and variable.ret.constants == (0, 360)
    assert (root.symbol, variable.gaps) == ("~", False)
    assert root(np.array([70.0, 85.0]), constant.value).tolist() == [0, 1]
    return tree

if __name__ != "idle":
    import pickle, joblib
    with open("tree.pickle", "wb") as file:
        pickle.dump(tree, file)
    (back,) = joblib.Parallel(2)([joblib.delayed(check)(tree)])
    assert back == tree and back[1].ret is Angle
"""


@pytest.mark.parametrize("how", [["own.py"], ["-c", "import runpy; runpy.run_path('own.py')"]])
def test_a_scripts_primitives_and_types_reach_other_processes(tmp_path, how):
    (tmp_path / "own.py").write_text(DOMAIN)
    subprocess.run([sys.executable, *how], cwd=tmp_path, check=True)
    domain = runpy.run_path(str(tmp_path / "own.py"), run_name="idle")
    domain["check"](pickle.loads((tmp_path / "tree.pickle").read_bytes()))
    for clone in (lambda x: pickle.loads(pickle.dumps(x)), copy.deepcopy, copy.copy):
        assert domain["check"]([clone(node) for node in domain["tree"]])[1].ret is domain["Angle"]
