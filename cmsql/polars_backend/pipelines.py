"""Selects the algorithm for `evaluate`, and chains its stages."""

import polars as pl

from cmsql.counts import CELLS, ROW_COUNTS
from cmsql.operations.evaluate import EvaluateOptions
from cmsql.polars_backend.bucketize import bucketize_by_binary_search, bucketize_by_row_threshold
from cmsql.polars_backend.cumulate import cumulate
from cmsql.polars_backend.fill_buckets import fill_buckets
from cmsql.polars_backend.grouping_sets import expand_grouping_sets
from cmsql.polars_backend.histogram import build_histogram, list_histogram_errors
from cmsql.polars_backend.project import Projection
from cmsql.polars_backend.report import compute_value_columns, report
from cmsql.polars_backend.sum_buckets import sum_buckets_and_segments
from cmsql.polars_backend.sweep import sweep
from cmsql.polars_backend.validate import validate


def build_evaluate_plan(projection: Projection, options: EvaluateOptions) -> pl.LazyFrame:
    compute_cells = sweep if options.thresholds == "all" else _compute_bucketed_cells
    counts = {name: pl.col(name) for name in (*ROW_COUNTS, *CELLS, "flagged")}
    cells = compute_cells(projection, options)
    measured = cells.with_columns(**compute_value_columns(counts, options))
    return report(measured, projection.keys, options.schema)


def _compute_bucketed_cells(projection: Projection, options: EvaluateOptions) -> pl.LazyFrame:
    if options.thresholds == "per_row":
        bucketing = bucketize_by_row_threshold(projection.score_dtype)
    else:
        bucketing = bucketize_by_binary_search(options.listed_thresholds, projection.score_dtype)
    groups = build_histogram(projection, bucketing, options)
    groups = validate(groups, list_histogram_errors(projection, options)).with_columns(
        is_positive=projection.classes.is_positive, is_negative=projection.classes.is_negative
    )
    groups, segment_columns = expand_grouping_sets(groups, projection.keys, options)
    sums = sum_buckets_and_segments(groups, projection.keys, segment_columns, options)
    return cumulate(fill_buckets(sums, options), options.is_weighted).filter(pl.col("bucket") > 0)
