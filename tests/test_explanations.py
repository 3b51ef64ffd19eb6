import math
import re

import polars as pl
import pytest

import cmsql
from cmsql import counts
from cmsql.explanations import label_coverage
from cmsql.measures import MEASURES, Description, Measure


def make_claims(tp=0, fp=0, fn=0, tn=0, unlabelled_above=0, unlabelled_below=0, **columns):
    """Return rows that give these cells at 0.5, and unlabelled ones on each side of it."""
    row_types = zip(
        [(1, 0.9), (0, 0.8), (1, 0.2), (0, 0.1), (None, 0.7), (None, 0.3)],
        [tp, fp, fn, tn, unlabelled_above, unlabelled_below],
        strict=True,
    )
    rows = [row for row, count in row_types for _ in range(count)]
    frame = pl.DataFrame(rows, {"y": pl.Int64, "s": pl.Float64}, orient="row")
    return frame.with_columns(**{name: pl.lit(value) for name, value in columns.items()})


def evaluate_claims(frame, **arguments):
    return frame.cm.evaluate("y", "s", **arguments)


def explain_claims(frame, **arguments):
    return cmsql.explain(evaluate_claims(frame, **arguments), "claims")


def list_headings(text):
    return [paragraph.splitlines()[0] for paragraph in text.split("\n\n")]


def test_each_measure_has_its_question_denominator_and_threshold():
    assert explain_claims(make_claims(18, 20, 2, 160)).splitlines() == [
        "All claims, flagging at 0.5 or above",
        "  Claims: 200 counted.",
        "  sensitivity: How many of the positives do we catch? "
        "Of the 20 positive claims, 18 (90.0%) were flagged at 0.5 or above.",
        "  specificity: How many of the negatives do we leave alone? "
        "Of the 180 negative claims, 160 (88.9%) were not flagged at 0.5 or above.",
        "  precision: When we flag, how often are we right? "
        "Of the 38 claims flagged at 0.5 or above, 18 (47.4%) were positive.",
        "  accuracy: How often are we right overall? Of the 200 labelled claims, "
        "178 (89.0%) were classed correctly when flagging at 0.5 or above.",
    ]


@pytest.mark.parametrize("name", MEASURES)
@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize("cells", [(18, 20, 2, 160), (0, 0, 0, 3), (1, 0, 0, 0), ()])
def test_every_measure_is_a_number_or_has_a_reason(name, weight, cells):
    result = evaluate_claims(make_claims(*cells, w=2.0), measures=name, weight=weight)
    answer = cmsql.explain(result).partition(f"{name}: {MEASURES[name].description.question} ")[2]
    assert re.fullmatch(r"Undefined: \D+" if result[name][0] is None else r"[^{]*\d[^{]*", answer)


def test_a_new_measure_needs_only_its_entry(monkeypatch):
    entry = Measure(
        "fdr",
        lambda c: c.fp,
        counts.PREDICTED_POSITIVE,
        direction="lower",
        description=Description("How often in vain?", "were negative"),
    )
    monkeypatch.setitem(MEASURES, "fdr", entry)
    assert explain_claims(make_claims(18, 20), measures="fdr").endswith(
        "How often in vain? Of the 38 claims flagged at 0.5 or above, 20 (52.6%) were negative."
    )


@pytest.mark.parametrize(
    ("rows", "name", "expected"),
    [
        (make_claims(0, 0, 12, 88), "precision", "Undefined: nothing was flagged."),
        (
            make_claims(fn=1, unlabelled_above=1),
            "precision",
            "among the counted claims, nothing was flagged.",
        ),
        (
            make_claims(unlabelled_below=2),
            "npv",
            "Undefined: nothing had both a label and a score.",
        ),
        (
            make_claims(1, 2),
            "precision",
            "Of the 3 claims flagged at 0.5 or above, 1 (33.3%) was pos",
        ),
        (
            make_claims(1),
            "precision",
            "Of the claims flagged at 0.5 or above, 1 of 1 (100%) was pos",
        ),
        (make_claims(0, 1), "precision", "0 of 1 (0%) were positive"),
        (
            make_claims(9999, 1),
            "precision",
            "10,000 claims flagged at 0.5 or above, 9,999 (over 99.9%)",
        ),
        (make_claims(1, 9999), "precision", "1 (under 0.1%) was positive"),
        (make_claims(9999, 1), "f1", "? 0.9999 when"),
        (make_claims(1, 9999), "f1", "? 0.0002 when"),
        (make_claims(7, 0, 0, 3), "mcc", "? 1 when"),
        (make_claims(2, 1, 0, 3, 4), "flagged", "? 7 when flagging at 0.5 or above."),
        (
            make_claims(2, 1, 0, 3, 4),
            "flag_rate",
            "Of the 10 scored claims, 7 (70.0%) were flagged",
        ),
        (
            make_claims(2, 1, unlabelled_below=9),
            "flagged",
            "None of the claims not flagged at 0.5 or above",
        ),
    ],
)
def test_wording(rows, name, expected):
    assert expected in explain_claims(rows, measures=name)


