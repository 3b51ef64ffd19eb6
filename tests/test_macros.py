"""What only the DuckDB macros have. The shared suite covers their counting."""

import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import polars as pl
import pytest
from helpers import NAN, assert_raises, get_cells, make_claims

import cmsql
from cmsql.measures import AGGREGATE_MEASURES

ROOT = Path(__file__).parents[1]
CLAIMS = make_claims([1, 1, 0, 0, 1], [0.9, 0.2, 0.6, 0.1, 0.7], g=list("aaabb"))
PUBLIC = (*AGGREGATE_MEASURES, "measures", "from_counts", "grid", "evaluate", "choose", "auc")


def test_the_file_loads_in_the_duckdb_shell():
    shell = shutil.which("duckdb", path=Path(sys.executable).parent)
    query = (
        "SELECT sum(n + missing_label + missing_score)"
        " FROM cm_evaluate('sample_data/claims.csv', is_fraud, score, by := ['line'])"
    )
    command = [shell, "-csv", "-noheader", "-c", ".read macros/cmsql.sql", "-c", query]
    output = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert int(output) == pl.read_csv(ROOT / "sample_data/claims.csv").height


def test_every_macro_has_a_description(macros):
    query = "SELECT function_name, comment FROM duckdb_functions() WHERE function_name ^@ 'cm_'"
    comments = dict(macros.connection.sql(query).fetchall())
    assert {name for name in comments if not name.startswith("cm__")} == {f"cm_{n}" for n in PUBLIC}
    assert all(comments.values())


@pytest.mark.parametrize("persist", [False, True])
def test_install_is_temporary_unless_persisted(tmp_path, persist):
    path = tmp_path / "claims.duckdb"
    duckdb.connect(path).close()
    with duckdb.connect(path, read_only=not persist) as connection:
        cmsql.install(connection, persist=persist)
        assert connection.sql("SELECT cm_grid(0, 1, 1)").fetchall()[0] == ([0, 1],)
    with duckdb.connect(path) as connection:
        functions = connection.sql(
            "FROM duckdb_functions() WHERE function_name = 'cm_grid'"
        ).fetchall()
        assert bool(functions) == persist
        if persist:
            stored = "WITH t AS (SELECT 1 AS y, 0.9 AS s) SELECT tp FROM cm_evaluate(t, y, s)"
            assert connection.sql(stored).fetchall() == [(1,)]


def test_label_score_and_weight_are_expressions(macros):
    result = macros.run_sql("FROM cm_evaluate(claims, y = 0, 1 - s, weight := s * 10)", CLAIMS)
    assert get_cells(result) == [(1.0, 2.0, 6.0, 16.0)]


def test_aggregates_work_in_having_and_rollup(macros):
    result = macros.run_sql(
        "SELECT g, cm_precision(y, s) AS p FROM claims GROUP BY ROLLUP (g) "
        "HAVING cm_sensitivity(y, s, 0.5) > 0.6 ORDER BY g",
        CLAIMS,
    )
    assert result.rows() == [("b", 1.0), (None, 2 / 3)]


@pytest.mark.parametrize(
    "name", ["label", "score", "weight", "threshold", "counts", "requested", "code", "source"]
)
def test_a_column_is_not_taken_for_a_parameter(macros, name):
    claims = CLAIMS.rename({"s": name}).with_columns(positive=7, z=7, column_name=7, measures=7)
    aggregate = f"SELECT unnest(cm_measures(y, {name}, confidence := 0.9)) FROM claims"
    for sql in aggregate, f"FROM cm_evaluate(claims, y, {name})":
        assert get_cells(macros.run_sql(sql, claims)) == [(2, 1, 1, 1)]


@pytest.mark.parametrize("column", ["n", "missing_score", "tp", "accuracy"])
def test_an_invalid_label_fails_whichever_column_is_selected(macros, column):
    for source in "cm_evaluate(claims, y, s)", "(SELECT unnest(cm_measures(y, s)) FROM claims)":
        with macros.assert_raises("<2>"):
            macros.run_sql(f"SELECT {column} FROM {source}", make_claims([1, 2], [0.9, 0.9]))


