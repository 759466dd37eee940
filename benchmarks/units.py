"""Units for the columns of the laws.

Each law's columns get units that make it consistent. The three columns that do not matter are in
metres, seconds and kilograms, as many of the others are, so that units do not give them away.
"""

import numpy as np
from formulas import LAWS, Law

IDLE = "m s kg"
# For a, b, c... of each of the LAWS in turn. A user's function of Number takes plain numbers.
UNITS = (
    *("kg kg kg", "kg kg m", "m/s s s m", "kg kg m m", "m m s s", "m s m s", "m m/s s"),
    *("kg m kg m s", "m m m", "m/s s m m", "m/s kg", "m m", "m s s kg", "kg m m m s"),
    *("Hz s m", "m m/s^2 s", "N m rad rad", "1 1 m", "1 1 1 m", "1 1 m"),
)


def declared(law: Law, seed: int) -> dict[str, str]:
    """By column, in the order in which `Law.quantities` shuffles them."""
    each = f"{UNITS[LAWS.index(law)]} {IDLE}".split()
    order = np.random.default_rng(seed).permutation(len(each))
    return {f"x{at}": each[letter] for at, letter in enumerate(order)}
