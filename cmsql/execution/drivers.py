"""One way to run a query, and to cancel it, on each kind of connection."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple
from uuid import uuid4

from cmsql.arguments import create_type_error
from cmsql.execution.interrupts import run_interruptibly
from cmsql.execution.urls import create_engine, expand_variables
from cmsql.sql.dialects import find_dialect

_ADBC_STATUS_OPTION = "adbc.postgresql.transaction_status"


class ResultSet(NamedTuple):
    types: list[object]  # as the driver reports them
    rows: Sequence[Sequence[Any]]


class Driver(NamedTuple):
    name: str  # a module, a URL scheme or the name of a product
    fetch: Callable[[str], ResultSet]
    dbapi_connection: Any = None
    was_idle: bool = False  # it showed that no transaction was open


@contextmanager
def open_driver(connection: Any, timezone: str) -> Iterator[Driver]:
    """Yield the driver of `connection`. Only what is opened here is configured or closed."""
    if isinstance(connection, str):
        engine = create_engine(expand_variables(connection), timezone)
        try:
            with open_driver(engine, timezone) as driver:
                yield driver
        finally:
            engine.dispose()
    elif hasattr(connection, "raw_connection"):  # a SQLAlchemy engine
        with connection.connect() as pooled_connection:
            yield _create_driver(pooled_connection)
    else:
        yield _create_driver(connection)


def _create_driver(connection: Any) -> Driver:
    modules = [cls.__module__ for cls in connection.__class__.__mro__]
    module = next(filter(find_dialect, modules), modules[0])
    if hasattr(connection, "exec_driver_sql"):  # a SQLAlchemy connection
        driver = _create_driver(connection.connection.dbapi_connection)
        return driver._replace(name=connection.dialect.name)
    if module.startswith("snowflake.snowpark"):
        return _create_driver(connection.connection)
    if module.startswith("google.cloud.bigquery"):  # a DB-API cursor does not expose its job
        return Driver(
            module, partial(_fetch_from_bigquery, getattr(connection, "_client", connection))
        )
    if module.startswith("clickhouse_connect.driver"):
        return Driver(module, partial(_fetch_from_clickhouse, connection))
    if hasattr(connection, "createDataFrame"):
        return Driver("pyspark", partial(_fetch_from_spark, connection))
    if not hasattr(connection, "cursor"):
        description = "a database connection, a client, a Spark or Snowpark session, or a URL"
        raise create_type_error(connection, "the connection", description)
    was_idle = _is_idle(connection)
    if hasattr(connection, "adbc_get_info"):  # one class serves every database
        module = connection.adbc_get_info()["vendor_name"].lower()
    return Driver(module, partial(_fetch_from_dbapi, connection), connection, was_idle)


def _is_idle(connection: Any) -> bool:
    with suppress(Exception):  # of ADBC's drivers, only that for PostgreSQL has this option
        return bool(connection.adbc_connection.get_option(_ADBC_STATUS_OPTION) == "idle")
    status = getattr(getattr(connection, "info", None), "transaction_status", None)
    return status == 0 or getattr(connection, "in_transaction", None) is False


def _fetch_from_dbapi(connection: Any, sql: str) -> ResultSet:
    def run_statement() -> ResultSet:
        cursor.execute(sql)
        if not cursor.description:
            return ResultSet([], [])
        rows = [tuple(row.values() if isinstance(row, dict) else row) for row in cursor.fetchall()]
        types = [getattr(column, "type_display", column[1]) for column in cursor.description]
        return ResultSet(types, rows)

    with closing(connection.cursor()) as cursor:
        methods = [(cursor, "adbc_cancel"), (cursor, "cancel"), (connection, "cancel")]
        cancel = next((getattr(*method) for method in methods if hasattr(*method)), None)
        # Snowflake's connector has no such method, but cancels on Ctrl-C in the main thread.
        return run_interruptibly(run_statement, cancel) if cancel else run_statement()


def _fetch_from_bigquery(client: Any, sql: str) -> ResultSet:
    job = client.query(sql)
    try:
        rows = job.result()
    except KeyboardInterrupt, SystemExit:
        with suppress(Exception):
            job.cancel()
        raise
    return ResultSet([field.field_type for field in rows.schema], [row.values() for row in rows])


def _fetch_from_clickhouse(client: Any, sql: str) -> ResultSet:
    """The client asks the server to cancel a query whose HTTP connection is closed."""
    result = client.query(sql)
    return ResultSet([column_type.name for column_type in result.column_types], result.result_rows)


def _fetch_from_spark(session: Any, sql: str) -> ResultSet:
    from pyspark import inheritable_thread_target

    def run_statement() -> ResultSet:
        result = session.sql(sql)
        return ResultSet([type_name for _, type_name in result.dtypes], result.collect())

    def run_with_tag() -> ResultSet:
        (context.addJobTag if context else session.addTag)(tag)
        return run_statement()

    def cancel_statement() -> None:
        (context.cancelJobsWithTag if context else session.interruptTag)(tag)

    # A classic session's own tags can be cancelled only from the thread that added them.
    context = None if "connect" in type(session).__module__ else session.sparkContext
    tag = f"cmsql-{uuid4().hex}"
    try:
        # The statement's thread keeps the caller's job group and scheduler pool.
        target: Callable[[], ResultSet] = inheritable_thread_target(session)(run_with_tag)
    except TypeError:  # before Spark 4, where pyspark's own handler of Ctrl-C cancels every job
        return run_statement()
    return run_interruptibly(target, cancel_statement)
