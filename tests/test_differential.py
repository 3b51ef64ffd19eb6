"""Generated tables and arguments against the oracle, on every interface and engine."""

import oracle
from helpers import assert_rows
from hypothesis import given
from hypothesis import strategies as st
from strategies import COMMON_OPTIONS, INTEGER_WEIGHTS, select_thresholds, tables

from cmsql.measures import MEASURES

# Each is exact, or one division of exact sums, so the engines and the oracle agree on ties.
OBJECTIVES = {
    "precision": lambda row: row["precision"],
    "3 * tp - flagged": lambda row: 3 * row["tp"] - row["flagged"],
    "ABS(fp - fn)": lambda row: abs(row["fp"] - row["fn"]),
}
CONSTRAINTS = {
    "recall >= 0.5": lambda row: (row["recall"] or 0) >= 0.5,
    "flagged <= 4 AND tp > 0": lambda row: row["flagged"] <= 4 and row["tp"] > 0,
    None: lambda row: True,
}


@given(data=st.data())
def test_evaluate_equals_the_oracle(engine, data):
    table = data.draw(tables(engine))
    arguments = table.arguments | data.draw(COMMON_OPTIONS) | data.draw(select_thresholds(table))
    arguments["measures"] = data.draw(st.permutations(list(MEASURES)))[:4]
    if "weight" not in arguments:
        arguments["confidence"] = data.draw(st.sampled_from([None, 0.8, 0.99]))
    expected = oracle.evaluate(table.claims, **arguments)
    assert_rows(engine.evaluate(table.claims, **arguments), expected)


@given(data=st.data())
def test_auc_equals_the_oracle(engine, data):
    table = data.draw(tables(engine))
    arguments = table.arguments | data.draw(COMMON_OPTIONS)
    assert_rows(engine.auc(table.claims, **arguments), oracle.auc(table.claims, **arguments))


@given(data=st.data())
def test_choose_equals_the_oracle(engine, data):
    table = data.draw(tables(engine, weight_domains=[INTEGER_WEIGHTS]))
    arguments = table.arguments | data.draw(COMMON_OPTIONS) | data.draw(select_thresholds(table))
    arguments["measures"] = ["precision", "recall", "flagged"]
    maximize = data.draw(st.sampled_from(list(OBJECTIVES)))
    subject_to = data.draw(st.sampled_from(list(CONSTRAINTS)))
    expected = oracle.choose(
        oracle.evaluate(table.claims, **arguments),
        [*arguments["by"], *(["grouped_by"] if "totals" in arguments else [])],
        OBJECTIVES[maximize],
        CONSTRAINTS[subject_to],
    )
    assert_rows(engine.choose(table.claims, maximize, subject_to, **arguments), expected)
