"""The counting rules, on every interface and engine."""

import math
from datetime import date
from decimal import Decimal

import numpy as np
import oracle
import polars as pl
import pytest
from helpers import (
    INF,
    NAN,
    assert_rows,
    get_cells,
    make_claims,
    make_claims_from_cells,
)
from interfaces import Cli

import cmsql

TEXTBOOK = {
    (18, 20, 2, 160): (0.9000, 0.8889, 0.4737, 0.8900),
    (24, 24, 6, 246): (0.8000, 0.9111, 0.5000, 0.9000),
    (0, 0, 12, 88): (0.0000, 1.0000, None, 0.8800),
    (27, 18, 3, 112): (0.9000, 0.8615, 0.6000, 0.8688),
    (32, 40, 8, 420): (0.8000, 0.9130, 0.4444, 0.9040),
    (45, 15, 30, 210): (0.6000, 0.9333, 0.7500, 0.8500),
    (34, 0, 6, 0): (0.8500, None, 1.0000, 0.8500),
}
# Between them, these lists use every bucketing algorithm.
THRESHOLD_LISTS = {
    "single": [0.7],
    "single with 17 digits": [0.1 + 0.2],
    "uniform": cmsql.grid(0, 1, 0.05),
    "offset": cmsql.grid(-2.5, 700, 14.05),
    "irregular": [-3.0, 0.0, 1e-9, 0.1, 0.10000001, 0.100000001, 1 / 3, 0.7, 1.0, 250.0],
    "linspace": np.linspace(0, 1, 21).tolist(),
    "extreme": [-1.7e308, -1e39, -1e-50, 5e-324, 1e-40, 3.4e38, 1e39, 1.7e308],
}


def test_textbook_tables(engine):
    tables = [
        make_claims_from_cells(*counts).with_columns(g=index)
        for index, counts in enumerate(TEXTBOOK)
    ]
    result = engine.evaluate(pl.concat(tables), by=["g"])
    assert get_cells(result) == list(TEXTBOOK)
    for row, expected in zip(
        result.select(oracle.DEFAULT_MEASURES).rows(), TEXTBOOK.values(), strict=True
    ):
        assert row == pytest.approx(expected, abs=0.000051)


def test_columns_and_types(engine):
    claims = make_claims(
        [1], [0.9], day=[date(2026, 1, 2)], code=pl.Series([7], dtype=pl.Int32), g=["a"]
    )
    keys = claims.select("g", "code", "day")
    counts = ["n", "missing_label", "missing_score", "tp", "fp", "fn", "tn"]
    schema = engine.evaluate(claims, by=keys.columns).schema
    assert schema.names() == [*keys.columns, "threshold", *counts, *oracle.DEFAULT_MEASURES]
    assert schema.dtypes()[3:] == [pl.Float64, *[pl.Int64] * 7, *[pl.Float64] * 4]
    assert schema.dtypes()[:3] == [engine.get_stored_dtype(dtype) for dtype in keys.dtypes]


def test_a_score_at_the_threshold_is_flagged(engine):
    assert get_cells(engine.evaluate(make_claims([1, 0], [0.5, 0.1]))) == [(1, 0, 0, 1)]


def test_ratios_are_doubles(engine):
    assert engine.evaluate(make_claims_from_cells(2, 0, 1, 0))["sensitivity"].item() == 2 / 3


def test_one_class_leaves_measures_undefined(engine):
    result = engine.evaluate(make_claims([0, 0, 0], [0.1, 0.2, 0.3]))
    assert result.select("tn", *oracle.DEFAULT_MEASURES).row(0) == (3, None, 1.0, None, 1.0)


@pytest.mark.parametrize("threshold_count", [1, 10, 1000])
def test_thresholds_above_every_score(engine, threshold_count):
    thresholds = [0.5 + index**2 / 1e7 for index in range(threshold_count)]
    result = engine.evaluate(make_claims([1, 0], [0.4, 0.1]), thresholds=thresholds)
    assert result["threshold"].to_list() == thresholds
    assert result.select("fn", "tn", "precision").unique().rows() == [(1, 1, None)]


