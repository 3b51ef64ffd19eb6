"""Selects the columns in use, under internal names."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from cmsql import errors
from cmsql.arguments import reject_number_condition, require_type
from cmsql.operations.options import Options
from cmsql.polars_backend.classify import LabelClasses, classify_labels
from cmsql.polars_backend.columns import Column, cast_number, to_expression


@dataclass(frozen=True)
class Projection:
    rows: pl.LazyFrame  # the keys, label and score, and if requested weight and threshold
    keys: list[str]
    classes: LabelClasses
    score_dtype: pl.DataType


def filter_rows(frame: pl.LazyFrame, where: str | pl.Expr | None) -> pl.LazyFrame:
    require_type(where, str | pl.Expr | None, "where", "a SQL string or an expression")
    if where is None:
        return frame
    try:
        rows = frame.filter(where) if isinstance(where, pl.Expr) else _filter_by_sql(frame, where)
        rows.collect_schema()
    except pl.exceptions.PolarsError as error:
        raise errors.Error(f"in where, {str(error).splitlines()[0]}") from None
    return rows


def _filter_by_sql(frame: pl.LazyFrame, where: str) -> pl.LazyFrame:
    """Compare zoned times in UTC, as a query does."""
    reject_number_condition(where)
    zones = {
        name: dtype.time_zone
        for name, dtype in frame.collect_schema().items()
        if isinstance(dtype, pl.Datetime) and dtype.time_zone
    }
    return (
        frame.with_columns(to_expression(name).dt.convert_time_zone("UTC") for name in zones)
        .sql(f"SELECT * FROM self WHERE (\n{where or 'TRUE'}\n)")
        .with_columns(to_expression(name).dt.convert_time_zone(zones[name]) for name in zones)
    )


def project(
    frame: pl.LazyFrame,
    options: Options,
    by: Sequence[Column],
    label: Column,
    score: Column,
    **optional_numbers: Column | None,
) -> Projection:
    keys = {f"key_{index}": key for index, key in enumerate(by, 1)}
    numbers = {role: column for role, column in optional_numbers.items() if column is not None}
    columns = {**keys, "label": label, "score": score, **numbers}
    for role, column in columns.items():
        require_type(column, Column, role, "a name or an expression")
    names = [column for column in columns.values() if isinstance(column, str)]
    errors.require_columns(names, frame.collect_schema().names())
    # Unlike select, with_columns gives a scalar a value for each row even if all are scalars.
    values = {f"cm:{role}": to_expression(column) for role, column in columns.items()}
    rows = frame.with_columns(**values).select(**{role: f"cm:{role}" for role in columns})
    dtypes = rows.collect_schema()
    rows = rows.with_columns(
        cast_number(pl.col("score"), dtypes["score"], "score"),
        *(cast_number(pl.col(role), dtypes[role], role).cast(pl.Float64) for role in numbers),
    )
    if dtypes["score"] == pl.Boolean and options.rejects_boolean_score:
        raise errors.Error(errors.PREDICTED_CLASSES)
    classes = classify_labels(pl.col("label"), dtypes["label"], options.classes)
    return Projection(rows, list(keys), classes, dtypes["score"])
