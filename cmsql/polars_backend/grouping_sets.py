"""Subtotals, and the order of segments."""

from collections.abc import Sequence
from itertools import compress

import polars as pl

from cmsql.operations.options import Options
from cmsql.polars_backend.columns import to_expression
from cmsql.segments import Totals, list_grouping_sets

_KEPT_MASK = "cm:kept_mask"


def expand_grouping_sets(
    frame: pl.LazyFrame, keys: Sequence[str], options: Options
) -> tuple[pl.LazyFrame, list[str]]:
    """Return the rows once per grouping set, and the columns that then identify a segment."""
    if keys and not options.totals:
        return frame, list(keys)
    # A row of nulls counts nothing, but gives the grand total a row on empty input.
    grand_total = pl.LazyFrame({"grouped_by": [""]})
    expanded = copy_per_grouping_set(frame, keys, options)
    return pl.concat([expanded, grand_total], how="diagonal"), [*keys, "grouped_by"]


def copy_per_grouping_set(
    frame: pl.LazyFrame, keys: Sequence[str], options: Options
) -> pl.LazyFrame:
    """Add `grouped_by`, and set totalled keys to null. `keys` are the columns for `options.by`."""
    if options.totals is None:
        return frame.with_columns(grouped_by=pl.lit(",".join(options.by)))
    masked_keys = (
        pl.when(_is_kept(index)).then(to_expression(key)) for index, key in enumerate(keys)
    )
    grouping_sets = _tabulate_grouping_sets(options.by, options.totals)
    return frame.join(grouping_sets, how="cross").with_columns(masked_keys).drop(_KEPT_MASK)


def sort_segments(frame: pl.LazyFrame, keys: Sequence[str], options: Options) -> pl.LazyFrame:
    """Sort by `keys`, with null last and each total after its segments."""
    if not keys:
        return frame
    if options.totals is None:
        return frame.sort(map(to_expression, keys), nulls_last=True, maintain_order=True)
    sort_keys = [
        sort_key
        for index, key in enumerate(keys)
        for sort_key in (~_is_kept(index), to_expression(key))
    ]
    grouping_sets = _tabulate_grouping_sets(options.by, options.totals)
    return (
        frame.join(grouping_sets, on="grouped_by", maintain_order="left")
        .sort(sort_keys, nulls_last=True, maintain_order=True)
        .drop(_KEPT_MASK)
    )


def assign_segment_ids(frame: pl.LazyFrame, keys: Sequence[str], options: Options) -> pl.LazyFrame:
    """Number the rows of `frame`, one per segment, in the order of the result."""
    return sort_segments(frame, keys, options).with_row_index("segment_id")


def _tabulate_grouping_sets(by: Sequence[str], totals: Totals) -> pl.LazyFrame:
    rows = [
        (",".join(compress(by, mask)), sum(is_kept << index for index, is_kept in enumerate(mask)))
        for mask in list_grouping_sets(len(by), totals)
    ]
    return pl.LazyFrame(rows, {"grouped_by": pl.String, _KEPT_MASK: pl.Int16}, orient="row")


def _is_kept(key_index: int) -> pl.Expr:
    return (pl.col(_KEPT_MASK) & (1 << key_index)) != 0
