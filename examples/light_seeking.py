"""Wilson's light-seeking robot turns to the side whose four sensors get more light in total.

The default primitives need 15 nodes for that. Told that sensors come in banks, a rule needs 11.
"""

import sxcs
from sxcs.primitives import COMPARISON, LOGIC, Number, primitive
from sxcs.problems import make


@primitive(sympy=lambda a, b, c, d: a + b + c + d)
def bank(a: Number, b: Number, c: Number, d: Number) -> Number:
    """The light on four sensors."""
    return a + b + c + d


PRIMITIVES = [*LOGIC, *COMPARISON, bank]
table = make("light-sensors").table

if __name__ == "__main__":
    model = sxcs.SXCSClassifier(primitives=PRIMITIVES, random_state=0).fit(*table(600, 0))
    print(model.rules_)
    print(f"Accuracy on new rows: {model.score(*table(5000, 1)):.1%}")
