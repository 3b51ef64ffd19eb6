"""The aggregates at one threshold, in polars, the macros and dbt."""

import oracle
import polars as pl
import pytest
from helpers import INF, NAN, assert_rows, make_claims

from cmsql.measures import AGGREGATE_MEASURES, MEASURES

CLAIMS = make_claims(
    [1, 0, 1, 0, None, 1, 0, 0, 1, None, 1],
    pl.Series([0.7, 0.7, 0.2, 0.1, 0.9, NAN, None, -INF, INF, 0.1, None], dtype=pl.Float32),
    g=["a", "a", "a", "a", "a", "a", "b", "b", None, None, "c"],
    w=[1.5, 2, 0.25, 3, None, NAN, -1, 0, 7, INF, None],
    t=[0.7, 0.8, 0.2, 0.2, 0.5, None, NAN, 0.0, 1.0, 0.1, None],
)
TEXT_LABELS = CLAIMS.with_columns(pl.col("y").replace_strict({1: "fraud", 0: "ok"}, default="open"))
CASES = {
    "plain": (CLAIMS, 0.7, {}),
    "boolean": (CLAIMS.cast({"y": pl.Boolean}), 0.7, {}),
    "double": (CLAIMS.cast({"s": pl.Float64}), 0.7, {}),
    "weighted": (CLAIMS, 0.7, {"weight": "w"}),
    "row threshold": (CLAIMS, "t", {}),
    "reversed": (CLAIMS, 0.5, {"positive": 0}),
    "named": (TEXT_LABELS, 0.5, {"positive": "fraud", "negative": "ok", "weight": "w"}),
    "empty": (CLAIMS.clear(), 0.5, {}),
}


def compute_expected(claims, threshold, **arguments):
    thresholds = (
        {"threshold_column": threshold} if threshold == "t" else {"thresholds": [threshold]}
    )
    rows = oracle.evaluate(claims, **thresholds, **arguments)
    return [{name: row[name] for name in row if name != "threshold"} for row in rows]


@pytest.mark.parametrize("by", [[], ["g"]], ids=str)
@pytest.mark.parametrize(("claims", "threshold", "arguments"), CASES.values(), ids=CASES)
def test_single_measures(aggregates, claims, threshold, arguments, by):
    for name in AGGREGATE_MEASURES if by else ["accuracy"]:  # which reads all four cells
        rows = compute_expected(claims, threshold, by=by, measures=[name], **arguments)
        result = aggregates.aggregate(claims, threshold, by, name, **arguments)
        assert_rows(result, [{key: row[key] for key in (*by, name)} for row in rows])


@pytest.mark.not_dbt
@pytest.mark.parametrize("by", [[], ["g"]], ids=str)
@pytest.mark.parametrize(("claims", "threshold", "arguments"), CASES.values(), ids=CASES)
def test_the_struct_of_counts_and_measures(aggregates, claims, threshold, arguments, by):
    result = aggregates.aggregate(claims, threshold, by, **arguments)
    assert_rows(result, compute_expected(claims, threshold, by=by, **arguments))


@pytest.mark.not_dbt
@pytest.mark.parametrize("interval", [{}, {"confidence": 0.9}], ids=str)
def test_the_struct_takes_any_measures(aggregates, interval):
    arguments = {"by": ["g"], "measures": list(MEASURES)[::-1], **interval}
    assert_rows(
        aggregates.aggregate(CLAIMS, **arguments), compute_expected(CLAIMS, 0.5, **arguments)
    )


@pytest.mark.parametrize(
    ("claims", "arguments", "fragment"),
    [
        (make_claims([1, 2], [0.9, 0.1]), {}, "<2>"),
        (make_claims(["1", "0"], [0.9, 0.1]), {}, "<1>"),
        (TEXT_LABELS, {"positive": "fraud"}, "<ok> and <open>"),
        (CLAIMS, {"positive": "fraud"}, "cannot be <fraud>"),
        (CLAIMS, {"negative": 0}, "negative needs positive"),
        *(
            (make_claims([1, 1], [0.9, 0.9], w=[1.0, w]), {"weight": "w"}, "weight")
            for w in (None, NAN, -1)
        ),
        *(
            (make_claims([1, 1], [0.9, 0.9], t=[1.0, t]), {"threshold": "t"}, "threshold")
            for t in (None, NAN)
        ),
    ],
)
def test_invalid_values_are_rejected(aggregates, claims, arguments, fragment):
    with aggregates.assert_raises(fragment):
        aggregates.aggregate(claims, measure="sensitivity", **arguments)
