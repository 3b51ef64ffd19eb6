"""Gives each row a bucket: the number of thresholds that are <= its score, or null for no score."""

from bisect import bisect_right
from collections.abc import Sequence
from math import nan
from typing import NamedTuple

import polars as pl

from cmsql.polars_backend.columns import cast_threshold, is_present
from cmsql.thresholds import round_to_float32

MISSING_THRESHOLD_BUCKET = -1
_SCORE, _THRESHOLD, _BUCKET = pl.col("score"), pl.col("threshold"), pl.col("bucket")


class Bucketing(NamedTuple):
    group_key: pl.Expr  # computed for each row, as the column bucket
    bucket: pl.Expr  # computed from that column for each group


def bucketize_by_row_threshold(score_dtype: pl.DataType) -> Bucketing:
    is_flagged = (cast_threshold(_THRESHOLD, score_dtype) <= _SCORE).cast(pl.Int8)
    bucket = pl.when(is_present(_THRESHOLD)).then(is_flagged).otherwise(MISSING_THRESHOLD_BUCKET)
    return Bucketing(pl.when(_SCORE.is_not_nan()).then(bucket), _BUCKET)


def bucketize_by_binary_search(thresholds: Sequence[float], score_dtype: pl.DataType) -> Bucketing:
    if score_dtype == pl.Float32:
        thresholds = [round_to_float32(threshold) for threshold in thresholds]
    distinct = sorted(set(thresholds))  # rounding can make adjacent thresholds equal
    buckets = pl.Series([0, *(bisect_right(thresholds, each) for each in distinct), None])
    # polars sorts NaN above every number, so the last bin holds only NaN.
    bin_index = _SCORE.bin_intervals([*distinct, nan], labels=False)
    return Bucketing(bin_index, pl.lit(buckets).gather(_BUCKET))
