"""Gives every segment a row for every bucket, in order, including the empty ones."""

import polars as pl

from cmsql.operations.evaluate import EvaluateOptions
from cmsql.polars_backend.cumulate import add_segment_offsets
from cmsql.polars_backend.sum_buckets import (
    BUCKET_SUMS,
    BucketSums,
    compute_sort_position,
    count_buckets,
)


def fill_buckets(sums: BucketSums, options: EvaluateOptions) -> pl.LazyFrame:
    columns = [pl.Series("bucket", range(count_buckets(options)), pl.Int32)]
    if options.listed_thresholds:
        columns.append(pl.Series("threshold", [None, *options.listed_thresholds], pl.Float64))
    return (
        add_segment_offsets(sums.segments)
        .join(pl.LazyFrame(columns), how="cross", maintain_order="left_right")
        .with_columns(compute_sort_position(options))
        .join(sums.buckets, on="sort_position", how="left", maintain_order="left")
        .with_columns(BUCKET_SUMS.fill_null(0))
    )