@pytest.mark.parametrize("power", [1, 1.5])
def test_ten_thousand_thresholds(engine, power, request):
    if "bigquery" in request.node.name:
        pytest.skip("its evaluator takes minutes for 10,000 thresholds")
    thresholds = [round(index**power / 1e4, 12) for index in range(10_000)]
    claims = make_claims([1, 0, 1], [thresholds[9_999], thresholds[5_000], thresholds[1]])
    assert_rows(
        engine.evaluate(claims, thresholds=thresholds),
        oracle.evaluate(claims, thresholds=thresholds),
    )


def test_thresholds_are_sorted_and_count_once(engine):
    result = engine.evaluate(make_claims([1], [0.4]), thresholds=[0.5, 0.0, 0.3, 0.5, -0.0, 1])
    assert result.select("threshold", "tp").rows() == [(0, 1), (0.3, 1), (0.5, 0), (1, 0)]


def make_boundary_claims(engine, thresholds, dtype):
    """Return scores at each threshold and one ulp to either side, and the special values."""
    with np.errstate(over="ignore"):
        exact = np.array(thresholds).astype(dtype)
    neighbours = [np.nextafter(exact, dtype(-INF)), exact, np.nextafter(exact, dtype(INF))]
    scores = pl.Series(np.concatenate([*neighbours, np.array([-INF, INF, NAN, -0.0], dtype)]))
    scores = scores.cast(engine.get_stored_dtype(scores.dtype)).extend_constant(None, 1)
    return make_claims([index % 2 for index in range(len(scores))], scores)


@pytest.mark.parametrize("thresholds", THRESHOLD_LISTS.values(), ids=THRESHOLD_LISTS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_scores_on_and_one_ulp_beside_thresholds(engine, thresholds, dtype):
    claims = make_boundary_claims(engine, thresholds, dtype)
    assert_rows(
        engine.evaluate(claims, thresholds=thresholds),
        oracle.evaluate(claims, thresholds=thresholds),
    )


@pytest.mark.parametrize(
    "thresholds", [[1.0], cmsql.grid(0, 2, 0.01), [0.07, 0.5, 1.0, 1.14, 2.0]], ids=len
)
@pytest.mark.parametrize(
    "scores",
    [
        pl.Series([Decimal(n) / 100 for n in range(-3, 203)], dtype=pl.Decimal(6, 2)),
        pl.Series([Decimal(n) / 100 for n in range(-3, 203)], dtype=pl.Decimal(38, 18)),
        pl.Series([-1, 0, 1, 2, None], dtype=pl.Int16),
        pl.Series([-(2**62), 0, 1, 2, 2**62]),
        pl.Series([True, False, None, True]),
    ],
    ids=lambda scores: str(scores.dtype),
)
def test_other_scores_are_compared_as_doubles(engine, scores, thresholds):
    claims = make_claims([index % 2 for index in range(len(scores))], scores)
    assert_rows(
        engine.evaluate(claims, thresholds=thresholds),
        oracle.evaluate(claims, thresholds=thresholds),
    )


@pytest.mark.parametrize("thresholds", [[0.5], [0.25, 0.5, 0.75], [0.2, 0.25, 0.5]], ids=str)
def test_missing_values_are_counted_apart(engine, thresholds):
    claims = make_claims(
        [1.0, 0.0, None, NAN, 1.0, 0.0, None], [0.9, 0.1, 0.9, 0.1, None, NAN, None]
    )
    result = engine.evaluate(claims, thresholds=thresholds)
    assert set(get_cells(result)) == {(1, 0, 0, 1)}
    assert set(result.select("n", "missing_label", "missing_score").rows()) == {(2, 2, 3)}


def test_every_segment_has_a_row_at_every_threshold(engine):
    claims = make_claims(
        [1, 0, 1, None, 1], [0.9, 0.1, 0.1, 0.5, None], g=["b", "b", None, "", "a"]
    )
    result = engine.evaluate(claims, by=["g"], thresholds=[0.3, 0.95])
    assert result["g"].to_list() == ["", "", "a", "a", "b", "b", None, None]
    assert_rows(result, oracle.evaluate(claims, by=["g"], thresholds=[0.3, 0.95]))


@pytest.mark.parametrize("arguments", [{}, {"by": ["g"]}, {"by": ["g"], "totals": "cube"}], ids=str)
@pytest.mark.parametrize("thresholds", [[0.5], [0.2, 0.4], "all"], ids=str)
def test_empty_input(engine, arguments, thresholds):
    empty = make_claims([1], [0.5], g=["a"]).clear()
    result = engine.evaluate(empty, thresholds=thresholds, **arguments)
    assert_rows(result, oracle.evaluate(empty, thresholds=thresholds, **arguments))
    assert result.schema["tp"] == pl.Int64


@pytest.mark.parametrize(
    "labels",
    [
        pl.Series([True, False, None]),
        pl.Series([1, 0, None], dtype=pl.Int16),
        pl.Series([1, -0.0, NAN], dtype=pl.Float32),
        pl.Series([Decimal(1), Decimal(0), None], dtype=pl.Decimal(4, 2)),
    ],
    ids=lambda labels: str(labels.dtype),
)
def test_label_types(engine, labels):
    result = engine.evaluate(make_claims(labels, [0.9, 0.1, 0.9]))
    assert result.select("tp", "tn", "n", "missing_label").row(0) == (1, 1, 2, 1)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([0, 2], "2"),
        ([1, -1], "-1"),
        ([1.0, 0.1], "0.1"),
        (["fraud", None], "fraud"),
        (["1", "1"], "1"),
    ],
    ids=str,
)
def test_an_invalid_label_is_named(engine, labels, expected, request):
    if request.node.callspec.params["engine"] == "trino":  # it prints a double with an exponent
        expected = expected.replace("0.1", "1.0E-1")
    with engine.assert_raises(f"label has the value <{expected}>", "positive"):
        engine.evaluate(make_claims(labels, [0.9, 0.1]))


