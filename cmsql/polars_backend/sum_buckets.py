"""Sums the groups of the histogram for each segment, and for each of its buckets."""

from typing import NamedTuple

import polars as pl

from cmsql import errors
from cmsql.counts import ROW_COUNTS
from cmsql.operations.evaluate import EvaluateOptions
from cmsql.polars_backend.grouping_sets import assign_segment_ids
from cmsql.polars_backend.validate import validate
from cmsql.thresholds import MAX_RESULT_ROWS

BUCKET_SUMS = pl.col("positives", "negatives", "scored")


class BucketSums(NamedTuple):
    segments: pl.LazyFrame  # the keys, segment_id, the row counts and total_positives
    buckets: pl.LazyFrame  # sort_position and BUCKET_SUMS, for the buckets that have rows


def sum_buckets_and_segments(
    groups: pl.LazyFrame, keys: list[str], segment_columns: list[str], options: EvaluateOptions
) -> BucketSums:
    counts = groups.with_columns(_split_by_class(options)).cache()
    totals = {"total_positives": pl.col("positives").sum()}
    if options.thresholds == "per_row":
        is_scored = pl.col("bucket").is_not_null()
        minimum = pl.when(is_scored).then("min_threshold").min()
        maximum = pl.when(is_scored).then("max_threshold").max()
        totals["threshold"] = pl.when(minimum == maximum).then(minimum)
    segments = counts.group_by(segment_columns).agg(pl.col(ROW_COUNTS).sum(), **totals)
    if len(options.listed_thresholds) > 1:
        segments = validate(segments, [_find_size_error(len(options.listed_thresholds))])
    segments = assign_segment_ids(segments, keys, options).cache()
    segment_ids = segments.select(*segment_columns, "segment_id")
    buckets = (
        counts.join(segment_ids, on=segment_columns, nulls_equal=True)
        .group_by(compute_sort_position(options))
        .agg(BUCKET_SUMS.sum())
    )
    return BucketSums(segments, buckets)


def count_buckets(options: EvaluateOptions) -> int:
    """Return the number of buckets. Bucket 0 is below every threshold."""
    return 2 if options.thresholds == "per_row" else len(options.thresholds) + 1


def compute_sort_position(options: EvaluateOptions) -> pl.Expr:
    """Combine segment and bucket in one integer, which is faster to group and join by."""
    first_position = pl.col("segment_id").cast(pl.Int64) * count_buckets(options)
    return (first_position + pl.col("bucket")).alias("sort_position")


def _find_size_error(threshold_count: int) -> pl.Expr:
    message = errors.TOO_MANY_RESULT_ROWS.format(MAX_RESULT_ROWS, "{}", threshold_count)
    return pl.format(message, pl.when(pl.len() > MAX_RESULT_ROWS // threshold_count).then(pl.len()))


def _split_by_class(options: EvaluateOptions) -> list[pl.Expr]:
    is_scored = pl.col("bucket").is_not_null()
    is_positive, is_negative = pl.col("is_positive"), pl.col("is_negative")
    weighted_count = "weight_sum" if options.is_weighted else "row_count"
    sums = {
        "positives": (is_scored & is_positive, weighted_count),
        "negatives": (is_scored & is_negative, weighted_count),
        "scored": (is_scored, "row_count"),
        "n": (is_scored & (is_positive | is_negative), "row_count"),
        "missing_label": (is_scored & ~(is_positive | is_negative), "row_count"),
        "missing_score": (~is_scored, "row_count"),
    }
    return [pl.when(condition).then(value).alias(name) for name, (condition, value) in sums.items()]
