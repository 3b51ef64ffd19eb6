"""Sweeps, totals, intervals and AUC, on every interface and engine."""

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
from scipy.stats import binomtest
from sklearn import metrics

from cmsql.measures import MEASURES


@pytest.mark.parametrize("weight", [None, "w"])
def test_measures_agree_with_scikit_learn(engine, claims, weight):
    references = {
        "sensitivity": metrics.recall_score,
        "precision": metrics.precision_score,
        "accuracy": metrics.accuracy_score,
        "f1": metrics.f1_score,
        "balanced_accuracy": metrics.balanced_accuracy_score,
        "mcc": metrics.matthews_corrcoef,
    }
    weight_argument = {"weight": weight} if weight else {}
    result = engine.evaluate(
        claims, by=["g"], thresholds=[0.3, 0.45, 0.5], measures=list(references), **weight_argument
    )
    assert result.height == 9
    for row in result.iter_rows(named=True):
        rows = claims.filter(g=row["g"])
        inputs = rows["y"], (rows["s"] >= row["threshold"]).cast(int)
        weights = rows[weight] if weight else None
        matrix = metrics.confusion_matrix(*inputs, sample_weight=weights).ravel().tolist()
        assert [row[cell] for cell in ("tn", "fp", "fn", "tp")] == matrix
        for name, reference in references.items():
            assert row[name] == pytest.approx(reference(*inputs, sample_weight=weights))


@pytest.mark.parametrize("weight", [None, "w"])
def test_auc_agrees_with_scikit_learn(engine, claims, weight):
    result = engine.auc(claims, by=["g"], **({"weight": weight} if weight else {}))
    assert result.height == 3
    for row in result.iter_rows(named=True):
        rows = claims.filter(g=row["g"])
        inputs = {
            "y_true": rows["y"],
            "y_score": rows["s"],
            "sample_weight": weight and rows[weight],
        }
        assert row["roc_auc"] == pytest.approx(metrics.roc_auc_score(**inputs))
        assert row["average_precision"] == pytest.approx(metrics.average_precision_score(**inputs))


def test_auc_needs_both_classes(engine):
    claims = make_claims([0, 0, 1, 1, 0, None], [0.1, 0.2, 0.3, 0.5, 0.5, NAN], g=list("aabccd"))
    result = engine.auc(claims, by=["g"])
    expected = [(None, None), (None, 1.0), (0.5, 0.5), (None, None)]
    assert result.select("roc_auc", "average_precision").rows() == expected
    assert_rows(engine.auc(claims.clear()), oracle.auc(claims.clear()))


def test_auc_checks_labels(engine):
    with engine.assert_raises("<2>"):
        engine.auc(make_claims([0, 2], [0.1, 0.2]))


def test_a_sweep_never_splits_ties(engine):
    result = engine.evaluate(make_claims([1, 0], [0.5, 0.5]), thresholds="all")
    assert result.select("threshold", "tp", "fp").rows() == [(0.5, 1, 1), (INF, 0, 0)]


def test_a_sweep_has_a_row_only_where_something_counts(engine):
    claims = make_claims(
        [1, None, 0, 1, 0, 1, 0, None],
        [0.9, 0.8, 0.7, 0.0, -0.0, INF, -INF, 0.9],
        w=[1, 1, 0] + [1] * 5,
    )
    arguments = {"thresholds": "all", "weight": "w", "measures": ["flagged", "flag_rate"]}
    result = engine.evaluate(claims, **arguments)
    assert result.select("threshold", "flagged").rows() == [(-INF, 8), (0, 7), (0.9, 3), (INF, 1)]
    assert_rows(result, oracle.evaluate(claims, **arguments))


