"""Collects each segment's rows into lists, for the exact sweep and AUC to sort."""

import polars as pl

from cmsql.operations.options import Options
from cmsql.polars_backend.columns import is_present
from cmsql.polars_backend.grouping_sets import assign_segment_ids, expand_grouping_sets
from cmsql.polars_backend.project import Projection
from cmsql.polars_backend.validate import find_group_weight_error, validate

NEGATIVE, POSITIVE, UNLABELLED, UNSCORED = range(4)  # the values of row_class, as in SQL
ROW_CLASS, SCORE, WEIGHT = pl.col("row_class"), pl.col("score"), pl.col("weight")


def collect_segments(projection: Projection, options: Options, **lists: pl.Expr) -> pl.LazyFrame:
    """Return one validated row per segment, in order, with its row counts and `lists`."""
    classes = projection.classes
    row_class = (
        pl.when(~is_present(SCORE))
        .then(pl.lit(UNSCORED, pl.UInt8))
        .when(classes.is_labelled)
        .then(classes.is_positive.cast(pl.UInt8))
        .otherwise(UNLABELLED)
    )
    rows = projection.rows.with_columns(SCORE.cast(pl.Float64), row_class=row_class)
    rows, segment_columns = expand_grouping_sets(rows, projection.keys, options)
    conditions = {
        "n": ROW_CLASS < UNLABELLED,
        "missing_label": ROW_CLASS.eq(UNLABELLED),
        "missing_score": ROW_CLASS.eq(UNSCORED),
        "total_positives": ROW_CLASS.eq(POSITIVE),
    }
    summaries = {name: condition.sum().cast(pl.Int64) for name, condition in conditions.items()}
    summaries |= classes.summaries
    messages = [classes.find_input_error(classes.merge_summaries())]
    if options.is_weighted:
        summaries["weight_error"] = find_group_weight_error(WEIGHT.filter(ROW_CLASS < UNLABELLED))
        messages.append(pl.col("weight_error"))
    segments = rows.group_by(segment_columns).agg(**summaries, **lists)
    return assign_segment_ids(validate(segments, messages), projection.keys, options)
