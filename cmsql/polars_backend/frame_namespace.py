"""The `.cm` namespace of DataFrames and LazyFrames."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import polars as pl

from cmsql import errors
from cmsql.labels import LabelValues, parse_classes
from cmsql.operations.auc import AucOptions
from cmsql.operations.evaluate import (
    EvaluateOptions,
    Thresholds,
    parse_confidence,
    parse_measures,
    parse_thresholds,
)
from cmsql.operations.options import Names, list_keys, parse_keys
from cmsql.output.plot_kinds import PlotKind
from cmsql.polars_backend.choose import choose_best_rows
from cmsql.polars_backend.columns import Column, get_output_name
from cmsql.polars_backend.pipelines import build_evaluate_plan
from cmsql.polars_backend.project import filter_rows, project
from cmsql.polars_backend.rank import rank_in_arrays
from cmsql.polars_backend.report import report
from cmsql.segments import Totals

if TYPE_CHECKING:
    from cmsql.plots.charts import Chart


@pl.api.register_dataframe_namespace("cm")
@pl.api.register_lazyframe_namespace("cm")
class FrameNamespace[Frame: (pl.DataFrame, pl.LazyFrame)]:
    """`frame.cm`. A LazyFrame gives a LazyFrame. A column is a name or an expression."""

    def __init__(self, frame: Frame) -> None:
        self._frame: Frame = frame

    def evaluate(
        self,
        label: Column,
        score: Column,
        *,
        by: Column | Sequence[Column] | None = None,
        thresholds: Thresholds | None = None,
        threshold_column: Column | None = None,
        weight: Column | None = None,
        positive: LabelValues | None = None,
        negative: LabelValues | None = None,
        missing: LabelValues | None = None,
        totals: Totals | None = None,
        measures: Names | None = None,
        confidence: float | None = None,
        where: str | pl.Expr | None = None,
    ) -> Frame:
        """Compute the confusion counts and measures of every segment at every threshold.

        Args:
            label: The column of true classes: boolean, or 0 and 1, unless `positive` is given.
            score: A numeric or boolean column. A row is flagged when score >= threshold.
            by: The column or columns that identify a segment.
            thresholds: A number, a list, or "all" for every distinct score. The default is 0.5.
            threshold_column: The column with each row's threshold, instead of `thresholds`.
            weight: A column to sum in tp, fp, fn and tn, instead of counting rows.
            positive: The label or labels of the positive class.
            negative: Those of the negative class. Without `missing`, any other counts as missing.
            missing: The label or labels that mean that there is no outcome yet.
            totals: "rollup", "cube" or "margins", to add subtotals and the grand total.
            measures: The names of the measures. The default is sensitivity, specificity,
                precision and accuracy.
            confidence: A level such as 0.95, to add Wilson intervals. Not with `weight`.
            where: A condition on the rows, as an expression or in polars' SQL.

        Returns:
            The `by` columns, grouped_by if there are totals, threshold, n, missing_label,
            missing_score, tp, fp, fn, tn and the measures. A measure is null where its
            denominator is zero.

        Example:
            >>> result = claims.cm.evaluate("is_fraud", "score", thresholds=[0.3, 0.8])
            >>> result.select("threshold", "tp", "fp", "precision").rows()
            [(0.3, 3, 1, 0.75), (0.8, 1, 0, 1.0)]
        """
        keys = list_keys(by, Column)
        options = EvaluateOptions(
            keys=parse_keys([get_output_name(key) for key in keys]),
            totals=totals,
            classes=parse_classes(positive, negative, missing),
            is_weighted=weight is not None,
            thresholds=parse_thresholds(thresholds, threshold_column),
            has_default_threshold=thresholds is None and threshold_column is None,
            measures=parse_measures(measures),
            z_score=parse_confidence(confidence),
        )
        projection = project(
            filter_rows(self._frame.lazy(), where),
            options,
            keys,
            label,
            score,
            weight=weight,
            threshold=threshold_column,
        )
        return self._collect_if_eager(build_evaluate_plan(projection, options))

    def auc(
        self,
        label: Column,
        score: Column,
        *,
        by: Column | Sequence[Column] | None = None,
        weight: Column | None = None,
        positive: LabelValues | None = None,
        negative: LabelValues | None = None,
        missing: LabelValues | None = None,
        totals: Totals | None = None,
        where: str | pl.Expr | None = None,
    ) -> Frame:
        """Compute the exact ROC AUC and average precision of every segment.

        Args:
            label: The column of true classes: boolean, or 0 and 1, unless `positive` is given.
            score: A numeric or boolean column, higher for rows more likely to be positive.
            by: The column or columns that identify a segment.
            weight: The column with each row's weight.
            positive: The label or labels of the positive class.
            negative: Those of the negative class. Without `missing`, any other counts as missing.
            missing: The label or labels that mean that there is no outcome yet.
            totals: "rollup", "cube" or "margins", to add subtotals and the grand total.
            where: A condition on the rows, as an expression or in polars' SQL.

        Returns:
            The `by` columns, grouped_by if there are totals, n, missing_label, missing_score,
            roc_auc and average_precision.

        Example:
            >>> claims.cm.auc("is_fraud", "score", by="region").select("region", "roc_auc").rows()
            [('east', 0.5), ('west', 1.0)]
        """
        keys = list_keys(by, Column)
        options = AucOptions(
            keys=parse_keys([get_output_name(key) for key in keys]),
            totals=totals,
            classes=parse_classes(positive, negative, missing),
            is_weighted=weight is not None,
        )
        rows = filter_rows(self._frame.lazy(), where)
        projection = project(rows, options, keys, label, score, weight=weight)
        segments = rank_in_arrays(projection, options)
        return self._collect_if_eager(report(segments, projection.keys, options.schema))

    def choose(self, *, by: Names, maximize: Column, subject_to: Column | None = None) -> Frame:
        """Select the best row of each segment of a result. The highest threshold wins a tie.

        Args:
            by: The names of the columns that identify a segment, or [] for none.
            maximize: The column, expression or SQL string to maximize.
            subject_to: A boolean column, expression or SQL string, which the row must meet.

        Returns:
            One row per segment, with the value of `maximize` as objective. If no row of a segment
            qualifies, every column but its keys is null.

        Example:
            >>> sweep = claims.cm.evaluate("is_fraud", "score", by="region", thresholds="all")
            >>> floor = pl.col("sensitivity") >= 0.85
            >>> best = sweep.cm.choose(by="region", maximize="precision", subject_to=floor)
            >>> best.select("region", "threshold").rows()
            [('east', 0.4), ('west', 0.7)]
        """
        best_rows = choose_best_rows(self._frame.lazy(), by, maximize, subject_to)
        return self._collect_if_eager(best_rows)

    # Quoted, since inspect.signature would look up a name that only type checkers import.
    def plot(self, kind: PlotKind = "measures", measure: str | None = None) -> "Chart":  # noqa: UP037
        """Draw a result. It needs the extra `plot`.

        Args:
            kind: "measures", "roc", "pr", "confusion" or "segments".
            measure: The one measure to show, for the kinds "measures" and "segments".

        Returns:
            An Altair chart, which `cmsql.plots.save` writes to a file.

        Example:
            >>> claims.cm.evaluate("is_fraud", "score", thresholds="all").cm.plot("roc").title.text
            'ROC curve'
        """
        from cmsql import plots

        return plots.plot(self._frame.lazy().collect(), kind, measure)

    def _collect_if_eager(self, plan: pl.LazyFrame) -> Frame:
        if isinstance(self._frame, pl.LazyFrame):
            return plan
        try:
            return plan.collect()
        except pl.exceptions.PolarsError as error:
            raise errors.extract_error(error) or error from None
