"""Transactions, interruptions and secrets, with real drivers and servers on loopback."""

import os
import signal
import subprocess
import sys
import threading
import time
import traceback
from contextlib import closing
from functools import partial
from urllib.parse import urlsplit

import pytest
from helpers import assert_raises, get_cells, make_claims

import cmsql

CLAIMS = make_claims([1, 1, 0, 0], [0.9, 0.2, 0.6, 0.1], g=list("aabb"))
POSTGRES_DRIVERS = ["psycopg", "psycopg2", "adbc", "pg8000", "sqlalchemy"]
SLOW_QUERIES = {
    "postgres": "SELECT 1 AS y, 1 AS s FROM pg_sleep(100)",
    "spark": "SELECT id % 2 AS y, id % 7 AS s FROM range(1000000000000)",
    "trino": "SELECT a % 2 AS y, (a + b + c) % 7 AS s FROM UNNEST(sequence(1, 9999)) AS t(a), "
    "UNNEST(sequence(1, 9999)) AS u(b), UNNEST(sequence(1, 9999)) AS v(c)",
}


def require_dialect(warehouse, *dialects):
    if warehouse.dialect not in dialects:
        pytest.skip(f"it is for {', '.join(dialects)}")


def connect_to_postgres(driver, url):
    """Return a connection that is not in autocommit mode."""
    match driver:
        case "adbc":
            from adbc_driver_postgresql import dbapi

            return dbapi.connect(url)
        case "pg8000":
            import pg8000

            return pg8000.connect("postgres", host="127.0.0.1", port=urlsplit(url).port)
        case "sqlalchemy":
            import sqlalchemy

            url = url.replace("postgresql:", "postgresql+psycopg2:")
            return sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).connect()
    return __import__(driver).connect(url)


def execute_statement(connection, sql):
    if hasattr(connection, "exec_driver_sql"):
        connection.exec_driver_sql(sql)
    else:
        with closing(connection.cursor()) as cursor:
            cursor.execute(sql)


def count_running_queries(warehouse):
    if warehouse.dialect == "spark":
        return len(warehouse.connection.sparkContext.statusTracker().getActiveJobsIds())
    sql = {
        "postgres": "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'",
        "trino": "SELECT count(*) FROM system.runtime.queries "
        "WHERE state = 'RUNNING' AND query LIKE 'WITH%'",
    }[warehouse.dialect]
    with closing(warehouse.connection.cursor()) as cursor:
        return cursor.execute(sql).fetchall()[0][0]


