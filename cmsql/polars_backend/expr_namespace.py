"""The `.cm` namespace of expressions, and `from_counts`."""

from typing import Protocol, cast

import polars as pl

from cmsql.labels import LabelValues, parse_classes
from cmsql.measures import MEASURES
from cmsql.operations.evaluate import EvaluateOptions, parse_confidence, parse_measures
from cmsql.operations.options import Names
from cmsql.polars_backend.aggregates import aggregate_measures, measure_stored_cells
from cmsql.polars_backend.columns import Column, to_expression
from cmsql.thresholds import DEFAULT_THRESHOLD


class _MeasureMethod(Protocol):
    def __call__(
        self,
        score: Column,
        threshold: float | Column = DEFAULT_THRESHOLD,
        *,
        weight: Column | None = None,
        positive: LabelValues | None = None,
        negative: LabelValues | None = None,
        missing: LabelValues | None = None,
    ) -> pl.Expr: ...


def _define_method(name: str, example_output: str) -> _MeasureMethod:
    def aggregate_measure(
        self: ExprNamespace,
        score: Column,
        threshold: float | Column = DEFAULT_THRESHOLD,
        *,
        weight: Column | None = None,
        positive: LabelValues | None = None,
        negative: LabelValues | None = None,
        missing: LabelValues | None = None,
    ) -> pl.Expr:
        options = EvaluateOptions(
            classes=parse_classes(positive, negative, missing),
            is_weighted=weight is not None,
        )
        return aggregate_measures(self._label, score, threshold, weight, options, name)

    aggregate_measure.__name__, aggregate_measure.__qualname__ = name, f"ExprNamespace.{name}"
    aggregate_measure.__doc__ = f"""Aggregate the {name}. {MEASURES[name].description.question}

    Args:
        score: A numeric or boolean column. A row is flagged when score >= threshold.
        threshold: A number, or the column with each row's threshold.
        weight: A column to sum instead of counting rows.
        positive: The positive label or labels, unless labels are boolean, or 0 and 1.
        negative: The negative ones. Without `missing`, any other counts as missing.
        missing: The label or labels that mean that there is no outcome yet.

    Returns:
        An aggregate expression named {name}, which is null if its denominator is zero.

    Example:
        >>> round(claims.select(pl.col("is_fraud").cm.{name}("score", 0.8)).item(), 2)
        {example_output}
    """
    return cast(_MeasureMethod, aggregate_measure)


@pl.api.register_expr_namespace("cm")
class ExprNamespace:
    """`pl.col(label).cm`: aggregates of the label, for select, group_by, over and rolling."""

    def __init__(self, label: pl.Expr) -> None:
        self._label = label

    sensitivity = _define_method("sensitivity", "0.33")
    specificity = _define_method("specificity", "1.0")
    precision = _define_method("precision", "1.0")
    accuracy = _define_method("accuracy", "0.6")
    recall = _define_method("recall", "0.33")

    def measures(
        self,
        score: Column,
        threshold: float | Column = DEFAULT_THRESHOLD,
        *,
        weight: Column | None = None,
        positive: LabelValues | None = None,
        negative: LabelValues | None = None,
        missing: LabelValues | None = None,
        measures: Names | None = None,
        confidence: float | None = None,
    ) -> pl.Expr:
        """Aggregate the counts and several measures at one threshold.

        Args:
            score: A numeric or boolean column. A row is flagged when score >= threshold.
            threshold: A number, or the column with each row's threshold.
            weight: A column to sum in tp, fp, fn and tn, instead of counting rows.
            positive: The positive label or labels, unless labels are boolean, or 0 and 1.
            negative: The negative ones. Without `missing`, any other counts as missing.
            missing: The label or labels that mean that there is no outcome yet.
            measures: The names of the measures. The default is sensitivity, specificity,
                precision and accuracy.
            confidence: A level such as 0.95, to add Wilson intervals. Not with `weight`.

        Returns:
            A struct named measures, of n, missing_label, missing_score, tp, fp, fn, tn and the
            measures.

        Example:
            >>> counts = claims.select(pl.col("is_fraud").cm.measures("score")).unnest("measures")
            >>> counts.select("tp", "fp", "fn", "tn", "accuracy").row(0)
            (2, 1, 1, 1, 0.6)
        """
        options = EvaluateOptions(
            classes=parse_classes(positive, negative, missing),
            is_weighted=weight is not None,
            measures=parse_measures(measures),
            z_score=parse_confidence(confidence),
        )
        return aggregate_measures(self._label, score, threshold, weight, options)


def from_counts(
    *,
    tp: Column = "tp",
    fp: Column = "fp",
    fn: Column = "fn",
    tn: Column = "tn",
    measures: Names | None = None,
    confidence: float | None = None,
) -> pl.Expr:
    """Compute measures from stored counts.

    Args:
        tp: The column of true positives.
        fp: The column of false positives.
        fn: The column of false negatives.
        tn: The column of true negatives.
        measures: The names of the measures, other than flagged and flag_rate. The default is
            sensitivity, specificity, precision and accuracy.
        confidence: A level such as 0.95, to add Wilson intervals.

    Returns:
        A polars expression for a struct named measures.

    Example:
        >>> counts = pl.DataFrame({"tp": 3, "fp": 1, "fn": 2, "tn": 4})
        >>> counts.select(cmsql.from_counts(measures=["recall", "precision"])).item()
        {'recall': 0.6, 'precision': 0.75}
    """
    options = EvaluateOptions(
        measures=parse_measures(measures), z_score=parse_confidence(confidence)
    )
    columns = {"tp": tp, "fp": fp, "fn": fn, "tn": tn}
    cells = {cell: to_expression(column) for cell, column in columns.items()}
    return measure_stored_cells(cells, options).alias("measures")
