"""Keeps a caller's transaction usable after an error, on the engines where an error aborts it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import duckdb

from cmsql.execution.drivers import Driver

# DuckDB has no savepoints, but a syntax error leaves a transaction usable, and this raises one.
_DEFINE_ERROR = """CREATE TEMP MACRO error(message) AS CASE WHEN json_deserialize_sql(json_object(
    'error', true, 'error_type', 'parser', 'error_message', message)) IS NULL THEN NULL END"""
_POLICY = "current_transaction_invalidation_policy"


@contextmanager
def protect_transaction(driver: Driver, dialect: str) -> Iterator[None]:
    """Undo only what the block began. Redshift has no savepoints, and ADBC cannot return to one."""
    has_savepoint = False
    if dialect == "postgres" and not driver.was_idle:
        with suppress(Exception):  # it fails, with no effect, if no transaction is open
            driver.fetch("SAVEPOINT cmsql")
            has_savepoint = True
    try:
        yield
    except BaseException:
        with suppress(Exception):  # the connection may be lost
            if has_savepoint:
                driver.fetch("ROLLBACK TO SAVEPOINT cmsql")
                driver.fetch("RELEASE SAVEPOINT cmsql")
            elif driver.was_idle:
                driver.dbapi_connection.rollback()
        raise
    if has_savepoint:
        driver.fetch("RELEASE SAVEPOINT cmsql")


@contextmanager
def protect_duckdb_transaction(connection: duckdb.DuckDBPyConnection) -> Iterator[None]:
    def fetch_rows(sql: str) -> list[Any]:
        return connection.execute(sql).fetchall()

    if fetch_rows("SELECT txid_current()") != fetch_rows("SELECT txid_current()"):
        yield  # each statement is a transaction of its own
        return
    policies = fetch_rows(f"SELECT value FROM duckdb_settings() WHERE name = '{_POLICY}'")
    if policies:  # from DuckDB 2
        fetch_rows(f"SET {_POLICY} = 'SYNTACTIC_ERRORS_DO_NOT_INVALIDATE'")
    fetch_rows(_DEFINE_ERROR)
    try:
        yield
    finally:
        with suppress(duckdb.Error):  # after any other error, the rollback undoes both
            fetch_rows("DROP MACRO temp.error")
            for (policy,) in policies:
                fetch_rows(f"SET {_POLICY} = '{policy}'")
