"""What only the polars namespaces have. The shared suite covers their counting."""

import inspect
import subprocess
import sys
from datetime import date

import polars as pl
import pytest
from helpers import assert_raises, get_cells, make_claims
from polars.exceptions import InvalidOperationError

import cmsql

CLAIMS = make_claims(
    [1, 1, 0, 0, 1],
    [0.9, 0.2, 0.6, 0.1, 0.7],
    g=list("aaabb"),
    day=[date(2026, 1, 1), date(2026, 1, 2), date(2026, 1, 2), date(2026, 2, 1), date(2026, 2, 2)],
)
SENSITIVITY = pl.col("y").cm.sensitivity("s")


def test_importing_loads_neither_duckdb_nor_sqlglot():
    code = (
        "import sys, cmsql, polars; polars.DataFrame({'y': [1], 's': [1]}).cm.evaluate('y', 's');"
        "print({'duckdb', 'sqlglot', 'scipy', 'altair', 'jinja2'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (lambda claims: claims.select(SENSITIVITY), [2 / 3]),
        (lambda claims: claims.select(SENSITIVITY.over("g")), [0.5, 0.5, 0.5, 1, 1]),
        (lambda claims: claims.group_by_dynamic("day", every="1mo").agg(SENSITIVITY), [0.5, 1]),
        (
            lambda claims: claims.rolling("day", period="2d").agg(SENSITIVITY),
            [1, 0.5, 0.5, None, 1],
        ),
    ],
    ids=["select", "over", "dynamic", "rolling"],
)
def test_aggregates_work_in_every_context(query, expected):
    assert query(CLAIMS.lazy()).collect()["sensitivity"].to_list() == expected


def test_a_lazy_frame_stays_lazy_and_native():
    invalid = make_claims([2], [0.5]).lazy()
    sweep = invalid.cm.evaluate("y", "s", thresholds="all")
    plans = (
        invalid.cm.evaluate("y", "s"),
        invalid.cm.auc("y", "s"),
        sweep.cm.choose(by=[], maximize="tp"),
    )
    for plan in (*plans, invalid.select(SENSITIVITY)):
        assert "python" not in plan.explain().lower()
        with assert_raises("<2>", error_types=InvalidOperationError):
            plan.collect()


def test_arguments_may_be_expressions():
    by = pl.col("day").dt.year().alias("year")
    result = cmsql.cm(CLAIMS).evaluate(pl.col("y") == 0, 1 - pl.col("s"), by=by, weight=pl.lit(2))
    assert result["year"].to_list() == [2026]
    assert get_cells(result) == [(2.0, 2.0, 2.0, 4.0)]


def test_categories_keep_their_type_and_order():
    claims = CLAIMS.with_columns(pl.col("g").cast(pl.Enum(["b", "a"])))
    assert claims.cm.evaluate("y", "s", by="g")["g"].equals(
        claims["g"].unique().sort(), check_dtypes=True
    )


@pytest.mark.parametrize("column", ["n", "missing_score", "tp", "accuracy"])
def test_an_invalid_label_fails_whichever_column_is_selected(column):
    invalid = make_claims([1, 2], [0.9, 0.9]).lazy()
    struct = invalid.select(pl.col("y").cm.measures("s").struct.unnest())
    for plan in (
        invalid.cm.evaluate("y", "s"),
        invalid.cm.evaluate("y", "s", thresholds="all"),
        struct,
    ):
        with assert_raises("<2>", error_types=InvalidOperationError):
            plan.select(column).collect()


def test_a_text_score_is_rejected():
    with assert_raises("score has the type String"):
        CLAIMS.cm.evaluate("y", "g")


def test_stored_counts_can_be_measured_again():
    arguments = {"measures": ["mcc", "precision"], "confidence": 0.95}
    stored = CLAIMS.cm.evaluate("y", "s", by="g").select("fp", "fn", "tn", hits="tp").sum()
    result = stored.select(cmsql.from_counts(tp="hits", **arguments).struct.unnest())
    assert result.equals(CLAIMS.cm.evaluate("y", "s", **arguments).select("mcc", "^precision.*$"))


