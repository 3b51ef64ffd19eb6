"""Computes the cells from running sums over the buckets of each segment."""

import polars as pl


def add_segment_offsets(segments: pl.LazyFrame) -> pl.LazyFrame:
    """Add the running row counts at each segment's start and end, which avoid a window."""
    sizes = {
        "positives": pl.col("total_positives"),
        "negatives": pl.col("n") - pl.col("total_positives"),
        "scored": pl.col("n") + pl.col("missing_label"),
    }
    return segments.with_columns(
        **{f"{name}_start": size.cum_sum() - size for name, size in sizes.items()},
        **{f"{name}_end": size.cum_sum() for name, size in sizes.items()},
    )


def cumulate(buckets: pl.LazyFrame, is_weighted: bool) -> pl.LazyFrame:
    """Add the cells and `flagged` to `buckets`, which are sorted by segment and then ascending."""
    split = _split_weights if is_weighted else _split_row_counts
    (tp, fn), (fp, tn) = split("positives"), split("negatives")
    return buckets.with_columns(tp=tp, fp=fp, fn=fn, tn=tn, flagged=_split_row_counts("scored")[0])


def _split_row_counts(name: str) -> tuple[pl.Expr, pl.Expr]:
    """Return the sum of the column `name` at or above each bucket, and below it."""
    count = pl.col(name).cast(pl.Int64)
    preceding = count.cum_sum() - count
    return pl.col(f"{name}_end") - preceding, preceding - pl.col(f"{name}_start")


def _split_weights(name: str) -> tuple[pl.Expr, pl.Expr]:
    # Summed from both ends, because a difference of floating-point sums need not be exactly zero.
    above, below = pl.col(name).cum_sum(reverse=True), pl.col(name).cum_sum()
    return above.over("segment_id"), below.shift(fill_value=0.0).over("segment_id")
