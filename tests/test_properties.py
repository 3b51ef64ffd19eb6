"""Relations between two results, which hold without any oracle."""

import polars as pl
from helpers import assert_rows
from hypothesis import given
from hypothesis import strategies as st
from strategies import COMMON_OPTIONS, INTEGER_WEIGHTS, TOTALS, select_thresholds, tables

CELLS = ["tp", "fp", "fn", "tn"]
COUNTS = ["n", "missing_label", "missing_score", *CELLS]


@given(data=st.data())
def test_row_order_does_not_matter(engine, data):
    table = data.draw(tables(engine))
    arguments = table.arguments | data.draw(COMMON_OPTIONS) | data.draw(select_thresholds(table))
    shuffled = table.claims.sample(fraction=1, shuffle=True, seed=data.draw(st.integers(0, 99)))
    expected = engine.evaluate(table.claims, **arguments).to_dicts()
    assert_rows(engine.evaluate(shuffled, **arguments), expected)


@given(data=st.data())
def test_totals_equal_the_sums_of_their_segments(engine, data):
    table = data.draw(tables(engine, min_key_count=1))
    arguments = table.arguments | {"thresholds": table.irregular}
    segments = engine.evaluate(table.claims, **arguments)
    totals = engine.evaluate(table.claims, **arguments, totals=data.draw(TOTALS))
    for (grouped_by,), rows in totals.partition_by("grouped_by", as_dict=True).items():
        keys = [*filter(None, grouped_by.split(",")), "threshold"]
        sums = segments.group_by(keys).agg(pl.col(COUNTS).sum())
        counted = rows.select(*keys, *COUNTS).filter(pl.sum_horizontal(COUNTS) > 0)
        assert counted.sort(keys).rows() == sums.sort(keys).rows()


@given(data=st.data())
def test_integer_weights_equal_repeated_rows(engine, data):
    table = data.draw(tables(engine, weight_domains=[[1, 2, 5]]))
    repeated = table.claims[
        [i for i, weight in enumerate(table.claims["w"]) for _ in range(weight)]
    ]
    arguments = table.arguments | data.draw(select_thresholds(table))
    columns = ["threshold", *CELLS]
    weighted = engine.evaluate(table.claims, weight="w", **arguments)
    expected = engine.evaluate(repeated, **arguments)
    assert weighted.select(columns).rows() == expected.select(columns).rows()


@given(data=st.data())
def test_a_list_of_thresholds_equals_the_sweep_at_those_thresholds(engine, data):
    table = data.draw(tables(engine, weight_domains=[INTEGER_WEIGHTS]))
    claims = table.claims.cast({"s": pl.Float64})  # a float32 score rounds the thresholds
    arguments = table.arguments | data.draw(COMMON_OPTIONS)
    keys = [*arguments["by"], *(["grouped_by"] if "totals" in arguments else [])]
    thresholds = data.draw(st.sampled_from([table.grid, table.irregular]))
    sweep = engine.evaluate(claims, thresholds="all", **arguments).to_dicts()
    result = engine.evaluate(claims, thresholds=thresholds, **arguments)
    assert result.height == len(thresholds) * sum(row["threshold"] == float("inf") for row in sweep)
    for row in result.iter_rows(named=True):
        expected = next(
            candidate
            for candidate in sweep
            if all(candidate[key] == row[key] for key in keys)
            and candidate["threshold"] >= row["threshold"]
        )
        assert row == expected | {"threshold": row["threshold"]}


@given(data=st.data())
def test_a_monotone_transform_keeps_the_auc(engine, data):
    table = data.draw(tables(engine))
    arguments = table.arguments | data.draw(COMMON_OPTIONS)
    rank = pl.col("s").cast(pl.Float64).fill_nan(None).rank("dense").cast(pl.Float64)
    transformed = table.claims.with_columns(s=(rank - 4) ** 3 / 7)
    expected = engine.auc(table.claims, **arguments).to_dicts()
    assert_rows(engine.auc(transformed, **arguments), expected)
