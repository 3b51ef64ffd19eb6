"""pandas, polars and Arrow frames as views. Only the columns in use are read, through Arrow."""

from typing import Any
from weakref import WeakSet

import polars as pl

from cmsql import errors
from cmsql.arguments import create_type_error
from cmsql.readers import columns
from cmsql.readers.duckdb_sql import ResolvedSource, Session, quote_identifier, quote_string
from cmsql.request import Request, Select
from cmsql.segments import ColumnKey

_SOURCE_TYPES = "a table name, a path, cmsql.query(...), or a pandas, polars or Arrow frame"

_exhausted_readers: WeakSet[Any] = WeakSet()


class _ArrowStream:
    """Hides the type of a frame, which DuckDB would otherwise convert and filter with pyarrow."""

    def __init__(self, frame: Any) -> None:
        self.__arrow_c_stream__ = frame.__arrow_c_stream__


def read_frame(session: Session, request: Request, frame: Any) -> ResolvedSource:
    libraries = {cls.__module__.partition(".")[0] for cls in type(frame).__mro__}
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return _register_polars_frame(
            session, request, _collect_polars_frame(request, frame.lazy())
        )
    if "pandas" in libraries and hasattr(frame, "columns"):
        return _register_polars_frame(session, request, _convert_pandas_frame(request, frame))
    if hasattr(frame, "__arrow_c_stream__"):
        frame = _ArrowStream(_read_arrow_stream(request, frame))
    elif not ("pyarrow" in libraries and hasattr(frame, "to_batches")):  # a dataset is streamed
        raise create_type_error(frame, "source", _SOURCE_TYPES)
    return ResolvedSource(request, Select(f"SELECT * FROM {session.register_frame(frame)}"))


def _list_used_indexes(request: Request, names: list[str]) -> list[int]:
    columns.reject_duplicate_columns(request, names)
    indexes = {columns.locate_column(name, names) for name in request.source_columns}
    in_condition = (
        i for i, name in enumerate(names) if columns.is_in_condition(name, request.where)
    )
    return sorted({*indexes, *in_condition})


def _collect_polars_frame(request: Request, frame: pl.LazyFrame) -> pl.DataFrame:
    try:
        indexes = _list_used_indexes(request, frame.collect_schema().names())
        return frame.select(pl.nth(indexes)).collect()
    except pl.exceptions.PolarsError as error:
        raise errors.Error(f"polars: {str(error).splitlines()[0]}") from error


def _read_arrow_stream(request: Request, frame: Any) -> Any:
    import pyarrow as pa  # only on use, since it is slow to import

    if isinstance(frame, pa.RecordBatchReader):
        if frame in _exhausted_readers:
            raise errors.Error("the source is a reader, which can be read once. Pass a table.")
        _exhausted_readers.add(frame)
    try:
        reader = pa.RecordBatchReader.from_stream(frame)
    except pa.ArrowInvalid:  # such as a single column
        raise create_type_error(frame, "source", _SOURCE_TYPES) from None
    indexes = _list_used_indexes(request, reader.schema.names)
    schema = pa.schema(reader.schema.field(index) for index in indexes)
    return pa.Table.from_batches((batch.select(indexes) for batch in reader), schema)


def _convert_pandas_frame(request: Request, frame: Any) -> pl.DataFrame:
    names = [str(name) for name in frame.columns]
    return pl.DataFrame(
        _convert_pandas_column(frame.iloc[:, index]).alias(names[index])
        for index in _list_used_indexes(request, names)
    )


def _convert_pandas_column(column: Any) -> pl.Series:
    """Type a column from all its values. Those with no plain Arrow type are read as they print."""
    import pyarrow as pa

    if column.dtype == "category":
        categories = _convert_pandas_column(column.cat.categories.to_series())
        if categories.dtype == pl.String:
            categories = categories.cast(pl.Enum(categories.unique(maintain_order=True)))
        return categories.gather(
            pl.Series(pa.array(column.cat.codes.to_numpy(), mask=column.isna().to_numpy()))
        )
    try:
        array = pa.array(column, from_pandas=True)
    except pa.ArrowException, OverflowError:  # such as a mixture of text and numbers
        array = None
    if array is None or isinstance(array.type, pa.BaseExtensionType):  # such as an interval
        array = pa.array(column.astype("string"), from_pandas=True)
    return pl.Series(array)


def _register_polars_frame(
    session: Session, request: Request, data: pl.DataFrame
) -> ResolvedSource:
    key_dtypes, enum_casts = {}, {}
    for key in request.options.keys:
        if not isinstance(key, ColumnKey):
            continue
        name = data.columns[columns.locate_column(key.column, data.columns)]
        dtype = key_dtypes[key.name] = data.schema[name]
        if isinstance(dtype, pl.Enum) and len(dtype.categories):  # to sort in the declared order
            column, members = quote_identifier(name), ", ".join(map(quote_string, dtype.categories))
            enum_casts[name] = f"CAST({column} AS ENUM({members})) AS {column}"
    # DuckDB cannot read these two types as polars exports them.
    data = data.cast({pl.Null: pl.Boolean, pl.Float16: pl.Float64})
    view = session.register_frame(_ArrowStream(data))
    replace_clause = f"REPLACE ({', '.join(enum_casts.values())})" if enum_casts else ""
    source = Select(f"SELECT * {replace_clause} FROM {view}")
    return ResolvedSource(request, source, key_dtypes=key_dtypes)
