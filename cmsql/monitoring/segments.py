"""Stored counts, summed into the segments that are checked."""

from dataclasses import dataclass
from datetime import date

import polars as pl

from cmsql.monitoring.config import Config
from cmsql.monitoring.proportions import COUNT_COLUMNS
from cmsql.output.formatting import format_value
from cmsql.polars_backend.columns import to_expression
from cmsql.polars_backend.grouping_sets import copy_per_grouping_set, sort_segments


@dataclass(frozen=True)
class Segments:
    """A segment's ID is its index in `keys`, so no `by` column can collide with an internal one."""

    keys: pl.DataFrame  # the by columns and grouped_by
    counts: pl.DataFrame  # segment_id, period and the counts

    @classmethod
    def from_counts(cls, stored: pl.DataFrame, config: Config, last_period: date) -> Segments:
        """Include every segment up to `last_period`, even one that no longer has rows."""
        options = config.options
        rows = stored.lazy().filter(pl.col("period") <= last_period)
        keys = [*map(to_expression, options.by), pl.col("grouped_by")]
        groups = copy_per_grouping_set(rows, options.by, options).group_by(keys)
        nested = sort_segments(groups.agg("period", *COUNT_COLUMNS), options.by, options).collect()
        counts = (
            nested.select("period", *COUNT_COLUMNS)
            .with_row_index("segment_id")
            .explode("period", *COUNT_COLUMNS)
            .group_by("segment_id", "period")
            .sum()
        )
        return cls(nested.select(keys), counts)

    def pool_periods(self, first: date, last: date) -> pl.DataFrame:
        """Return each segment's counts from `first` to `last`, in order, with zeros for none."""
        counts = self.counts.filter(pl.col("period").is_between(first, last)).drop("period")
        sums = counts.group_by("segment_id").sum()
        segment_ids = self.keys.select(segment_id=pl.row_index())
        return segment_ids.join(sums, "segment_id", "left", maintain_order="left").fill_null(0)

    def select_segments(self, segment_ids: list[int]) -> Segments:
        """Return these segments, renumbered in the order of `segment_ids`."""
        new_ids = pl.col("segment_id").replace_strict(segment_ids, range(len(segment_ids)))
        counts = self.counts.filter(pl.col("segment_id").is_in(segment_ids))
        return Segments(self.keys[segment_ids], counts.with_columns(new_ids.cast(pl.UInt32)))

    def format_names(self) -> list[str]:
        by = self.keys.columns[:-1]
        return [
            ", ".join(
                f"{format_value(name)} = {format_value(value)}"
                for name, value in zip(by, values, strict=True)
                if f",{name}," in f",{grouped_by},"
            )
            or "All rows"
            for *values, grouped_by in self.keys.iter_rows()
        ]
