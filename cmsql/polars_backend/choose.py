"""The best row of each segment."""

import polars as pl

from cmsql import errors
from cmsql.arguments import parse_names, require_type
from cmsql.operations.choose import TIE_TOLERANCE
from cmsql.operations.options import Names
from cmsql.polars_backend.columns import Column, cast_number, to_expression
from cmsql.polars_backend.validate import validate


def choose_best_rows(
    result: pl.LazyFrame, by: Names, maximize: Column, subject_to: Column | None
) -> pl.LazyFrame:
    columns = result.collect_schema().names()
    keys = list(parse_names(by, "by"))
    if "grouped_by" in columns and "grouped_by" not in keys:
        keys.append("grouped_by")
    errors.require_columns([*keys, "threshold"], columns)
    if "objective" in map(str.lower, columns):
        raise errors.Error(errors.OBJECTIVE_EXISTS)

    value, dtype = _parse_expression(result, maximize, "maximize")
    value = cast_number(value, dtype, "objective").cast(pl.Float64)
    is_feasible = value.is_finite()
    if subject_to is not None:
        condition, dtype = _parse_expression(result, subject_to, "subject_to")
        if dtype != pl.Boolean:
            raise errors.Error(errors.NON_BOOLEAN_CONDITION.format("subject_to", dtype))
        is_feasible &= condition

    objective = pl.col("objective")
    segment = list(map(to_expression, keys)) or [pl.lit(0).alias("cm:segment")]
    values = [to_expression(name) for name in (*columns, "objective") if name not in keys]
    lowest_tie = (objective.max() - objective.max().abs() * TIE_TOLERANCE).over(segment)
    best_rows = (
        result.with_columns(objective=pl.when(is_feasible).then(value))
        .with_columns(lowest_tie.alias("cm:lowest_tie"))
        .filter(pl.col("cm:lowest_tie").is_null() | (objective >= pl.col("cm:lowest_tie")))
        .group_by(segment, maintain_order=True)
        .agg(column.sort_by("threshold").last() for column in values)
        .join(_find_repeated_threshold(result, segment), how="cross", maintain_order="left")
    )
    return (
        validate(best_rows, [pl.col("cm:error")])
        .with_columns(pl.when(objective.is_not_null()).then(column) for column in values)
        .select(*map(to_expression, columns), objective)
    )


def _find_repeated_threshold(result: pl.LazyFrame, segment: list[pl.Expr]) -> pl.LazyFrame:
    """Return one row, whose column cm:error has an error message or null."""
    is_repeated = (pl.col("threshold").n_unique() < pl.len()).alias("cm:is_repeated")
    message = pl.when(pl.col("cm:is_repeated").any()).then(pl.lit(errors.REPEATED_THRESHOLD))
    return result.group_by(segment).agg(is_repeated).select(message.alias("cm:error"))


def _parse_expression(
    result: pl.LazyFrame, argument: Column, name: str
) -> tuple[pl.Expr, pl.DataType]:
    """Return the argument `name` and its type. A string is a column's name, or else SQL."""
    require_type(argument, Column, name, "a column, an expression or a SQL string")
    schema = result.collect_schema()
    try:
        if isinstance(argument, str) and argument not in schema:
            from cmsql.sql import expressions  # only on use, since it imports sqlglot

            expressions.list_referenced_columns(argument, name)
            if name == "subject_to":
                other_columns = [column for column in schema if not schema[column].is_numeric()]
                expressions.require_condition(argument, other_columns)
            integer_columns = [column for column in schema if schema[column].is_integer()]
            sql = expressions.translate_expression(argument, schema, "duckdb", integer_columns)
            argument = pl.sql_expr(sql)
        expression = to_expression(argument)
        [dtype] = result.select(expression.alias("value")).collect_schema().dtypes()
        is_elementwise = expression.meta.is_row_separable(schema=schema)
    except pl.exceptions.PolarsError as error:
        raise errors.Error(f"in {name}, {str(error).splitlines()[0]}") from None
    if not is_elementwise:
        raise errors.Error(errors.AGGREGATE_EXPRESSION.format(name))
    return expression, dtype