def test_intervals():
    text = explain_claims(make_claims(81, 182), measures=["precision", "f1"], confidence=0.95)
    assert "were positive; the confidence interval is 25.5% to 36.6%." in text
    assert text.count("interval") == 1


def test_weighted_results_speak_of_amounts_but_the_workload_of_rows():
    text = explain_claims(
        make_claims(3, 1, w=1000.25), weight="w", measures=["precision", "flag_rate"]
    )
    assert "amount to 4,001, and those that were positive to 3,000.75 (75.0%)." in text
    assert "Of the 4 scored claims, 4 (100%) were flagged" in text
    stored = evaluate_claims(make_claims(3, 1)).cast({"tp": pl.Float64})
    assert "amount" in cmsql.explain(stored)
    assert cmsql.explain(stored, weighted=False) == cmsql.explain(
        evaluate_claims(make_claims(3, 1))
    )


def test_totals_null_and_text_never_look_alike():
    names = [None, "(all)", "(missing)", "", "a\x1b[2J\nb", "north"]
    rows = pl.DataFrame({"y": 1, "s": 0.9, "a,b": names})
    headings = list_headings(explain_claims(rows, by="a,b", totals="rollup"))
    assert [text.removesuffix(", flagging at 0.5 or above") for text in headings] == [
        f"a,b = {text}"
        for text in [
            "''",
            "'(all)'",
            "'(missing)'",
            r"'a\x1b[2J\nb'",
            "north",
            "(missing)",
            "(all)",
        ]
    ]


@pytest.mark.parametrize("name", ["grouped_by", "objective", "flagged", "roc_auc", "f1", "*"])
def test_a_by_column_may_be_named_like_a_column_of_another_result(name):
    rows = make_claims(2, 1, 1, 1, 1, g="north")
    renamed = rows.rename({"g": name})
    assert explain_claims(renamed, by=name) == explain_claims(rows, by="g").replace(
        "g =", f"{name} ="
    )
    assert (
        label_coverage(evaluate_claims(renamed, by=name))
        == "Labels cover 5 of 6 (83.3%) scored rows."
    )


def test_own_thresholds_and_the_row_at_infinity():
    rows = pl.DataFrame({"y": [1, 0], "s": [2.0, math.inf], "cut": [0.1, 0.2]})
    assert "2 claims flagged at each one's own threshold" in explain_claims(
        rows, threshold_column="cut"
    )
    text = explain_claims(rows, thresholds="all")
    assert list_headings(text) == [
        "All claims, flagging at 2 or above",
        "All claims, flagging at infinity",
    ]
    assert "Of the claims flagged at infinity, 0 of 1 (0%) were positive" in text


def test_choose():
    rows = pl.concat([make_claims(3, 1, 0, 2, g="a"), make_claims(tn=2, g="b")])
    chosen = evaluate_claims(rows, by="g", thresholds="all").cm.choose(
        by="g", maximize=pl.col("tp") * 1000, subject_to=pl.col("sensitivity") >= 0.85
    )
    first, second = cmsql.explain(chosen).split("\n\n")
    assert first.startswith("g = a, flagging at 0.9 or above")
    assert "the largest objective among those that qualified: 3,000." in first
    assert second.startswith("g = b\n  No threshold qualified")


