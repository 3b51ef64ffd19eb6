"""Counts and measures at one threshold, as aggregate expressions for any grouping."""

from collections.abc import Callable
from typing import SupportsFloat

import polars as pl

from cmsql import errors
from cmsql.arguments import require_type
from cmsql.counts import CELLS
from cmsql.measures import MEASURES, compute_measures
from cmsql.operations.evaluate import EvaluateOptions
from cmsql.polars_backend.classify import LabelClasses, classify_labels
from cmsql.polars_backend.columns import (
    Column,
    Expressions,
    cast_number,
    cast_threshold,
    is_present,
    pack_struct,
    to_expression,
)
from cmsql.polars_backend.report import cast_counts, compute_value_columns
from cmsql.polars_backend.validate import (
    assert_no_error,
    find_group_weight_error,
    find_threshold_error,
)
from cmsql.thresholds import validate_thresholds


def aggregate_measures(
    label: pl.Expr,
    score: Column,
    threshold: float | Column,
    weight: Column | None,
    options: EvaluateOptions,
    single_measure: str | None = None,
) -> pl.Expr:
    """Return `single_measure`, or by default a struct of the result columns from `n` on."""
    columns = {"score": score} | ({} if weight is None else {"weight": weight})
    if isinstance(threshold, Column):
        columns["threshold"] = threshold
    else:
        require_type(threshold, SupportsFloat, "threshold", "a number or a column")
        [threshold] = validate_thresholds(threshold)

    def build_expression(inputs: list[tuple[pl.Expr, pl.DataType]]) -> pl.Expr:
        (label, label_dtype), (_, score_dtype) = inputs[:2]
        numbers = {
            role: cast_number(value, dtype, role)
            for role, (value, dtype) in zip(columns, inputs[1:], strict=True)
        }
        classes = classify_labels(label, label_dtype, options.classes)
        row_threshold = numbers["threshold"] if "threshold" in numbers else pl.lit(threshold)
        counts = _count_cells(classes, numbers, cast_threshold(row_threshold, score_dtype), options)
        messages = _list_errors(classes, numbers)
        if not all(each.meta.is_column() for each in expressions):
            messages.insert(0, _find_length_error(label, numbers))
        if single_measure is None:
            return _compute_if_valid(counts, messages, lambda valid: _pack_values(valid, options))
        measure = MEASURES[single_measure]
        cells = {cell: counts[cell] for cell in measure.list_required_cells()}
        return _compute_if_valid(
            cells, messages, lambda valid: measure.compute_value(cast_counts(valid))
        )

    expressions = _broadcast_scalars([label, *map(to_expression, columns.values())])
    return pl.pipe_with_dtype(expressions, build_expression).alias(single_measure or "measures")


def measure_stored_cells(cells: Expressions, options: EvaluateOptions) -> pl.Expr:
    """Return a struct of the measures of `cells`, which come from the user and are validated."""
    messages = [
        pl.format(errors.INVALID_COUNT, pl.when((cell < 0) | ~cell.is_finite()).then(cell))
        for cell in (cell.cast(pl.Float64) for cell in cells.values())
    ]

    def pack_measures(valid: Expressions) -> pl.Expr:
        return pack_struct(compute_measures(options.measures, cast_counts(valid), options.z_score))

    return _compute_if_valid(cells, messages, pack_measures)


def _broadcast_scalars(inputs: list[pl.Expr]) -> list[pl.Expr]:
    """Give each scalar a value for every row, so that it is counted as often as the columns."""
    row_count = next((each.len() for each in inputs if not _is_scalar(each)), pl.len())
    return [pl.repeat(each, row_count) if _is_scalar(each) else each for each in inputs]


def _is_scalar(expression: pl.Expr) -> bool:
    try:
        return expression.meta.is_scalar()
    except pl.exceptions.ColumnNotFoundError:  # a Python function of a column needs its type
        return False


def _count_cells(
    classes: LabelClasses, numbers: Expressions, threshold: pl.Expr, options: EvaluateOptions
) -> Expressions:
    """Use as few aggregates as possible, since an eager group_by makes a pass for each."""
    score = numbers["score"]
    is_scored = score.is_not_nan()
    is_flagged = is_scored & (score >= threshold)  # polars sorts NaN above every number
    is_unflagged = score < threshold
    conditions = {
        "tp": is_flagged & classes.is_positive,
        "fp": is_flagged & classes.is_negative,
        "fn": is_unflagged & classes.is_positive,
        "tn": is_unflagged & classes.is_negative,
    }
    counts = {"row_count": score.len(), "scored": is_scored.sum()}
    if options.is_weighted:
        counts |= {cell: _mask_weight(numbers, each).sum() for cell, each in conditions.items()}
        counts["n"] = (is_scored & classes.is_labelled).sum()
    else:
        counts |= {cell: condition.sum() for cell, condition in conditions.items()}
    return counts | ({"flagged": is_flagged.sum()} if options.has_workload else {})


def _pack_values(counts: Expressions, options: EvaluateOptions) -> pl.Expr:
    labelled = counts["n"] if "n" in counts else pl.sum_horizontal(counts[cell] for cell in CELLS)
    row_counts = {
        "n": labelled,
        "missing_label": counts["scored"] - labelled,
        "missing_score": counts["row_count"] - counts["scored"],
    }
    return pack_struct(compute_value_columns(counts | row_counts, options))


def _list_errors(classes: LabelClasses, numbers: Expressions) -> list[pl.Expr]:
    is_scored = numbers["score"].is_not_nan()
    messages = [classes.find_error(classes.summaries)]
    if "threshold" in numbers:
        messages.append(find_threshold_error((is_scored & ~is_present(numbers["threshold"])).any()))
    if "weight" in numbers:
        is_counted = is_scored & classes.is_labelled
        messages.append(find_group_weight_error(_mask_weight(numbers, is_counted)))
    return messages


def _find_length_error(label: pl.Expr, numbers: Expressions) -> pl.Expr:
    """polars would broadcast a column of one row in some of the counts only."""
    differs = pl.any_horizontal(number.len() != label.len() for number in numbers.values())
    return pl.when(differs).then(pl.lit("the label and the other columns have different lengths."))


def _mask_weight(numbers: Expressions, condition: pl.Expr) -> pl.Expr:
    return pl.when(condition).then(numbers["weight"].cast(pl.Float64)).otherwise(0.0)


def _compute_if_valid(
    counts: Expressions, messages: list[pl.Expr], compute: Callable[[Expressions], pl.Expr]
) -> pl.Expr:
    """Return `compute(counts)`, or raise the first of `messages` that is not null.

    The counts pass through a list of one struct, so each is computed once however often it is used.
    """
    get_field = pl.element().struct.field
    value = compute({name: get_field(name) for name in counts})
    checked_value = pl.when(assert_no_error(get_field("error"))).then(value)
    summary = pack_struct(counts | {"error": pl.coalesce(messages)})
    return pl.concat_list(summary).list.eval(checked_value).list.first()
