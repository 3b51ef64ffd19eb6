"""Runs a request in a warehouse, and fetches only the result."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import polars as pl
from sqlglot import exp
from sqlglot.errors import SqlglotError

from cmsql import errors
from cmsql.execution.drivers import Driver, ResultSet, open_driver
from cmsql.execution.transactions import protect_transaction
from cmsql.execution.urls import redact_url
from cmsql.operations.schema import ResultSchema
from cmsql.request import Request
from cmsql.sql.compiler import compile_request, compile_type_probe
from cmsql.sql.dialects import detect_dialect, get_dialect

_KEY_DTYPES: dict[exp.DType, type[pl.DataType]] = {
    exp.DType.BOOLEAN: pl.Boolean,
    exp.DType.TINYINT: pl.Int8,
    exp.DType.SMALLINT: pl.Int16,
    exp.DType.INT: pl.Int32,
    exp.DType.BIGINT: pl.Int64,
    exp.DType.FLOAT: pl.Float32,
    exp.DType.DOUBLE: pl.Float64,
    exp.DType.DATE: pl.Date,
    exp.DType.DATE32: pl.Date,
    exp.DType.TEXT: pl.String,
    exp.DType.VARCHAR: pl.String,
}


def collect_result(
    request: Request, source: object, connection: Any, dialect: str | None
) -> pl.DataFrame:
    with _convert_errors(connection), open_driver(connection, request.options.timezone) as driver:
        dialect = _identify_dialect(driver) if dialect is None else dialect
        probe = compile_type_probe(request, source, dialect)
        with protect_transaction(driver, dialect):
            score_type = driver.fetch(probe).rows[0][0] if probe else None
            result_set = driver.fetch(compile_request(request, source, dialect, score_type))
        return _build_frame(result_set, request.options.schema, dialect)


def _identify_dialect(driver: Driver) -> str:
    dialect = detect_dialect(driver.name)
    # Redshift accepts PostgreSQL's drivers.
    is_redshift = (
        dialect == "postgres" and "Redshift" in driver.fetch("SELECT version()").rows[0][0]
    )
    return "redshift" if is_redshift else dialect


def _build_frame(result_set: ResultSet, schema: ResultSchema, dialect: str) -> pl.DataFrame:
    columns = []
    for index, name in enumerate(schema.columns):
        values = [row[index] for row in result_set.rows]
        if index < len(schema.by):
            dtype = _parse_type_name(str(result_set.types[index]), dialect)
            columns.append(_build_key_column(name, values, dtype))
        elif name == "grouped_by":
            columns.append(pl.Series(name, values, pl.String))
        else:
            dtype = pl.Int64 if name in schema.integer_columns else pl.Float64
            columns.append(pl.Series(name, values, strict=False).cast(dtype))
    return pl.DataFrame(columns)


def _build_key_column(name: str, values: list[Any], dtype: type[pl.DataType] | None) -> pl.Series:
    """Cast to the driver's `dtype`, since a Python integer has no width and None has no type."""
    keys = pl.Series(name, values, strict=False)
    if keys.dtype == pl.Object:  # such as a UUID
        return pl.Series(name, [None if value is None else str(value) for value in values])
    return keys.cast(dtype) if dtype else keys


def _parse_type_name(type_name: str, dialect: str) -> type[pl.DataType] | None:
    type_name = get_dialect(dialect).type_aliases.get(type_name, type_name)
    try:
        data_type = exp.DataType.build(type_name, dialect=dialect)
    except SqlglotError:  # some drivers report a numeric code or a class
        return None
    if data_type.this == exp.DType.LOWCARDINALITY:
        [data_type] = data_type.expressions
    return _KEY_DTYPES.get(data_type.this)


@contextmanager
def _convert_errors(connection: Any) -> Iterator[None]:
    """Raise `Error` for any driver's exception, without the secrets of a URL."""
    converted = None
    try:
        yield
    except errors.Error:
        raise
    except Exception as error:
        cause = str(getattr(error, "orig", error)).strip().split("\n\n")[0]
        cause = redact_url(cause, connection) if isinstance(connection, str) else cause
        converted = errors.extract_error(error) or errors.Error(f"warehouse error: {cause:.600}")
        if not isinstance(connection, str):
            raise converted from error
    if converted:  # raised outside the handler, so that the driver's exception is not its context
        raise converted