def test_auc():
    rows = pl.concat([make_claims(1, 1, 1, 1, threshold="a"), make_claims(2, threshold="b")])
    result = rows.cm.auc("y", "s", by="threshold")
    text = cmsql.explain(result)
    assert list_headings(text) == ["threshold = a", "threshold = b"]
    assert "outscore a negative? 75.0%." in text
    assert "is caught? 83.3%." in text
    assert "Undefined: it needs both positives and negatives." in text
    assert "75.0% by amount." in cmsql.explain(result, weighted=True)


def test_an_empty_result():
    result = evaluate_claims(make_claims(g="a"), by="g")
    assert cmsql.explain(result, "claims") == "There were no claims."
    assert label_coverage(result) is None


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (
            evaluate_claims(make_claims(1), thresholds=range(501)),
            "at most 500 result rows, but this has 501",
        ),
        (evaluate_claims(make_claims(1).lazy()), r"Call collect\(\)"),
        (evaluate_claims(make_claims(1)).drop("fn"), "expected a result of evaluate"),
        (make_claims(1), "the columns are: y, s"),
    ],
)
def test_invalid_input_is_rejected(result, message):
    with pytest.raises(cmsql.Error, match=message):
        cmsql.explain(result)


INVESTIGATED = pl.concat(
    [
        make_claims(6, 3, 0, 1, 1, 49, g="a", h=1, w=2.0),
        make_claims(4, 5, 0, 0, 1, 50, g="b", h=2, w=2.0),
    ]
)


def describe_coverage(frame, **arguments):
    return label_coverage(evaluate_claims(frame, measures="flagged", **arguments), "claims")


@pytest.mark.parametrize("totals", [None, "rollup", "cube", "margins"])
def test_coverage_counts_each_row_once(totals):
    assert describe_coverage(INVESTIGATED, by=["g", "h"], totals=totals) == (
        "Labels cover 19 of 120 (15.8%) scored claims: 18 of 20 (90.0%) flagged and "
        "1 of 100 (1.0%) not flagged at 0.5 or above. Hardly any of the claims not flagged at "
        "0.5 or above have a label, so measures that count them can mean nothing."
    )


@pytest.mark.parametrize("totals", [None, "margins"])
@pytest.mark.parametrize("thresholds", ["all", cmsql.grid(0, 1, 0.1)])
def test_coverage_of_a_sweep_finds_where_labelling_stops(thresholds, totals):
    text = describe_coverage(INVESTIGATED, by=["g", "h"], thresholds=thresholds, totals=totals)
    assert "19 of 120" in text
    assert "18 of 18 (100%) flagged and 1 of 102 (1.0%) not flagged at 0.8 or above, where" in text


def test_coverage_of_choose_is_at_the_chosen_thresholds():
    rows = pl.concat(
        [
            make_claims(2, 1, 0, 1, 1, g="a"),
            make_claims(1, 1, 1, 1, 1, g="b"),
            make_claims(0, 1, 0, 0, 5, g="c"),
        ]
    )
    sweep = evaluate_claims(
        rows, by="g", thresholds="all", totals="rollup", measures=["recall", "flagged"]
    )
    assert label_coverage(sweep.cm.choose(by="g", maximize="recall")) == (
        "Labels cover 8 of 10 (80.0%) scored rows (of the segments where a threshold qualified): "
        "5 of 6 (83.3%) flagged and 3 of 4 (75.0%) not flagged at each segment's threshold."
    )


def test_weighted_coverage_never_takes_amounts_for_rows():
    text = describe_coverage(INVESTIGATED, weight="w")
    assert text.startswith("Labels cover 19 of 120 (15.8%) scored claims. Evaluate without weight")
    assert "None" not in text
    only_flagged = INVESTIGATED.filter(g="b")
    for thresholds in ([0.5], "all"):
        text = describe_coverage(only_flagged, weight="w", thresholds=thresholds)
        assert "None of the claims not flagged" in text
    one_outlier = make_claims(fn=5, tn=5, unlabelled_above=1, unlabelled_below=9, w=1.0)
    assert "None" not in describe_coverage(one_outlier, weight="w", thresholds=[0.1, 0.5])


def test_full_coverage_needs_no_words():
    assert describe_coverage(make_claims(1, 2, 3, 4)) is None
