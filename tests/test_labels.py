"""The arguments positive, negative and missing, on every interface and engine."""

import polars as pl
import pytest
from helpers import get_cells, make_claims

ROUTES = make_claims(["siu", "review", "fast", "review"], [0.9, 0.8, 0.7, 0.1])
STATUSES = make_claims(["fraud", "ok", "open", "ok"], [0.9, 0.8, 0.7, 0.1], g=list("abcb"))
# Between them, these check the labels on every pipeline.
OPERATIONS = {
    "one threshold": ("evaluate", {}),
    "sweep": ("evaluate", {"thresholds": "all"}),
    "auc": ("auc", {}),
}
NEAR_MATCHES = [
    (["fraud", "ok"], {"positive": "Fraud", "negative": "ok"}, "fraud"),
    (["fraud", "fraud"], {"positive": "Fraud"}, "fraud"),
    (["fraud", "ok", "OK ", "open"], {"positive": "fraud", "negative": "ok"}, "OK "),
    (["fraud", "Open"], {"positive": "fraud", "missing": "open"}, "Open"),
    (["fraud", " ok"], {"positive": "fraud", "negative": ["a", "ok"], "missing": "open"}, " ok"),
]


def count_rows(result):
    return result.select("tp", "fp", "fn", "tn", "missing_label").row(0)


def test_a_class_may_have_several_labels(engine):
    result = engine.evaluate(ROUTES, positive="siu", negative=["review", "fast"])
    assert get_cells(result) == [(1, 2, 0, 1)]
    assert get_cells(engine.evaluate(ROUTES, positive=["siu", "fast"])) == [(2, 1, 0, 1)]


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["fraud", "ok", "open"], {"positive": "fraud", "missing": "open"}),
        (
            ["fraud", "ok", "new"],
            {"positive": "fraud", "negative": "ok", "missing": ["open", "new"]},
        ),
        ([1, 0, -1], {"missing": -1}),
        (["1", "0", "?"], {"missing": "?"}),
        ([2.5, 3.0, 9.0], {"positive": [2.5, 4], "negative": 3, "missing": [8, 9]}),
    ],
    ids=str,
)
def test_missing_names_the_labels_with_no_outcome(engine, labels, classes):
    result = engine.evaluate(make_claims(labels, [0.9, 0.1, 0.9]), **classes)
    assert count_rows(result) == (1, 0, 0, 1, 1)


@pytest.mark.parametrize(("operation", "arguments"), OPERATIONS.values(), ids=OPERATIONS)
def test_with_missing_every_label_must_be_named(engine, operation, arguments):
    with engine.assert_raises("<open>, which is in none of"):
        getattr(engine, operation)(
            STATUSES, positive="fraud", negative="ok", missing="new", **arguments
        )


@pytest.mark.parametrize(("operation", "arguments"), OPERATIONS.values(), ids=OPERATIONS)
def test_a_class_that_never_occurs_is_an_error(engine, operation, arguments):
    with engine.assert_raises(
        "no row has the negative value <legit>", "<ok> and <open>", "with missing"
    ):
        getattr(engine, operation)(STATUSES, positive="fraud", negative="legit", **arguments)


def test_a_class_need_only_occur_in_some_segment(engine):
    result = engine.evaluate(STATUSES, by=["g"], positive="fraud", negative="ok")
    assert result.select("n", "missing_label").rows() == [(1, 0), (2, 0), (0, 1)]
    with engine.assert_raises("no row has the positive value <2, 3>", "such as <1>."):
        engine.evaluate(make_claims([1, 0], [0.9, 0.1]), positive=[2, 3], negative=0)


@pytest.mark.parametrize(
    ("labels", "missing"), [(["ok", None], {}), (["ok", "open"], {"missing": "open"})]
)
def test_a_class_may_be_absent_if_no_label_is_unnamed(engine, labels, missing):
    result = engine.evaluate(
        make_claims(labels, [0.1, 0.9]), positive="fraud", negative="ok", **missing
    )
    assert count_rows(result) == (0, 0, 0, 1, 1)


