"""Drivers whose services cannot run here, as mocks of their real classes, and an old DuckDB."""

import os
import subprocess
from unittest.mock import create_autospec

import duckdb
import polars as pl
import pytest

import cmsql

pytestmark = pytest.mark.drivers

QUERY = cmsql.auc("ds.claims", "y", "s", by="g")
ROW = (7, 2, 0, 0, 1.0, 1.0)


def create_bigquery_client():
    from google.cloud import bigquery

    def create_job(type_name, row):
        rows = create_autospec(bigquery.table.RowIterator, instance=True)
        rows.schema = [bigquery.SchemaField("g", type_name)]
        rows.__iter__.return_value = [bigquery.Row(row, {})]
        job = create_autospec(bigquery.QueryJob, instance=True)
        job.result.return_value = rows
        return job

    client = create_autospec(bigquery.Client, instance=True)
    jobs = [create_job("STRING", ("FLOAT64",)), create_job("FLOAT", ROW)]
    client.query.side_effect = jobs
    return client, jobs


def test_a_bigquery_client():
    client, _ = create_bigquery_client()
    assert QUERY.collect(client).select("g", "n").to_dicts() == [{"g": 7.0, "n": 2}]
    assert "CAST(`claims`.`s` AS FLOAT64)" in client.query.call_args.args[0]


@pytest.mark.parametrize("uses_dbapi", [False, True])
def test_ctrl_c_cancels_a_bigquery_job(uses_dbapi):
    from google.cloud.bigquery import dbapi

    client, jobs = create_bigquery_client()
    jobs[1].result.side_effect = KeyboardInterrupt
    connection = dbapi.connect(client, prefer_bqstorage_client=False) if uses_dbapi else client
    with pytest.raises(KeyboardInterrupt):
        QUERY.collect(connection)
    assert [job.cancel.call_count for job in jobs] == [0, 1]


def test_bigquerys_probe_keeps_the_filter_of_a_wildcard_table():
    client, _ = create_bigquery_client()
    cmsql.auc("ds.events_*", "y", "s", by="g", where="_TABLE_SUFFIX > '2026'").collect(client)
    assert client.query.call_count == 2
    for call in client.query.call_args_list:
        sql = " ".join(call.args[0].split())
        assert "FROM `ds.events_*` AS cm_source WHERE (_TABLE_SUFFIX > '2026')" in sql


def test_a_snowpark_session_gets_snowflakes_sql():
    from snowflake.connector import SnowflakeConnection
    from snowflake.connector.cursor import SnowflakeCursor
    from snowflake.snowpark import Session

    cursor = create_autospec(SnowflakeCursor, instance=True)
    cursor.description, cursor.fetchall.return_value = [("G", 0)], [ROW]
    session = create_autospec(Session, instance=True)
    assert isinstance(Session.connection, property)
    session.connection = create_autospec(SnowflakeConnection, instance=True)
    session.connection.cursor.return_value = cursor
    assert QUERY.collect(session).row(0) == ROW
    cursor.execute.assert_called_once_with(QUERY.sql("snowflake"))


def test_a_clickhouse_connect_client():
    from clickhouse_connect.datatypes.registry import get_from_name
    from clickhouse_connect.driver.httpclient import HttpClient
    from clickhouse_connect.driver.query import QueryResult

    client = create_autospec(HttpClient, instance=True)
    client.query.return_value = QueryResult([ROW], column_types=(get_from_name("Nullable(Int16)"),))
    result = QUERY.collect(client)
    assert (result.row(0), result.schema["g"]) == (ROW, pl.Int16)
    client.query.assert_called_once_with(QUERY.sql("clickhouse"))


def test_macros_stored_by_this_duckdb_run_in_the_oldest(tmp_path):
    path = tmp_path / "macros.duckdb"
    with duckdb.connect(path, config={"storage_compatibility_version": "v1.0.0"}) as connection:
        cmsql.install(connection, persist=True)
        connection.execute(
            "CREATE TABLE t AS FROM (VALUES (1, 0.9), (0, 0.6), (0, 0.1)) AS t(y, s)"
        )
    statements = {
        "SELECT fp FROM cm_evaluate('t', y, s)": "1",
        "SELECT sum(tn) FROM cm_evaluate('t', y, s, thresholds := cm_grid(0, 1, 0.5))": "3",
        "SELECT roc_auc FROM cm_auc('t', y, s, missing := 9)": "1.0",
        "WITH r AS (FROM cm_evaluate('t', y, s, thresholds := 'all')) "
        "SELECT threshold FROM cm_choose('r', by := [], maximize := accuracy)": "0.9",
        "SELECT cm_precision(y, s, positive := 1) + cm_measures(y, s).tp FROM t": "1.5",
    }
    script = (
        "import duckdb, sys; connection = duckdb.connect(sys.argv[1])\n"
        "for sql in sys.argv[2:]: print(connection.execute(sql).fetchall()[0][0])"
    )
    command = [os.environ["OLDEST_DUCKDB_PYTHON"], "-c", script, path, *statements]
    assert subprocess.check_output(command, text=True).split() == list(statements.values())
