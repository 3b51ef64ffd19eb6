"""The cells of each segment at each of its scores that has any weight, and at infinity."""

import math

import polars as pl

from cmsql.operations.evaluate import EvaluateOptions
from cmsql.polars_backend.columns import pack_struct
from cmsql.polars_backend.cumulate import add_segment_offsets, cumulate
from cmsql.polars_backend.project import Projection
from cmsql.polars_backend.sorted_arrays import (
    NEGATIVE,
    POSITIVE,
    ROW_CLASS,
    SCORE,
    UNLABELLED,
    UNSCORED,
    WEIGHT,
    collect_segments,
)

_SENTINEL = UNSCORED + 1  # the row_class of the row at infinity that ends each segment


def sweep(projection: Projection, options: EvaluateOptions) -> pl.LazyFrame:
    is_candidate = (ROW_CLASS < UNLABELLED) & (WEIGHT > 0 if options.is_weighted else True)
    sentinel = {"score": pl.lit(math.inf), "row_class": pl.lit(_SENTINEL, pl.UInt8)}
    if options.is_weighted:
        sentinel["weight"] = pl.lit(0.0)
    if options.has_workload:
        # Only the first row of a tie is returned, so candidates sort first within it.
        is_needed, sort_keys = ROW_CLASS < UNSCORED, [SCORE, ~is_candidate]
    else:
        is_needed, sort_keys = is_candidate, [SCORE]
    sorted_rows = (
        pl.struct(*sentinel).filter(is_needed).sort_by([key.filter(is_needed) for key in sort_keys])
    )
    segments = collect_segments(projection, options, rows=sorted_rows.append(pack_struct(sentinel)))

    def count_class(row_class: int) -> pl.Expr:
        is_member = ROW_CLASS.eq(row_class)
        return pl.when(is_member).then(WEIGHT).otherwise(0.0) if options.is_weighted else is_member

    buckets = (
        add_segment_offsets(segments)
        .explode("rows")
        .unnest("rows")
        .with_columns(
            threshold=SCORE + 0.0,
            positives=count_class(POSITIVE),
            negatives=count_class(NEGATIVE),
            scored=ROW_CLASS < UNSCORED,
        )
    )
    is_first_of_tie = SCORE.ne_missing(SCORE.shift()) | (ROW_CLASS.shift() == _SENTINEL)
    cells = cumulate(buckets, options.is_weighted).with_columns(is_first_of_tie=is_first_of_tie)
    return cells.filter("is_first_of_tie", is_candidate | SCORE.eq(math.inf))