def wait_until(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def interrupt_query(warehouse, connection):
    """Press Ctrl-C once the server runs the query, and wait until it no longer does."""

    def send_interrupt():
        wait_until(lambda: count_running_queries(warehouse))
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    query = cmsql.evaluate(cmsql.query(SLOW_QUERIES[warehouse.dialect]), "y", "s")
    # A classic SparkContext installs a handler that cancels every job, which would hide a bug.
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    start = time.monotonic()
    try:
        threading.Thread(target=send_interrupt).start()
        with pytest.raises(KeyboardInterrupt):
            query.collect(connection)
    finally:
        signal.signal(signal.SIGINT, previous_handler)
    wait_until(lambda: not count_running_queries(warehouse), timeout=20)
    assert time.monotonic() - start < 90


@pytest.mark.parametrize("driver", POSTGRES_DRIVERS)
def test_an_error_leaves_a_transaction_usable(warehouse, driver):
    require_dialect(warehouse, "postgres")
    warehouse.load_table("claims", CLAIMS)
    query, invalid_query = cmsql.evaluate("claims", "y", "s"), cmsql.evaluate("claims", "g", "s")
    with closing(connect_to_postgres(driver, warehouse.url)) as connection:
        # Before and after the caller has begun a transaction. ADBC runs nothing in an aborted one.
        for expected_count in [4] if driver == "adbc" else [4, 2]:
            with assert_raises("label has the value"):
                invalid_query.collect(connection)
            assert query.collect(connection)["n"].item() == expected_count
            execute_statement(connection, "DELETE FROM claims WHERE y = 1")
        connection.rollback()
        assert get_cells(query.collect(connection)) == [(1, 1, 1, 1)]


def test_an_error_leaves_an_idle_redshift_connection_usable(warehouse):
    require_dialect(warehouse, "redshift")
    warehouse.load_table("claims", CLAIMS)
    warehouse.connection.autocommit = False
    try:
        with assert_raises("label has the value"):
            cmsql.evaluate("claims", "g", "s").collect(warehouse.connection)
        assert cmsql.evaluate("claims", "y", "s").collect(warehouse.connection)["n"].item() == 4
    finally:
        warehouse.connection.rollback()
        warehouse.connection.autocommit = True


def test_redshift_is_recognised_through_a_postgres_driver(warehouse):
    require_dialect(warehouse, "redshift")
    warehouse.load_table("claims", CLAIMS)
    source = cmsql.query(
        "SELECT y, s, strpos(current_query(), 'JSON_' || 'TYPEOF') > 0 AS k FROM claims"
    )
    assert cmsql.evaluate(source, "y", "s", by="k").collect(warehouse.connection)["k"].item()


@pytest.mark.parametrize("driver", ["psycopg", "psycopg2", "adbc"])
def test_ctrl_c_cancels_a_postgres_statement(warehouse, driver):
    require_dialect(warehouse, "postgres")
    warehouse.load_table("claims", CLAIMS)
    with closing(connect_to_postgres(driver, warehouse.url)) as connection:
        interrupt_query(warehouse, connection)
        assert cmsql.evaluate("claims", "y", "s").collect(connection)["n"].item() == 4


def test_ctrl_c_cancels_a_job(warehouse):
    require_dialect(warehouse, "spark", "trino")
    interrupt_query(warehouse, warehouse.connection)


@pytest.mark.parametrize("stop_signal", [signal.SIGINT, signal.SIGTERM])
def test_stopping_the_cli_cancels_the_statement(warehouse, stop_signal):
    require_dialect(warehouse, "postgres", "trino")
    command = [sys.executable, "-m", "cmsql", "evaluate", "--label=y", "--score=s"]
    command += ["--connect", warehouse.url, "--query", SLOW_QUERIES[warehouse.dialect]]
    # A process that is started in the background inherits SIGINT as ignored.
    restore_interrupt = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, preexec_fn=restore_interrupt) as process:
        wait_until(lambda: count_running_queries(warehouse))
        process.send_signal(stop_signal)
        assert process.wait(30) == 128 + stop_signal
    wait_until(lambda: not count_running_queries(warehouse), timeout=20)


def test_a_url_does_not_take_the_machines_time_zone(warehouse):
    require_dialect(warehouse, "trino")
    command = [sys.executable, "-m", "cmsql", "evaluate", "--label=y", "--score=s", "--by=zone"]
    command += ["--connect", warehouse.url, "--query", "SELECT 1 y, 1 s, current_timezone() zone"]
    assert "UTC" in subprocess.check_output(
        command, env=os.environ | {"TZ": "Asia/Tokyo"}, text=True
    )


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hunter2@127.0.0.1:port/db",
        "postgresql://me:hunter2@x@127.0.0.1:port/db",
        "postgresql://me:${SECRET}@127.0.0.1:port/db",
        "postgresql://127.0.0.1:${SECRET}/db",
        "postgresql://127.0.0.1:hunter2/db",
        "nonsense://me:hunter2@127.0.0.1/db",
        "postgresql:/me:hunter2@127.0.0.1/db",
        "host=127.0.0.1 password=hunter2",
        "${SECRET}",
    ],
)
def test_a_password_is_never_echoed(url, monkeypatch):
    monkeypatch.setenv("SECRET", "hunter2")
    with pytest.raises(cmsql.Error) as caught:
        cmsql.evaluate("claims", "y", "s").collect(url)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


def test_a_variable_is_not_echoed_by_the_server(warehouse, monkeypatch):
    require_dialect(warehouse, "postgres")
    monkeypatch.setenv("SECRET", "hunter2")
    with pytest.raises(cmsql.Error, match=r'database "\$\{SECRET\}" does not exist'):
        cmsql.evaluate("claims", "y", "s").collect(warehouse.url.rpartition("/")[0] + "/${SECRET}")
