"""Users' column arguments as expressions, and the rules for numeric columns."""

import polars as pl

from cmsql import errors
from cmsql.arguments import create_type_error

Column = str | pl.Expr
type Expressions = dict[str, pl.Expr]


def to_expression(column: Column) -> pl.Expr:
    """Treat a name literally, although polars would read `*` and `^g$` as patterns."""
    if isinstance(column, pl.Expr):
        return column
    if not isinstance(column, str):
        raise create_type_error(column, "a column", "a name or an expression")
    is_pattern = column == "*" or (column.startswith("^") and column.endswith("$"))
    return pl.col(f"^{pl.escape_regex(column)}$" if is_pattern else column)


def get_output_name(column: Column) -> str:
    return column if isinstance(column, str) else to_expression(column).meta.output_name()


def pack_struct(fields: Expressions) -> pl.Expr:
    return pl.struct(value.alias(name) for name, value in fields.items())


def is_numeric(dtype: pl.DataType) -> bool:
    return dtype.is_numeric() or dtype in (pl.Boolean, pl.Null)


def cast_number(value: pl.Expr, dtype: pl.DataType, role: str) -> pl.Expr:
    """Cast `value` to Float64, unless it is Float32. `role` names it in an error."""
    if not is_numeric(dtype):
        raise errors.Error(errors.NON_NUMERIC_COLUMN.format(role, dtype))
    return value if dtype == pl.Float32 else value.cast(pl.Float64)


def cast_threshold(threshold: pl.Expr, score_dtype: pl.DataType) -> pl.Expr:
    """Cast the threshold to float32 when the score is float32."""
    return threshold.cast(pl.Float32 if score_dtype == pl.Float32 else pl.Float64)


def is_present(number: pl.Expr) -> pl.Expr:
    """Whether `number` is neither null nor NaN."""
    return number.is_not_nan().fill_null(False)