def test_each_row_may_have_its_own_threshold(engine):
    claims = make_claims(
        [1, 1, 1, 0, 1],
        pl.Series([0.7, 0.2, 0.4, 0.4, None]).cast(engine.get_stored_dtype(pl.Float32)),
        g=list("aabbb"),
        t=[0.7, 0.7, 0.3, 0.5, None],
    )
    result = engine.evaluate(claims, by=["g"], threshold_column="t")
    assert result["threshold"].to_list() == [0.7, None]
    assert get_cells(result) == [(1, 0, 1, 0), (1, 0, 0, 1)]


@pytest.mark.parametrize("threshold", [None, NAN])
def test_a_scored_row_needs_its_threshold(engine, threshold):
    with engine.assert_raises("threshold is NULL or NaN"):
        engine.evaluate(
            make_claims([1, None], [0.9, 0.9], t=[0.5, threshold]), threshold_column="t"
        )


@pytest.mark.parametrize("totals", ["rollup", "cube", "margins"])
@pytest.mark.parametrize("thresholds", [[0.3, 0.5], "all"], ids=str)
def test_totals(engine, claims, totals, thresholds):
    arguments = {"by": ["g", "h"], "totals": totals, "thresholds": thresholds}
    result = engine.evaluate(claims, **arguments)
    assert result.select("g", "h", "grouped_by", "n").row(-1) == (None, None, "", claims.height)
    assert_rows(result, oracle.evaluate(claims, **arguments))


def test_auc_totals(engine, claims):
    arguments = {"by": ["h", "g"], "totals": "cube"}
    assert_rows(engine.auc(claims, **arguments), oracle.auc(claims, **arguments))


def test_every_measure_and_interval(engine, claims):
    open_claims = claims.with_columns(y=pl.when(pl.col("w") > 0).then("y"))
    arguments = {"thresholds": [0.0, 0.5, 2.0], "measures": list(MEASURES)[::-1], "confidence": 0.9}
    assert_rows(
        engine.evaluate(open_claims, **arguments), oracle.evaluate(open_claims, **arguments)
    )


@pytest.mark.parametrize("confidence", [0.5, 0.95, 0.999999])
def test_wilson_intervals_agree_with_scipy(engine, confidence):
    counts = [(81, 263), (0, 20), (30, 30)]
    tables = [
        make_claims_from_cells(k, 0, n - k, 0).with_columns(g=g) for g, (k, n) in enumerate(counts)
    ]
    result = engine.evaluate(pl.concat(tables), by=["g"], confidence=confidence)
    bounds = result.select("sensitivity_low", "sensitivity_high").rows()
    for actual, (successes, trials) in zip(bounds, counts, strict=True):
        assert actual == pytest.approx(
            binomtest(successes, trials).proportion_ci(confidence, "wilson")
        )
    assert (bounds[1][0], bounds[2][1], result["specificity_low"][0]) == (0, 1, None)
    if confidence == 0.95:  # Newcombe (1998)
        assert [*bounds[0], bounds[1][1]] == pytest.approx([0.2553, 0.3662, 0.1611], abs=0.00005)


def test_products_of_counts_do_not_overflow(engine):
    claims = make_claims_from_cells(70_000, 0, 0, 70_000)
    assert engine.evaluate(claims, measures=["mcc"])["mcc"].item() == 1


@pytest.mark.parametrize(
    ("arguments", "fragment"),
    [
        ({"measures": ["sensitivty"]}, "<sensitivty>. The measures are: sensitivity, recall, tpr"),
        ({"confidence": 95.0}, "confidence must be"),
        ({"confidence": 0.95, "weight": "s"}, "cannot be used with weight"),
        ({"totals": "all"}, "rollup"),
        ({"thresholds": [0.5], "threshold_column": "s"}, "not both"),
        ({"negative": 0}, "negative needs positive"),
        ({"positive": 1, "negative": 1}, "<1> is in two of"),
        ({"totals": "cube", "by": [f"g{index}" for index in range(30)]}, "at most 12"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_arguments_are_rejected(engine, arguments, fragment):
    claims = make_claims([1], [0.9], **{name: [1] for name in arguments.get("by", [])})
    with engine.assert_raises(fragment):
        engine.evaluate(claims, **arguments)
