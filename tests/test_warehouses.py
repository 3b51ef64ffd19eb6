"""Plans, sources, periods and connections, on each SQL engine."""

import re
import sys
from contextlib import closing
from datetime import UTC, date, datetime
from unittest.mock import Mock

import polars as pl
import pytest
import sqlalchemy
from click.testing import CliRunner
from helpers import assert_raises, get_cells, make_claims

import cmsql
from cmsql import cli
from cmsql.segments import PeriodKey

CLAIMS = make_claims(
    [1, 1, 0, 0], [0.9, 0.2, 0.6, 0.1], g=list("aabb"), note=["50%", "x", "5:a", "x"]
)
SCAN_PATTERNS = {
    "duckdb": r"(?i)seq.scan",
    "postgres": r"Scan on claims",
    "redshift": r"Scan on claims",
    "spark": r"FileScan parquet",
    "clickhouse": r"ReadFromMemoryStorage",
    "trino": r"table = memory:",
}


def collect_query(warehouse, query):
    return query.collect(warehouse.connection, dialect=warehouse.dialect)


def fetch_rows(warehouse, sql):
    if warehouse.dialect == "spark":
        return warehouse.connection.sql(sql).collect()
    with closing(warehouse.connection.cursor()) as cursor:
        cursor.execute(sql)
        return cursor.fetchall()


@pytest.mark.parametrize("thresholds", [[0.5], [0.1, 0.2, 0.7], "all"], ids=str)
def test_the_plan_reads_the_source_once(warehouse, thresholds):
    if warehouse.dialect == "bigquery":
        pytest.skip("ZetaSQL has no plans")
    warehouse.load_table("claims", CLAIMS)
    query = cmsql.evaluate(
        "claims", "y", "s", by="g", thresholds=thresholds, totals="cube", positive=1
    )
    explain = "EXPLAIN (FORMAT json)" if warehouse.dialect == "duckdb" else "EXPLAIN"
    plan = fetch_rows(warehouse, f"{explain} {query.choose(maximize='f1').sql(warehouse.dialect)}")
    assert len(re.findall(SCAN_PATTERNS[warehouse.dialect], str(plan))) == 1


def test_a_query_and_where_are_the_engines_own_sql(warehouse):
    warehouse.load_table("claims", CLAIMS)
    source = cmsql.query("SELECT note, y, 1 - s AS s FROM claims -- flipped\n;")
    query = cmsql.evaluate(source, "y", "s", where="note LIKE '5%' OR note = ':a' -- two rows")
    assert get_cells(collect_query(warehouse, query)) == [(0, 0, 1, 1)]


def test_a_constant_score_is_not_taken_for_text(warehouse):
    warehouse.load_table("claims", CLAIMS)
    query = cmsql.evaluate(cmsql.query("SELECT y, 1 AS s FROM claims"), "y", "s", positive=1)
    assert tuple(fetch_rows(warehouse, query.sql(warehouse.dialect))[0])[4:8] == (2, 2, 0, 0)


def test_choose_divides_as_doubles_and_computes_what_it_names(warehouse):
    warehouse.load_table("claims", CLAIMS)
    query = cmsql.evaluate("claims", "y", "s", thresholds="all", measures=[])
    chosen = collect_query(
        warehouse, query.choose(maximize="tp / flagged", subject_to="Recall = 1")
    )
    assert chosen.select("threshold", "flagged", "recall", "objective").rows() == [
        (0.2, 3, 1, 2 / 3)
    ]


@pytest.mark.parametrize(
    ("unit", "starts"),
    [
        ("day", [date(2026, 3, 29), date(2026, 4, 1)]),
        ("week", [date(2026, 3, 23), date(2026, 3, 30)]),
        ("month", [date(2026, 3, 1), date(2026, 4, 1)]),
        ("quarter", [date(2026, 1, 1), date(2026, 4, 1)]),
    ],
)
@pytest.mark.parametrize("time", ["day", "local", "zoned"])
def test_periods(warehouse, unit, starts, time):
    if (warehouse.dialect, time) == ("clickhouse", "local"):
        pytest.skip("ClickHouse has no such type: its every DateTime is an instant")
    local = [datetime(2025, 12, 31, 23), datetime(2026, 3, 29, 23), datetime(2026, 4, 1, 1), None]
    zoned = [datetime(2025, 12, 31, 14), datetime(2026, 3, 29, 14), datetime(2026, 3, 31, 16), None]
    claims = CLAIMS.with_columns(
        local=pl.Series(local),
        day=pl.Series(local).dt.date(),
        zoned=pl.Series([timestamp and timestamp.replace(tzinfo=UTC) for timestamp in zoned]),
    )
    warehouse.load_table("claims", claims)
    period = PeriodKey("period", time, unit, "Asia/Tokyo", since=date(2026, 1, 1))
    result = collect_query(warehouse, cmsql.evaluate("claims", "y", "s", by=[period]))
    assert result.select("period", "n").rows() == [(start, 1) for start in (*starts, None)]


