"""Errors in the data. Each `find_` function gives an error message, or null if there is none."""

from collections.abc import Sequence

import polars as pl

from cmsql import errors


def validate(frame: pl.LazyFrame, messages: Sequence[pl.Expr]) -> pl.LazyFrame:
    """Raise the first message that is not null. Unlike a column, a filter cannot be pruned."""
    return frame.filter(assert_no_error(pl.coalesce(messages)))


def assert_no_error(message: pl.Expr) -> pl.Expr:
    """Give true if `message` is null. A failing cast is the only native way to raise it."""
    delimited = pl.lit(errors.MESSAGE_PREFIX) + message + pl.lit(errors.MESSAGE_SUFFIX)
    return delimited.cast(pl.Int64).fill_null(0) == 0


def find_weight_error(total: pl.Expr, minimum: pl.Expr, null_count: pl.Expr) -> pl.Expr:
    invalid_weight = (
        pl.when(null_count > 0)
        .then(pl.lit("NULL"))
        .when(minimum < 0)
        .then(minimum.cast(pl.String))
        .when(~total.is_finite())
        .then(total.cast(pl.String))
    )
    return pl.format(errors.INVALID_WEIGHT, invalid_weight)


def find_group_weight_error(weight: pl.Expr) -> pl.Expr:
    return find_weight_error(weight.sum(), weight.min(), weight.null_count())


def find_threshold_error(is_missing: pl.Expr) -> pl.Expr:
    return pl.when(is_missing).then(pl.lit(errors.MISSING_ROW_THRESHOLD))