@pytest.mark.parametrize(("labels", "classes", "expected"), NEAR_MATCHES, ids=str)
def test_a_near_match_is_an_error(engine, labels, classes, expected):
    with engine.assert_raises(f"<{expected}>, which differs from a named label"):
        engine.evaluate(make_claims(labels, [0.9] * len(labels)), **classes)


def test_labels_that_differ_in_case_may_both_be_named(engine):
    claims = make_claims(["A", "a"], [0.9, 0.9])
    assert get_cells(engine.evaluate(claims, positive="A", negative="a")) == [(1, 1, 0, 0)]


@pytest.mark.parametrize(
    ("classes", "fragment"),
    [
        ({"positive": ["a", "b"], "negative": ["c", "b"]}, "<b> is in two of"),
        ({"positive": "a", "missing": "a"}, "<a> is in two of"),
        ({"missing": 0}, "<0> is in two of"),
        ({"positive": 1, "missing": "open"}, "cannot be <open>"),
    ],
    ids=str,
)
def test_conflicting_classes_are_rejected(engine, classes, fragment):
    with engine.assert_raises(fragment):
        engine.evaluate(make_claims([1, 0], [0.9, 0.1]), **classes)


@pytest.mark.parametrize("positive", [False, 0, "no"], ids=str)
def test_a_boolean_score_is_ambiguous_if_false_is_positive(engine, positive):
    claims = make_claims([False, False, True], [False, False, True])
    with engine.assert_raises("may hold predicted classes", "negate the score", "threshold 0.5"):
        engine.evaluate(claims, positive=positive)


def test_a_boolean_score_is_otherwise_accepted(engine):
    claims = make_claims([False, False, True], [False, False, True])
    assert get_cells(engine.evaluate(claims, positive=False, thresholds=0.5)) == [(0, 1, 2, 0)]
    assert get_cells(engine.evaluate(claims, positive=True)) == [(1, 0, 0, 2)]
    assert get_cells(engine.evaluate(claims.cast({"s": pl.Int64}), positive=False)) == [
        (0, 1, 2, 0)
    ]


class TestAggregates:
    def test_classes_may_be_lists(self, aggregates):
        classes = {"positive": "siu", "negative": ["review", "fast"]}
        assert aggregates.aggregate(ROUTES, measure="precision", **classes).item() == 1 / 3

    @pytest.mark.parametrize(
        ("labels", "classes"),
        [
            ([1, 0, -1], {"missing": -1}),
            (["a", "b", "c"], {"positive": "a", "missing": ["c", "d"]}),
        ],
    )
    def test_missing_labels_are_left_out(self, aggregates, labels, classes):
        claims = make_claims(labels, [0.9] * 3)
        assert aggregates.aggregate(claims, measure="precision", **classes).item() == 0.5

    def test_a_group_may_lack_a_class(self, aggregates):
        classes = {"positive": "fraud", "negative": "ok"}
        result = aggregates.aggregate(STATUSES, by=["g"], measure="accuracy", **classes)
        assert result["accuracy"].to_list() == [1, 0.5, None]

    @pytest.mark.parametrize(("labels", "classes", "expected"), NEAR_MATCHES, ids=str)
    def test_a_near_match_is_an_error(self, aggregates, labels, classes, expected):
        with aggregates.assert_raises(f"<{expected}>, which differs from a named label"):
            aggregates.aggregate(
                make_claims(labels, [0.9] * len(labels)), measure="recall", **classes
            )

    def test_with_missing_every_label_must_be_named(self, aggregates):
        with aggregates.assert_raises("<open>, which is in none of"):
            aggregates.aggregate(
                STATUSES, measure="recall", positive="fraud", negative="ok", missing=[]
            )
