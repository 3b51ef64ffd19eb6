"""Results as CSV or JSON, one batch at a time."""

import json
from collections.abc import Iterator

import polars as pl

from cmsql.output.escaping import escape_formula

BATCH_ROW_COUNT = 100_000


def stream_csv(result: pl.LazyFrame) -> Iterator[str]:
    schema = result.collect_schema()
    header = pl.DataFrame([schema.names()], orient="row").select(escape_formula(pl.all()))
    yield header.write_csv(include_header=False)
    columns = (_encode_csv(pl.nth(index), dtype) for index, dtype in enumerate(schema.dtypes()))
    for batch in result.select(columns).collect_batches(chunk_size=BATCH_ROW_COUNT):
        yield batch.write_csv(include_header=False)


def stream_json(result: pl.LazyFrame) -> Iterator[str]:
    """Yield an array with one object per line."""
    members = [
        pl.lit(json.dumps(name) + ":") + _encode_json(pl.nth(index), dtype)
        for index, (name, dtype) in enumerate(result.collect_schema().items())
    ]
    objects = result.select(pl.lit("{") + pl.concat_str(members, separator=",") + pl.lit("}"))
    prefix = "[\n"
    for batch in objects.collect_batches(chunk_size=BATCH_ROW_COUNT):
        if batch.height:
            yield prefix + ",\n".join(batch.to_series())
            prefix = ",\n"
    yield "[]\n" if prefix == "[\n" else "\n]\n"


TEXT_FORMATS = {"csv": stream_csv, "json": stream_json}


def _encode_csv(column: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if dtype.is_nested():
        return _encode_json(column, dtype)
    if dtype == pl.Duration:
        return column.dt.to_string("iso")
    if dtype == pl.Binary:
        return column.bin.encode("hex")
    is_text = dtype in (pl.String, pl.Categorical, pl.Enum)
    return escape_formula(column.cast(pl.String)) if is_text else column


def _encode_json(column: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    value = column.bin.encode("hex") if dtype == pl.Binary else column
    encoded = pl.struct(value.alias("v")).struct.json_encode()
    text = encoded.str.strip_prefix('{"v":').str.strip_suffix("}")
    if not dtype.is_float():
        return text
    return (
        pl.when(column.is_nan())
        .then(pl.lit('"NaN"'))
        .when(column.is_infinite())
        .then(pl.when(column > 0).then(pl.lit('"Infinity"')).otherwise(pl.lit('"-Infinity"')))
        .otherwise(text)
    )
