"""choose, on every interface and engine."""

import oracle
import polars as pl
import pytest
from helpers import assert_raises, assert_rows, get_cells, make_claims

REGIONS = make_claims([1, 0, 1, 0], [0.9, 0.2, 0.6, 0.4], g=list("aabb"))


def test_a_constraint_takes_precedence_over_the_objective(engine):
    labels = [1] * 20 + [0] * 180
    scores = [0.8] * 14 + [0.4] * 4 + [0.1] * 2 + [0.8] * 18 + [0.4] * 36 + [0.1] * 126
    chosen = engine.choose(
        make_claims(labels, scores), "accuracy", "sensitivity >= 0.85", thresholds=[0.4, 0.8]
    )
    assert get_cells(chosen) == [(18, 54, 2, 126)]
    assert chosen["objective"].item() == 0.72


def test_a_tie_goes_to_the_highest_threshold(engine):
    chosen = engine.choose(
        make_claims([1, 0], [0.9, 0.1]), "precision", thresholds=[0.3, 0.6, 0.95]
    )
    assert chosen["threshold"].to_list() == [0.6]


@pytest.mark.parametrize("totals", [{}, {"totals": "cube"}], ids=str)
def test_each_segment_keeps_one_row(engine, claims, totals):
    arguments = {
        "by": ["g", "h"],
        "thresholds": "all",
        "measures": ["recall", "flagged"],
        **totals,
    }
    chosen = engine.choose(
        claims, "3 * tp - flagged", "recall >= 0.8 AND flagged <= 11", **arguments
    )
    expected = oracle.choose(
        oracle.evaluate(claims, **arguments),
        ["g", "h", *(["grouped_by"] if totals else [])],
        lambda row: 3 * row["tp"] - row["flagged"],
        lambda row: (row["recall"] or 0) >= 0.8 and row["flagged"] <= 11,
    )
    assert 0 < chosen["n"].null_count() < chosen.height
    assert_rows(chosen, expected)


def test_null_never_wins(engine):
    chosen = engine.choose(make_claims([0, 0], [0.9, 0.1]), "sensitivity", thresholds="all")
    assert set(chosen.row(0)) == {None}


@pytest.mark.parametrize("key", ["key_1", "grouping_set", "Line of business"])
def test_a_constraint_may_reference_a_key_of_any_name(engine, key):
    claims = make_claims([1, 1], [0.9, 0.8], **{key: [1, 2]})
    chosen = engine.choose(claims, "tp", f'"{key}" = 2', by=[key], totals="rollup")
    assert chosen.select(key, "objective").rows() == [(1, None), (2, 1), (None, None)]


def test_division_by_zero_never_wins(engine, request):
    if "dbt-postgres" in request.node.name:
        pytest.skip("there it is PostgreSQL's own division, which raises an error")
    rows = make_claims([1, 1, 0, 1, 0], [0.9, 0.8, 0.7, 0.6, 0.1])
    chosen = engine.choose(rows, "tp / fp", thresholds="all")
    assert chosen.select("threshold", "objective").row(0) == (0.6, 3)


@pytest.mark.parametrize(("maximize", "expected"), [("threshold", 0.9), ("0 - threshold", 0.2)])
def test_an_infinite_objective_counts_as_null(engine, maximize, expected):
    assert engine.choose(REGIONS, maximize, thresholds="all")["threshold"].item() == expected


@pytest.mark.parametrize("maximize", ["sensitivity + specificity", "sensitivity + specificity - 2"])
def test_rounding_does_not_break_a_tie(engine, maximize):
    rows = make_claims([0, 1, 0, 0, 0, 1, 0, 0], [index / 10 for index in range(1, 9)])
    assert engine.choose(rows, maximize, thresholds="all")["threshold"].item() == 0.6


def test_a_small_difference_is_not_a_tie(engine):
    assert engine.choose(REGIONS, "1 + tp * 1e-11", thresholds="all")["threshold"].item() == 0.6


@pytest.mark.parametrize("subject_to", ["0.85", "sensitivity"])
def test_subject_to_must_be_a_condition(engine, subject_to):
    with engine.assert_binder_raises("subject_to must be a condition|must be type boolean"):
        engine.choose(REGIONS, "precision", subject_to)


@pytest.mark.parametrize(
    ("maximize", "subject_to"),
    [("max(tp)", None), ("tp - avg(tp) OVER ()", None), ("tp", "fp <= min(fp) OVER ()")],
)
def test_an_aggregate_is_rejected(engine, maximize, subject_to):
    with engine.assert_binder_raises("(?i)aggregate|window"):
        engine.choose(REGIONS, maximize, subject_to)


class TestStoredResults:
    """The macro and frames take a result, which may not fit the arguments."""

    @pytest.fixture(params=["polars", "macros"])
    def assert_rejected(self, request, macros):
        def choose_from_result(result, by, fragment):
            if request.param == "polars":
                with assert_raises(fragment):
                    result.cm.choose(by=by, maximize="tp", subject_to="fp = 0")
            else:
                call = f"cm_choose('claims', by := {by}, maximize := tp, subject_to := fp = 0)"
                with macros.assert_raises(fragment):
                    macros.run_sql(f"SELECT threshold FROM {call}", result)

        return choose_from_result

    @pytest.mark.parametrize(
        "arguments",
        [{"thresholds": "all"}, {"totals": "rollup"}, {"threshold_column": "s"}],
        ids=str,
    )
    def test_an_incomplete_by_is_an_error(self, assert_rejected, arguments):
        result = REGIONS.cm.evaluate("y", "s", by="g", **arguments)
        assert_rejected(result, [], "by is incomplete")

    @pytest.mark.parametrize("name", ["objective", "Objective"])
    def test_a_column_named_objective_is_an_error(self, assert_rejected, name):
        result = REGIONS.cm.evaluate("y", "s").with_columns(pl.lit(1.0).alias(name))
        assert_rejected(result, [], "has a column objective")


@pytest.mark.parametrize(
    ("arguments", "fragment"),
    [
        ({"maximize": pl.col("tp").max()}, "maximize must depend on one row"),
        ({"subject_to": pl.col("tp") >= pl.col("tp").max()}, "subject_to must depend on one row"),
        ({"subject_to": pl.col("tp")}, "subject_to must be a condition"),
        ({"subject_to": "tp > 0 AND 0.85"}, "subject_to must be a condition"),
        ({"maximize": "f1 * 2"}, "no column <f1>"),
    ],
)
def test_a_frame_validates_its_expressions(arguments, fragment):
    with assert_raises(fragment):
        REGIONS.cm.evaluate("y", "s").cm.choose(by=[], **{"maximize": "tp", **arguments})


def test_a_product_of_counts_does_not_overflow_in_a_frame():
    result = pl.DataFrame({"threshold": [0.1, 0.2], "tp": [2**32, 1], "tn": [2**32, 1]})
    assert result.cm.choose(by=[], maximize="TP * tn")["objective"].item() == 2.0**64