@pytest.mark.parametrize(
    ("labels", "positive"),
    [
        (["fraud", "ok", None], "fraud"),
        (["it's \\ {x} %s :a ? -- $1", "ok", None], "it's \\ {x} %s :a ? -- $1"),
        ([2, 1, None], 2),
        ([2, 1, None], "2"),
        ([0, 1, None], 0),
        ([False, True, None], False),
        ([True, False, None], 1),
        ([0.5, 2.0, NAN], 0.5),
        (pl.Series([0.1, 0.2, None], dtype=pl.Float32), 0.1),
        (["1", "01", None], 1),
    ],
    ids=str,
)
def test_positive_is_cast_to_the_labels_type(engine, labels, positive):
    labels = pl.Series(labels)
    labels = (
        labels
        if engine.get_stored_dtype(labels.dtype) == labels.dtype
        else pl.Series([0.1, 0.2, None])
    )
    result = engine.evaluate(make_claims(labels, [0.9, 0.1, 0.9]), positive=positive)
    assert result.select("tp", "tn", "n", "missing_label").row(0) == (1, 1, 2, 1)


def test_a_third_label_is_never_taken_for_negative(engine):
    claims = make_claims(["fraud", "ok", "open"], [0.9, 0.1, 0.1], g=["a", "a", "b"])
    with engine.assert_raises("<fraud>", "<ok>", "<open>", "negative"):
        engine.evaluate(claims, by=["g"], positive="fraud")
    result = engine.evaluate(claims, positive="fraud", negative="ok")
    assert result.select("tp", "tn", "missing_label").row(0) == (1, 1, 1)


def test_a_numeric_label_cannot_be_text(engine):
    with engine.assert_raises("cannot be <fraud>"):
        engine.evaluate(make_claims([1, 1], [0.9, 0.1]), positive="fraud")


def test_named_numeric_classes_work_with_weights(engine):
    claims = make_claims([3, 7, 9], [0.9, 0.9, 0.1], w=[1.5, 2, 4])
    result = engine.evaluate(claims, positive=3, negative=9, weight="w")
    assert get_cells(result) == [(1.5, 0, 0, 4)]