def test_nan_in_parquet_is_found_though_statistics_leave_it_out(macros, tmp_path):
    path = tmp_path / "claims.parquet"
    make_claims([1.0, 0.0, NAN], [0.9, NAN, 0.9]).write_parquet(path, use_pyarrow=True)
    for source in (
        f"cm_evaluate('{path}', y, s)",
        f"(SELECT unnest(cm_measures(y, s)) FROM '{path}')",
    ):
        query = f"SELECT tp, fp, missing_label, missing_score FROM {source}"
        assert macros.connection.execute(query).fetchall() == [(1, 0, 1, 1)]


def test_a_text_score_is_rejected(macros):
    with macros.assert_raises("score has the type VARCHAR"):
        macros.run_sql("FROM cm_evaluate(claims, y, g)", CLAIMS)


@pytest.mark.parametrize(
    "bounds", [(0, 1, 0.05), (-1.5, 2, 0.7), (3, 3, 1), (0, 1e-7, 1e-9)], ids=str
)
def test_grid(macros, bounds):
    assert macros.connection.sql(f"SELECT cm_grid{bounds}").fetchall()[0][0] == cmsql.grid(*bounds)


@pytest.mark.parametrize(
    ("bounds", "fragment"),
    [((0, 1, 1e-9), "at most"), ((1, 0, 0.1), "a grid"), ((0, 1, 0), "a grid")],
)
def test_an_invalid_grid_is_rejected(macros, bounds, fragment):
    with macros.assert_raises(fragment):
        macros.connection.sql(f"SELECT cm_grid{bounds}").fetchall()
    with assert_raises(fragment):
        cmsql.grid(*bounds)


def test_stored_counts_can_be_measured_again(macros):
    arguments = "measures := ['mcc', 'precision'], confidence := 0.95"
    result = macros.run_sql(
        "SELECT unnest(cm_from_counts(tp := sum(tp), fp := sum(fp), fn := sum(fn), tn := sum(tn), "
        f"{arguments})) "
        "FROM cm_evaluate(claims, y, s, by := ['g'])",
        CLAIMS,
    )
    expected = macros.run_sql(f"FROM cm_evaluate(claims, y, s, {arguments})", CLAIMS)
    assert result.equals(expected.select("mcc", "^precision.*$"))


@pytest.mark.parametrize(
    ("arguments", "fragment"),
    [("-1, 0, 0, 0", "a count is -1"), ("1, 0, 0, 0, measures := ['flagged']", "flagged")],
)
def test_invalid_stored_counts_are_rejected(macros, arguments, fragment):
    with macros.assert_raises(fragment):
        macros.connection.sql(f"SELECT cm_from_counts({arguments})").fetchall()


def test_choose_needs_by(macros):
    with pytest.raises(duckdb.BinderException, match="does not support the supplied arguments"):
        macros.run_sql(
            "WITH s AS (FROM cm_evaluate(claims, y, s)) FROM cm_choose(s, maximize := tp)", CLAIMS
        )


def test_the_error_assertion_fails_without_the_macros():
    """DuckDB's own errors quote the SQL, so they contain words such as "thresholds" too."""
    query = "FROM cm_evaluate('claims', y, s, thresholds := 'some')"
    with pytest.raises(AssertionError), assert_raises("thresholds", error_types=duckdb.Error):
        duckdb.connect().sql(query)


@pytest.mark.parametrize(
    "sql",
    [
        "FROM cm_evaluate('claims', 'y', s, positive := 'fraud')",
        "FROM cm_auc('claims', 'y', s, positive := 'fraud', negative := 'ok')",
        "SELECT cm_recall('y', s, positive := 'fraud') FROM claims",
    ],
)
def test_a_quoted_name_is_not_taken_for_a_constant_label(macros, sql):
    with macros.assert_raises("the label is the string 'y'"):
        macros.run_sql(sql, make_claims(["fraud", "ok"], [0.9, 0.1]))


@pytest.mark.parametrize("name", ["weight", "positive", "missing", "measures", "confidence"])
def test_a_name_that_does_not_exist_is_not_taken_for_an_omitted_argument(macros, name):
    for sql in (
        f"SELECT cm_measures(y, s, {name} := nope) FROM claims",
        f"FROM cm_evaluate('claims', y, s, {name} := nope)",
    ):
        with macros.assert_binder_raises('column "nope"|an optional argument is a name'):
            macros.run_sql(sql, CLAIMS)
