"""Every SQL algorithm on DuckDB, including those that only other dialects select."""

import numpy as np
import oracle
import polars as pl
import pytest
from helpers import assert_rows, make_claims
from interfaces import Queries
from test_counting import THRESHOLD_LISTS, make_boundary_claims

import cmsql
from cmsql.sql.environment import load_macros

# The capabilities that select each algorithm, and text that only its SQL contains.
BUCKETING_ALGORITHMS = {
    "lookup_table": ({"prefers_search": True}, "cm_lookup_tables"),
    "binary_search": ({"prefers_search": True, "search_algorithm": "binary_search"}, "cm_search"),
    "case_tree": (
        {"prefers_search": True, "search_algorithm": "case_tree", "supports_arrays": False},
        "THEN CASE WHEN row_score >= ",
    ),
}
SEVERAL_THRESHOLDS = {name: each for name, each in THRESHOLD_LISTS.items() if len(each) > 1}


@pytest.fixture
def override_capabilities(start_engine, monkeypatch):
    """Return a function that changes DuckDB's capabilities, and gives an interface to it."""

    def apply_overrides(overrides):
        macros = load_macros("duckdb")
        capabilities = macros.get_capabilities() | overrides
        monkeypatch.setattr(macros, "duckdb__get_capabilities", lambda: capabilities)
        return Queries(start_engine("duckdb"))

    return apply_overrides


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("thresholds", SEVERAL_THRESHOLDS.values(), ids=SEVERAL_THRESHOLDS)
@pytest.mark.parametrize("algorithm", BUCKETING_ALGORITHMS)
def test_bucketing_is_exact_at_every_threshold(override_capabilities, algorithm, thresholds, dtype):
    capabilities, marker = BUCKETING_ALGORITHMS[algorithm]
    engine = override_capabilities(capabilities)
    assert marker in cmsql.evaluate("claims", "y", "s", thresholds=thresholds).sql()
    claims = make_boundary_claims(engine, thresholds, dtype)
    expected = oracle.evaluate(claims, thresholds=thresholds)
    assert_rows(engine.evaluate(claims, thresholds=thresholds), expected)


@pytest.mark.parametrize(
    ("thresholds", "is_uniform"),
    [(cmsql.grid(0, 1, 0.01), True), (cmsql.grid(-2.5, 700, 14.05), True), ([0, 0.1, 0.3], False)],
)
def test_arithmetic_is_used_only_for_a_uniform_grid(thresholds, is_uniform):
    sql = cmsql.evaluate("claims", "y", "s", thresholds=thresholds).sql()
    assert ("nearest_index" in sql) == is_uniform


@pytest.mark.parametrize("row_count", [0, 40])
def test_the_portable_stages_agree_with_the_oracle(override_capabilities, monkeypatch, row_count):
    engine = override_capabilities({"ranks_in_arrays": False, "spills_nested_groupings": True})
    for stage in ("expand_grouping_sets", "list_all_grouping_sets"):
        monkeypatch.delattr(load_macros("duckdb"), f"duckdb__{stage}")
    random = np.random.default_rng(0)
    keys = {name: pl.Series(random.integers(0, 3, row_count)) for name in "gh"}
    claims = make_claims(
        random.integers(0, 2, row_count), random.random(row_count).round(1), **keys
    )
    arguments = {"by": ["g", "h"], "totals": "rollup"}
    assert "UNION ALL" in cmsql.auc("claims", "y", "s", **arguments).sql()
    assert_rows(engine.auc(claims, **arguments), oracle.auc(claims, **arguments))
    arguments["thresholds"] = "all"
    assert_rows(engine.evaluate(claims, **arguments), oracle.evaluate(claims, **arguments))