def test_weights_fill_the_cells_but_not_the_row_counts(engine):
    claims = make_claims(
        [1, 1, 0, 0, None, 1], [0.9, 0.1, 0.9, 0.1, 0.9, None], w=[1.5, 2, 4, 0, None, -1]
    )
    result = engine.evaluate(claims, weight="w")
    assert get_cells(result) == [(1.5, 4.0, 2.0, 0.0)]
    assert_rows(result, oracle.evaluate(claims, weight="w"))


@pytest.mark.parametrize("thresholds", [cmsql.grid(0, 1, 0.1), "all"], ids=["grid", "all"])
def test_a_cell_with_no_weight_is_exactly_zero(engine, thresholds):
    claims = make_claims(
        [1, 1, 1, 0, 0], [0.3, 0.4, 0.5, 0.2, 0.6], w=[0.1, 1e9 / 3, 0.7, 1e-9, 0.3]
    )
    result = engine.evaluate(claims, weight="w", thresholds=thresholds)
    assert get_cells(result)[0][2:] == get_cells(result)[-1][:2] == (0, 0)
    assert result["precision"][-1] is None


@pytest.mark.parametrize("weight", [None, NAN, INF, -INF, -1.0], ids=str)
@pytest.mark.parametrize("thresholds", [[0.5], "all"], ids=str)
def test_an_invalid_weight_is_rejected(engine, weight, thresholds):
    with engine.assert_raises("the weight has the value"):
        engine.evaluate(
            make_claims([1, 1], [0.9, 0.9], w=[5.0, weight]), weight="w", thresholds=thresholds
        )


@pytest.mark.parametrize("thresholds", ["some", [0.5, NAN], [INF]], ids=str)
def test_invalid_thresholds_are_rejected(engine, thresholds):
    is_parsed = not (isinstance(engine, Cli) and thresholds == "some")
    with engine.assert_raises("thresholds must be a finite number" if is_parsed else "has <some>"):
        engine.evaluate(make_claims([1], [0.9]), thresholds=thresholds)


@pytest.mark.parametrize(
    "names",
    [
        ["select", "order", "Group By"],
        ["label", "score", "source"],
        ["bucket", "row_label", "key_1"],
        ["kind", "positives", "cutoff"],
        ["raw_score", "double_score", "grouping_set"],
        ["a", "c", "name"],
        ["it's", 'a"b', "{keys} #1, -- if own"],
        ["^g$", "größe", "%s :x"],
    ],
    ids=str,
)
def test_columns_may_have_any_name(engine, names):
    label, score, key = names
    claims = pl.DataFrame({label: [1, 0, 1], score: [0.9, 0.2, 0.2], key: ["a", "a", None]})
    arguments = {"by": [key], "thresholds": [0.1, 0.15, 0.5], "totals": "rollup"}
    assert_rows(
        engine.evaluate(claims, label, score, **arguments),
        oracle.evaluate(claims, label, score, **arguments),
    )


def test_a_column_may_have_two_roles(engine):
    claims = make_claims([1, 0, 1], [0.9, 0.2, 0.2])
    arguments = {"by": ["y", "s"], "weight": "s"}
    assert_rows(engine.evaluate(claims, **arguments), oracle.evaluate(claims, **arguments))


@pytest.mark.parametrize("by", [["TP"], ["Threshold"], ["precision"], ["g", "g"]], ids=str)
def test_a_by_column_cannot_collide(engine, by):
    with engine.assert_raises(f"by column <{by[0]}>"):
        engine.evaluate(make_claims([1], [0.9], **{by[0]: ["a"]}), by=by)


def test_a_missing_by_column_is_named(engine):
    claims = make_claims([1], [0.9], region=["a"])
    assert engine.evaluate(claims, by=["region"]).height == 1
    with pytest.raises(engine.binder_error_types, match="regoin"):
        engine.evaluate(claims, by=["regoin"])


def test_accuracy_is_the_mean_of_the_two_rates_by_prevalence(engine):
    names = ["accuracy", "prevalence", "sensitivity", "specificity"]
    result = engine.evaluate(make_claims_from_cells(45, 15, 30, 210), measures=names)
    accuracy, share, sensitivity, specificity = result.select(names).row(0)
    assert math.isclose(accuracy, share * sensitivity + (1 - share) * specificity)
