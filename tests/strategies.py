"""Hypothesis strategies for tables of claims, and for arguments that fit them."""

from datetime import date
from decimal import Decimal
from typing import NamedTuple

import polars as pl
from helpers import INF, NAN
from hypothesis import strategies as st

import cmsql

KEY_DOMAINS = [
    ["a", "b", "", "it's", "b ", "NULL"],
    [-1, 0, 1, 2**40],
    [True, False],
    [date(1999, 12, 31), date(2026, 2, 28)],
    [-2.5, 0.5, 1e300],
]
LABEL_DOMAINS = [
    ([0, 1], {}),
    ([True, False], {}),
    ([0.0, 1.0, NAN], {}),
    ([3, 7], {"positive": 7}),
    ([3, 7, 9], {"positive": 3, "negative": 9, "missing": 7}),
    ([0, 1, -1], {"missing": -1}),
    (["fraud", "ok"], {"positive": "fraud"}),
    (["fraud", "ok", "open", ""], {"positive": "fraud", "missing": ["open", ""]}),
    (
        ["siu", "paid", "review", "fast"],
        {"positive": ["siu", "paid"], "negative": ["review", "fast"]},
    ),
]
INTEGER_WEIGHTS, FRACTIONAL_WEIGHTS = [0, 1, 5], [0.0, 0.1, 3.7, 1e6]


class Table(NamedTuple):
    claims: pl.DataFrame  # the keys, y, s, the weight w and the threshold t
    arguments: dict  # by, and perhaps positive, negative and missing
    grid: list[float]  # evenly spaced thresholds, on which many scores lie
    irregular: list[float]  # thresholds that are not evenly spaced


@st.composite
def tables(draw, engine, weight_domains=(INTEGER_WEIGHTS, FRACTIONAL_WEIGHTS), min_key_count=0):
    """Draw the shape of a table, and a seed for its values.

    Hypothesis prefers simple values, which would make most of a dozen small examples trivial.
    """
    random = draw(st.randoms(use_true_random=True))
    row_count = draw(st.sampled_from([30, 90, 5, 1, 0]))
    null_rate = draw(st.sampled_from([0.1, 0, 0.5]))

    def sample_column(domain, dtype=None, null_rate=null_rate):
        values = (random.choice(domain) for _ in range(row_count))
        values = [None if random.random() < null_rate else value for value in values]
        return pl.Series(values, dtype=engine.get_stored_dtype(dtype or pl.Series(domain).dtype))

    step = random.choice([0.1, 0.07, 2.5, 1e-4])
    grid = cmsql.grid(round(random.randint(-5, 5) * step, 6), 12 * step, step)
    finite_scores = [*grid, *(random.uniform(grid[0], grid[-1]) for _ in range(6))]
    score_domain, score_dtype = random.choice(
        [
            ([*finite_scores, NAN, INF, -INF], pl.Float64),
            ([*finite_scores, NAN, INF, -INF], pl.Float32),
            ([Decimal(str(value)) for value in grid], pl.Decimal(12, 6)),
            (list(range(-2, 12)), pl.Int32),
            ([True, False], pl.Boolean),
        ]
    )
    label_domain, classes = random.choice(LABEL_DOMAINS)
    key_count = draw(st.integers(min_key_count, 3))
    keys = {f"g{index}": sample_column(random.choice(KEY_DOMAINS)) for index in range(key_count)}
    columns = {
        "y": sample_column(label_domain),
        "s": sample_column(score_domain, score_dtype),
        "w": sample_column(random.choice(weight_domains), null_rate=0),
        "t": sample_column(grid[: random.choice([1, 4])], null_rate=0),
    }
    irregular = random.sample(finite_scores, random.randint(1, 8))
    return Table(pl.DataFrame(keys | columns), {**classes, "by": list(keys)}, grid, irregular)


def select_thresholds(table):
    """Return a strategy for the arguments of each algorithm."""
    listed = ({"thresholds": each} for each in (table.grid, "all", table.irregular, table.grid[:1]))
    return st.sampled_from([*listed, {"threshold_column": "t"}])


TOTALS = st.sampled_from(["rollup", "cube", "margins"])
COMMON_OPTIONS = st.fixed_dictionaries({}, optional={"totals": TOTALS, "weight": st.just("w")})