def test_the_dialect_comes_from_the_connection(warehouse):
    if warehouse.dialect == "bigquery":
        pytest.skip("the stand-in for its driver has no name that cmsql knows")
    warehouse.load_table("claims", CLAIMS)
    for _ in range(2):  # it stays open
        assert get_cells(cmsql.evaluate("claims", "y", "s").collect(warehouse.connection)) == [
            (1, 1, 1, 1)
        ]


def test_urls_and_sqlalchemy(warehouse, monkeypatch, tmp_path):
    if not warehouse.url:
        pytest.skip("it runs in this process")
    warehouse.load_table("claims", CLAIMS.with_columns(day=date(2026, 1, 5)))
    query = cmsql.evaluate("claims", "y", "s", by="g", where="note NOT LIKE '%:b%'")
    expected = query.collect(warehouse.connection)
    engine = sqlalchemy.create_engine(warehouse.url.replace("postgresql:", "postgresql+psycopg:"))
    monkeypatch.setenv("WAREHOUSE", warehouse.url)
    with engine.connect() as connection:
        for target in warehouse.url, "${WAREHOUSE}", engine, connection:
            assert query.collect(target).equals(expected)
    engine.dispose()
    command = ["evaluate", "claims", "--label=y", "--score=s", "--by=g", "--format=csv"]
    assert (
        CliRunner().invoke(cli.main, [*command, "--connect=${WAREHOUSE}"]).stdout
        == expected.write_csv()
    )

    config = tmp_path / "monitor.toml"
    config.write_text(
        'source = "claims"\nconnect = "${WAREHOUSE}"\nlabel = "y"\nscore = "s"\ntime = "day"\n'
        'period = "week"\nstore = "store.duckdb"\n[[checks]]\nmeasure = "recall"\nat_least = 0.9'
    )
    assert cmsql.monitor(config, "2026-01-11")["value"].to_list() == [0.5]


def test_a_callers_transaction_is_not_committed(warehouse):
    if warehouse.dialect not in ("duckdb", "postgres"):
        pytest.skip("it has no transactions")
    warehouse.load_table("claims", CLAIMS)
    query, connection = cmsql.evaluate("claims", "y", "s"), warehouse.connection
    connection.execute("BEGIN")
    connection.execute("DELETE FROM claims WHERE y = 1")
    assert query.collect(connection)["n"].item() == 2
    connection.execute("ROLLBACK")
    assert query.collect(connection)["n"].item() == 4


def test_a_missing_driver_gets_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    for scheme, extra in ("postgresql", "postgres"), ("snowflake", "snowflake"):
        with assert_raises(f'pip install ".[{extra}]"'):
            cmsql.evaluate("claims", "y", "s").collect(f"{scheme}://me@127.0.0.1/db")


@pytest.mark.parametrize(
    ("maximize", "fragment"),
    [
        ("precison", "<precison>. The names are: threshold, n"),
        ("tp FROM", "cannot read <tp FROM>"),
        ("recall_low", "needs confidence"),
    ],
)
def test_an_invalid_objective_is_rejected(maximize, fragment):
    with assert_raises(fragment):
        cmsql.evaluate("claims", "y", "s").choose(maximize=maximize)


def test_period_keys_work_at_any_position(warehouse):
    days = [date(2026, 1, 31), date(2026, 2, 1), date(2026, 1, 2), date(2026, 1, 3)]
    warehouse.load_table("claims", CLAIMS.with_columns(day=pl.Series(days)))
    by = ["g", PeriodKey("month", "day", "month"), PeriodKey("quarter", "day", "quarter")]
    result = collect_query(warehouse, cmsql.evaluate("claims", "y", "s", by=by))
    january, february = date(2026, 1, 1), date(2026, 2, 1)
    assert result.select("g", "month", "quarter", "n").rows() == [
        ("a", january, january, 1),
        ("a", february, january, 1),
        ("b", january, january, 2),
    ]


@pytest.mark.parametrize(
    ("dialect", "type_name", "expected"),
    [
        ("bigquery", "FLOAT", pl.Float64),
        ("bigquery", "INTEGER", pl.Int64),
        ("spark", "float", pl.Float32),
        ("postgres", "int8", pl.Int64),
        ("clickhouse", "Int8", pl.Int8),
        ("clickhouse", "LowCardinality(Nullable(Int16))", pl.Int16),
        ("snowflake", 0, pl.Int64),
        ("trino", int, pl.Int64),
    ],
)
def test_a_key_has_the_type_that_the_driver_reports(dialect, type_name, expected):
    connection = Mock(spec=["cursor"])
    cursor = connection.cursor.return_value
    cursor.fetchall.return_value = [(7, 1, 0, 0, None, 1.0)]
    cursor.description = [("g", type_name)]
    result = cmsql.auc("claims", "y", "s", by="g").collect(connection, dialect=dialect)
    assert result.schema["g"] == expected
