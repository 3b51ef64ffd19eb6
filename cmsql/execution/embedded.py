"""Runs a request on DuckDB, in this process."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import duckdb
import polars as pl

from cmsql import errors
from cmsql.execution.duckdb_session import DuckDBSession, IrregularCsvError, open_session
from cmsql.readers.duckdb_sql import ResolvedSource, quote_identifier
from cmsql.readers.sources import resolve_source
from cmsql.request import Request
from cmsql.sql.compiler import compile_request
from cmsql.sql.sources import parenthesize_sql, render_source

MAX_LISTED_LABELS = 20

# The types of DuckDB that polars or Parquet would change, which are returned as DuckDB prints them.
_PRINTED_TYPES = re.compile(
    r"\b(UUID|INTERVAL|BIT|TIME WITH|UHUGEINT|BIGNUM|UNION|VARIANT|GEOMETRY)\b"
)
_CLASS_ERRORS = (
    *(errors.THIRD_LABEL, errors.NEAR_MATCH, errors.UNNAMED_LABEL),
    *(errors.ABSENT_CLASS, errors.LABEL_TYPE_MISMATCH),
)


def accepts_connection(connection: object, dialect: str | None = None) -> bool:
    """Whether `connection` is None, a DuckDB connection or the path of a DuckDB database."""
    if isinstance(connection, str):
        is_embedded = "://" not in connection and "${" not in connection
    else:
        is_embedded = isinstance(connection, duckdb.DuckDBPyConnection | os.PathLike | None)
    if is_embedded and dialect not in (None, "duckdb"):
        raise errors.Error(f"the dialect <{dialect}> needs a connection to a warehouse.")
    return is_embedded


def collect_result(
    request: Request, source: Any, connection: Any, encoding: str | None
) -> pl.DataFrame:
    with open_session(connection, request.options.timezone) as session:
        return _execute_request(session, request, source, encoding, session.fetch_frame)


@contextmanager
def scan_result(
    request: Request, source: Any, connection: Any, encoding: str | None
) -> Iterator[pl.LazyFrame]:
    """Yield the result from a temporary file, so that it may be larger than memory."""
    with open_session(connection, request.options.timezone) as session:
        yield _execute_request(session, request, source, encoding, session.fetch_to_disk)


def _execute_request[Frame: (pl.DataFrame, pl.LazyFrame)](
    session: DuckDBSession,
    request: Request,
    source: Any,
    encoding: str | None,
    fetch: Callable[[str], Frame],
    normalizes_csv: bool = False,
) -> Frame:
    resolved: ResolvedSource | None = None
    try:
        resolved = resolve_source(session, request, source, encoding, normalizes_csv)
        result = fetch(
            _convert_keys(compile_request(resolved.request, resolved.source, "duckdb"), resolved)
        )
    except IrregularCsvError:
        if normalizes_csv:
            raise
        return _execute_request(session, request, source, encoding, fetch, normalizes_csv=True)
    except errors.Error as error:
        if resolved is None:
            raise
        raise _add_details(session, resolved, str(error)) from None
    return result.with_columns(
        _restore_dtype(pl.nth(index), resolved.key_dtypes[name])
        for index, name in enumerate(request.options.by)
        if name in resolved.key_dtypes
    )


def _convert_keys(sql: str, resolved: ResolvedSource) -> str:
    """Cast the keys that would not keep their values, once they have been grouped and sorted."""
    casts = []
    for name, type_name in resolved.key_types.items():
        key = quote_identifier(name)
        if isinstance(resolved.key_dtypes.get(name), pl.Duration):
            casts.append(f"epoch_us({key}) AS {key}")
        elif type_name == "HUGEINT":
            casts.append(f"CAST({key} AS DECIMAL(38, 0)) AS {key}")
        elif _PRINTED_TYPES.search(type_name) and not type_name.startswith("ENUM"):
            casts.append(f"CAST({key} AS VARCHAR) AS {key}")
    if not casts:
        return sql
    return f"SELECT * REPLACE ({', '.join(casts)}) FROM {parenthesize_sql(sql, 'duckdb')}"


def _restore_dtype(key: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    return (key.cast(pl.Duration("us")) if isinstance(dtype, pl.Duration) else key).cast(dtype)


def _add_details(session: DuckDBSession, resolved: ResolvedSource, message: str) -> errors.Error:
    sentences = message, resolved.locate_error(message), _list_labels(session, resolved, message)
    return errors.Error(" ".join(filter(None, sentences)))


def _list_labels(session: DuckDBSession, resolved: ResolvedSource, message: str) -> str:
    """Add to an error about the classes, which names two labels at most. A scan here is free."""
    if not any(each.rpartition("{}")[2] in message for each in _CLASS_ERRORS):
        return ""
    request, rows = resolved.request, []
    label = quote_identifier(request.columns["label"])
    with suppress(errors.Error):
        rows = session.fetch_rows(
            f"SELECT CAST({label} AS VARCHAR) FROM {render_source(resolved.source, 'duckdb').sql} "
            f"WHERE {label} IS NOT NULL AND {parenthesize_sql(request.where or 'TRUE', 'duckdb')} "
            f"GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT {MAX_LISTED_LABELS + 1}"
        )
    listing = [f"<{value:.60}>" for (value,) in rows[:MAX_LISTED_LABELS]]
    ellipsis = ["..."] if len(rows) > MAX_LISTED_LABELS else []
    return f"The labels seen are: {', '.join(listing + ellipsis)}" if rows else ""
