"""Route parcels by their timestamps, tracking codes, notes, destinations and weights.

Three shipped sets and one line of units are the whole domain.
"""

import numpy as np
import pandas as pd

import sxcs
from sxcs.primitives import DATES, DEFAULT, PLACES, TEXT

DEPOT = (52.5, 13.4)
WORDS = ["please", "call", "leave", "at", "door", "gift", "books", "ring", "twice", "back", "gate"]


def parcels(rows: int, seed: int, noise: float = 0.0) -> tuple[pd.DataFrame, pd.Series]:
    """A generated table, and each parcel's route. `noise` is the share of wrong routes."""
    rng = np.random.default_rng(seed)
    carriers = rng.choice(["EX", "ST", "EC", "SX"], rows, p=[0.4, 0.3, 0.2, 0.1])
    notes = [list(rng.choice(WORDS, rng.integers(2, 7))) for _ in range(rows)]
    for note in notes:
        extra = rng.choice(["fragile", "Fragile!", "FRAGILE,", "nonfragile", "agile", "", "", ""])
        note.insert(rng.integers(len(note)), extra)
    X = pd.DataFrame(
        {
            "sent": np.datetime64("2024-01-01T00:00") + rng.integers(366 * 24 * 60, size=rows),
            "code": [f"{carrier}{rng.integers(10**7):07}" for carrier in carriers],
            "notes": [" ".join(filter(None, note)) for note in notes],
            "lat": rng.uniform(51.7, 53.9, rows).round(4),
            "lon": rng.uniform(11.0, 14.8, rows).round(4),
            "weight": rng.uniform(0.2, 10, rows).round(2),
            "volume": rng.uniform(10, 90, rows).round(1),
            "price": rng.uniform(3, 40, rows).round(2),
        }
    )
    weekend = (X.sent.dt.day_of_week >= 5) & X.code.str.startswith("EX")
    fragile = X.notes.str.contains(r"\bfragile\b", case=False) & (_from_depot(X.lat, X.lon) < 80)
    dense = X.weight / X.volume > 0.2
    routes = ["air", "courier", "freight", "post"]
    route = np.select([weekend, fragile, dense], range(3), 3)
    route = np.where(rng.random(rows) < noise, (route + rng.integers(1, 4, rows)) % 4, route)
    return X, pd.Series(np.take(routes, route), name="route")


def _from_depot(lat: pd.Series, lon: pd.Series) -> pd.Series:
    north, home, across = np.radians(lat), np.radians(DEPOT[0]), np.radians(lon - DEPOT[1])
    cosine = np.sin(north) * np.sin(home) + np.cos(north) * np.cos(home) * np.cos(across)
    return 6371 * np.arccos(cosine)


def learn(seed: int) -> sxcs.SXCSClassifier:
    model = sxcs.SXCSClassifier(
        primitives=[DEFAULT, DATES, TEXT, PLACES],
        units={"weight": "kg", "volume": "l", "price": "EUR"},
        random_state=seed,
    )
    return model.fit(*parcels(2000, seed, noise=0.05))


if __name__ == "__main__":
    model = learn(seed=0)
    print(model.rules_)
    print(f"Right on {model.score(*parcels(5000, seed=100)):.1%} of new parcels")
