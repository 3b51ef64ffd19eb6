"""Seeded synthetic claims: the label `y`, the score `s`, the weight `w` and the segment `g`."""

import numpy as np
import polars as pl

import cmsql

GRID = cmsql.grid(0, 1, 0.01)


def generate_claims(rows=10_000_000, segments=50, seed=0):
    random = np.random.default_rng(seed)
    label = random.random(rows) < 0.1
    names = pl.Series([f"segment {index:02}" for index in range(segments)])
    return pl.DataFrame(
        {
            "g": names.gather(random.integers(0, segments, rows)),
            "y": label.astype(np.int32),
            "s": 1 / (1 + np.exp(1.5 - 2 * label - random.normal(size=rows))),
            "w": random.exponential(1000, rows),
        }
    )


def generate_integers(seed, size):
    """Return a seeded integer below `size` for each row."""
    return (pl.int_range(pl.len()).hash(seed) % size).cast(pl.Int32)