def test_stored_counts_do_not_overflow():
    stored = pl.DataFrame({"tp": 2**31 - 1, "fp": 0, "fn": 0, "tn": 2**31 - 1}).cast(pl.Int32)
    assert stored.select(cmsql.from_counts(measures=["mcc", "accuracy"])).item() == {
        "mcc": 1,
        "accuracy": 1,
    }


def test_invalid_stored_counts_are_rejected():
    with assert_raises("a count is -1", error_types=InvalidOperationError):
        pl.DataFrame({"tp": -1, "fp": 0, "fn": 0, "tn": 0}).select(cmsql.from_counts())
    with assert_raises("flagged includes unlabelled rows"):
        cmsql.from_counts(measures="flagged")


def test_choose_needs_by():
    with pytest.raises(TypeError, match="by"):
        CLAIMS.cm.evaluate("y", "s").cm.choose(maximize="tp")


def test_a_grid_has_the_doubles_nearest_to_its_decimals():
    assert cmsql.grid(0.3, 0.45, 0.05) == [0.3, 0.35, 0.4, 0.45]
    assert cmsql.grid(0, 1, 0.3) == [0, 0.3, 0.6, 0.9]


def test_the_signature_of_plot_can_be_inspected():
    assert list(inspect.signature(pl.DataFrame().cm.plot).parameters) == ["kind", "measure"]


@pytest.mark.parametrize("score", [pl.lit(0.7), pl.col("s").max()], ids=["literal", "aggregate"])
def test_a_scalar_is_broadcast(score):
    rows = pl.DataFrame({"g": [1, 1, 1], "y": [1, 0, None], "s": [0.7, 0.1, 0.1]})
    expected = rows.with_columns(s=0.7).select(pl.col("y").cm.measures("s", weight="g"))
    measures = pl.col("y").cm.measures(score, weight=pl.lit(1))
    assert rows.select(measures).equals(expected)
    assert rows.group_by("g").agg(measures).drop("g").equals(expected)
    assert rows.select(pl.lit(1).cm.measures(score)).item()["tp"] == 3
    assert rows.cm.evaluate(pl.lit(1), score)["tp"].item() == 3


def test_a_shorter_column_is_not_broadcast():
    rows = pl.DataFrame({"y": [1, 0], "s": [0.7, 0.1]})
    with pytest.raises(pl.exceptions.InvalidOperationError, match="different lengths"):
        rows.select(pl.col("y").cm.measures(pl.col("s").head(1)))


def test_where_compares_zoned_times_in_utc_as_a_query_does():
    times = pl.Series(["2025-12-31T22:00:00Z", "2026-01-01T02:00:00Z"]).str.to_datetime(
        time_zone="Asia/Tokyo"
    )
    rows = pl.DataFrame({"t": times, "y": 1, "s": 1})
    arguments = {"by": "t", "where": "t >= '2026-01-01'"}
    result = rows.cm.evaluate("y", "s", **arguments)
    assert result["t"].equals(rows["t"][1:], check_dtypes=True)
    assert result.equals(cmsql.evaluate(rows, "y", "s", **arguments).collect())


@pytest.mark.parametrize(
    "where",
    ["day >= '2026-01-02' -- later", pl.col("day").dt.day() >= 2],
    ids=["sql", "expression"],
)
def test_a_frame_takes_where(where):
    days = pl.Series(["2026-01-01", "2026-01-02", "2026-01-03"]).str.to_date()
    rows = pl.DataFrame({"day": days, "y": [7, 1, 0], "s": 1})
    assert rows.cm.evaluate("y", "s", where=where)["n"].item() == 2
    assert rows.lazy().cm.auc("y", "s", where=where).collect()["n"].item() == 2
    with pytest.raises(cmsql.Error, match=r"in where, .*nope"):
        rows.cm.evaluate("y", "s", where="nope > 1")
