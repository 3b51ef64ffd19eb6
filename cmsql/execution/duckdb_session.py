"""A DuckDB connection for one run: interruptible, with short errors, and cleaned up afterwards."""

import os
import re
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

import duckdb
import polars as pl

from cmsql import errors
from cmsql.execution.interrupts import is_running, run_interruptibly
from cmsql.execution.transactions import protect_duckdb_transaction
from cmsql.readers.duckdb_sql import quote_identifier, quote_string
from cmsql.redaction import redact_secrets

# Opens a display for one query, and gives a callback for its percentage (negative if unknown).
type ProgressDisplay = Callable[[], AbstractContextManager[Callable[[float], None]]]
progress_display: ContextVar[ProgressDisplay | None] = ContextVar("progress_display", default=None)

PROGRESS_DELAY_SECONDS = 1
MAX_MESSAGE_LENGTH = 500


class IrregularCsvError(errors.Error):
    """DuckDB's strict reader found a ragged row, mixed line endings or an invalid byte."""


class DuckDBSession:
    def __init__(
        self, connection: duckdb.DuckDBPyConnection, temporary_directory: Path, has_tables: bool
    ) -> None:
        self.temporary_directory, self.has_tables = temporary_directory, has_tables
        self._connection = connection
        self._frames: dict[str, Any] = {}

    def register_frame(self, frame: Any) -> str:
        """Return the name of a view of `frame`."""
        name = f"cm_frame_{uuid4().hex}"
        self._frames[name] = frame
        return name

    def fetch_rows(self, sql: str) -> list[Any]:
        return self._run_interruptibly(lambda: self._connection.execute(sql).fetchall())

    def fetch_frame(self, sql: str) -> pl.DataFrame:
        # Through the Arrow C stream, which needs no pyarrow.
        return self._run_interruptibly(lambda: pl.DataFrame(self._connection.sql(sql)))

    def fetch_to_disk(self, sql: str) -> pl.LazyFrame:
        path = self.temporary_directory / "result.parquet"
        self.fetch_rows(f"COPY (\n{sql}\n) TO {quote_string(str(path))} (FORMAT parquet)")
        return pl.scan_parquet(path, glob=False, hive_partitioning=False)

    def _run_interruptibly[Result](self, run_query: Callable[[], Result]) -> Result:
        run_with_views = partial(self._run_with_views, run_query)
        return run_interruptibly(run_with_views, self._connection.interrupt, self._show_progress)

    def _show_progress(self, future: Future[Any]) -> None:
        open_display = progress_display.get()
        if open_display and is_running(future, PROGRESS_DELAY_SECONDS):
            with open_display() as report_progress:
                while is_running(future):
                    report_progress(self._connection.query_progress())

    def _run_with_views[Result](self, run_query: Callable[[], Result]) -> Result:
        try:
            # Registered for each query, as DuckDB 1.4 can read an Arrow stream only once.
            for name, frame in self._frames.items():
                self._connection.register(name, frame)
            return run_query()
        except (duckdb.Error, pl.exceptions.PolarsError) as error:
            raise _convert_error(error) from None
        finally:
            for name in self._frames:
                with suppress(duckdb.Error):  # an aborted transaction drops the view itself
                    self._connection.unregister(name)


@contextmanager
def open_session(connection: Any, timezone: str) -> Iterator[DuckDBSession]:
    """Yield a session. A caller's connection keeps its settings, and is not committed or closed."""
    has_tables = connection is not None
    with ExitStack() as stack:
        directory = Path(stack.enter_context(TemporaryDirectory(prefix="cmsql-")))
        try:
            if isinstance(connection, duckdb.DuckDBPyConnection):
                stack.enter_context(protect_duckdb_transaction(connection))
            else:
                connection = stack.enter_context(_connect_database(connection, directory, timezone))
        except duckdb.Error as error:
            raise _convert_error(error) from None
        yield DuckDBSession(connection, directory, has_tables)


def _connect_database(
    database: str | os.PathLike[str] | None, temporary_directory: Path, timezone: str
) -> duckdb.DuckDBPyConnection:
    path = None if database is None else os.path.expanduser(database)  # noqa: PTH111
    if path is not None and not os.path.isfile(path):  # noqa: PTH113
        location = "at that path" if re.search("[=@]", path) else f"<{path}>"  # it may be a secret
        raise errors.Error(
            f"there is no DuckDB database {location}. Check the path, or give a warehouse's URL."
        )
    config: Any = {
        "temp_directory": str(temporary_directory / "spill"),
        "python_enable_replacements": False,
    }
    connection = duckdb.connect(config=config)
    # The time zone and the calendar would otherwise be those of this machine.
    connection.execute(
        f"SET TimeZone = {quote_string(timezone)}; SET Calendar = 'gregorian'; "
        "SET enable_progress_bar_print = false; "
        f"SET enable_progress_bar = {progress_display.get() is not None}"
    )
    if path is not None:
        quoted_path = quote_string(str(Path(path).absolute()))
        connection.execute(f"ATTACH {quoted_path} (TYPE duckdb, READ_ONLY)")
        attached = "SELECT database_name FROM duckdb_databases() WHERE path IS NOT NULL"
        [(catalog,)] = connection.execute(attached).fetchall()
        connection.execute(f"USE {quote_identifier(catalog)}")
    return connection


def _convert_error(error: Exception) -> errors.Error:
    text = str(error).removeprefix("got external error: ").partition("\n\nLINE ")[0]
    if "CSV Error on Line" in text or "The CSV Parser state machine" in text:
        cause = text.partition("Possible ")[0].strip()
        return IrregularCsvError(f"DuckDB: {cause:.{MAX_MESSAGE_LENGTH}}")
    return errors.extract_error(error) or errors.Error(
        f"DuckDB: {redact_secrets(' '.join(text.split())):.{MAX_MESSAGE_LENGTH}}"
    )
