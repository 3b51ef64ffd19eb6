"""AUC, from a binary search of both classes' sorted scores for each positive."""

from typing import Literal

import polars as pl

from cmsql.arithmetic import POLARS_ARITHMETIC
from cmsql.auc_measures import compute_auc_measures, compute_rank_terms
from cmsql.counts import ROW_COUNTS
from cmsql.operations.auc import AucOptions
from cmsql.polars_backend.project import Projection
from cmsql.polars_backend.sorted_arrays import (
    NEGATIVE,
    POSITIVE,
    ROW_CLASS,
    SCORE,
    WEIGHT,
    collect_segments,
)


def rank_in_arrays(projection: Projection, options: AucOptions) -> pl.LazyFrame:
    """Return each segment's keys, row counts and AUC measures."""
    lists = {}
    for name, row_class in (("positive", POSITIVE), ("negative", NEGATIVE)):
        scores = SCORE.filter(ROW_CLASS.eq(row_class))
        lists[f"{name}_scores"] = scores.sort()
        if options.is_weighted:
            lists[f"{name}_weights"] = WEIGHT.filter(ROW_CLASS.eq(row_class)).sort_by(scores)

    def sum_class(name: str) -> pl.Expr:
        if options.is_weighted:
            return _unpack_list(f"{name}_weights").sum()
        return _unpack_list(f"{name}_scores").len().cast(pl.Float64)

    def sum_above(name: str, side: Literal["left", "right"]) -> pl.Expr:
        """Sum the class `name` above each positive. The side "left" includes ties."""
        index = _unpack_list(f"{name}_scores").search_sorted(_unpack_list("positive_scores"), side)
        if options.is_weighted:
            return _unpack_list(f"{name}_weights").cum_sum(reverse=True).append(0.0).gather(index)
        return sum_class(name) - index

    fp = sum_above("negative", "left")
    terms = compute_rank_terms(
        POLARS_ARITHMETIC,
        positives=_unpack_list("positive_weights") if options.is_weighted else pl.lit(1.0),
        negatives=fp - sum_above("negative", "right"),
        tp=sum_above("positive", "left"),
        fp=fp,
    )
    measures = compute_auc_measures(
        POLARS_ARITHMETIC,
        **{name: term.sum() for name, term in terms.items()},
        positives=sum_class("positive"),
        negatives=sum_class("negative"),
    )
    copied = [*projection.keys, *(["grouped_by"] if options.totals else []), *ROW_COUNTS]
    segments = collect_segments(projection, options, **lists)
    groups = segments.group_by("segment_id", maintain_order=True)
    return groups.agg(pl.col(copied).first(), **measures)


def _unpack_list(name: str) -> pl.Expr:
    return pl.col(name).explode(empty_as_null=False)
