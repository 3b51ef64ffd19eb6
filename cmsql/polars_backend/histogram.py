"""Groups the rows by keys, label and bucket, so that every check runs on groups, not on rows."""

import polars as pl

from cmsql.operations.evaluate import EvaluateOptions
from cmsql.polars_backend.bucketize import MISSING_THRESHOLD_BUCKET, Bucketing
from cmsql.polars_backend.project import Projection
from cmsql.polars_backend.validate import find_threshold_error, find_weight_error


def build_histogram(
    projection: Projection, bucketing: Bucketing, options: EvaluateOptions
) -> pl.LazyFrame:
    weight, threshold = pl.col("weight"), pl.col("threshold")
    summaries = {"row_count": pl.len().cast(pl.Int64)}
    if options.is_weighted:
        summaries |= {
            "weight_sum": weight.sum(),
            "min_weight": weight.min(),
            "null_weight_count": weight.null_count(),
        }
    if options.thresholds == "per_row":
        summaries |= {"min_threshold": threshold.min(), "max_threshold": threshold.max()}
    groups = projection.rows.group_by(*projection.keys, "label", bucket=bucketing.group_key)
    return groups.agg(**summaries).with_columns(bucket=bucketing.bucket.cast(pl.Int32))


def list_histogram_errors(projection: Projection, options: EvaluateOptions) -> list[pl.Expr]:
    messages = [
        find_threshold_error(pl.col("bucket") == MISSING_THRESHOLD_BUCKET),
        projection.classes.find_input_error(projection.classes.summaries),
    ]
    if options.is_weighted:
        is_counted = pl.col("bucket").is_not_null() & projection.classes.is_labelled
        summaries = map(pl.col, ("weight_sum", "min_weight", "null_weight_count"))
        messages.append(pl.when(is_counted).then(find_weight_error(*summaries)))
    return messages
