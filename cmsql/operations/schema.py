"""The role of each column in a result. Tables, explanations and plots depend only on this."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import polars as pl

from cmsql.auc_measures import AucMeasure
from cmsql.counts import CELLS, ROW_COUNTS
from cmsql.measures import Measure, list_measure_columns
from cmsql.segments import MAX_TOTALS_KEYS, list_grouping_sets


@dataclass(frozen=True, kw_only=True)
class ResultSchema:
    # Fixed by the operation:
    index_columns: tuple[str, ...] = ()  # identify a row within its segment
    count_columns: tuple[str, ...] = ROW_COUNTS
    available_measures: Mapping[str, Measure | AucMeasure]
    objective_columns: tuple[str, ...] = ()  # what one row per segment was selected by
    # Fixed by its arguments:
    by: tuple[str, ...] = ()
    has_totals: bool = False
    measures: tuple[str, ...] = ()
    measures_with_interval: tuple[str, ...] = ()
    is_weighted: bool = False

    @property
    def key_columns(self) -> list[str]:
        """The columns that identify a segment."""
        return [*self.by, *(["grouped_by"] if self.has_totals else [])]

    @property
    def measure_columns(self) -> list[str]:
        return [
            column
            for name in self.measures
            for column in list_measure_columns(
                [name], has_intervals=name in self.measures_with_interval
            )
        ]

    @property
    def value_columns(self) -> list[str]:
        return [*self.count_columns, *self.measure_columns, *self.objective_columns]

    @property
    def columns(self) -> list[str]:
        return [*self.key_columns, *self.index_columns, *self.value_columns]

    @property
    def integer_columns(self) -> set[str]:
        """The value columns that are 64-bit integers. The other value columns are doubles."""
        return {*ROW_COUNTS, "flagged", *(() if self.is_weighted else CELLS)}

    @property
    def has_threshold(self) -> bool:
        return "threshold" in self.index_columns

    @property
    def has_cells(self) -> bool:
        return set(CELLS) <= set(self.count_columns)

    @property
    def segment_key(self) -> pl.Expr:
        """One value per segment. It selects by index, since a name may look like a pattern."""
        key_count = len(self.key_columns)
        return pl.struct(pl.nth(range(key_count))) if key_count else pl.repeat(0, pl.len())

    @cached_property
    def grouping_sets(self) -> dict[str, tuple[str, ...]]:
        """The `by` columns that are kept, for each possible value of `grouped_by`."""
        masks = list_grouping_sets(len(self.by), "cube")
        return {",".join(kept): kept for kept in (tuple(compress(self.by, m)) for m in masks)}

    def match_result(self, result: pl.DataFrame) -> ResultSchema | None:
        """Return this schema with the keys and measures of `result`, or None if it does not fit.

        A `by` column may have the name of another operation's column, so the keys are identified
        as the columns that precede this operation's own.
        """
        columns = result.columns
        if self.count_columns[0] not in columns:
            return None
        value_start = columns.index(self.count_columns[0])
        key_count = value_start - len(self.index_columns)
        keys, values = columns[:key_count], columns[value_start:]
        required = {*self.count_columns, *self.measures, *self.objective_columns}
        if tuple(columns[key_count:value_start]) != self.index_columns or required - set(values):
            return None
        measures = tuple(name for name in values if name in self.available_measures)
        schema = replace(
            self,
            by=tuple(keys),
            measures=measures,
            measures_with_interval=tuple(
                name for name in measures if {f"{name}_low", f"{name}_high"} <= set(values)
            ),
            is_weighted=self.has_cells and result["tp"].dtype.is_float(),
        )
        if keys[-1:] == ["grouped_by"] and key_count <= MAX_TOTALS_KEYS + 1:
            with_totals = replace(schema, by=schema.by[:-1], has_totals=True)
            if set(result["grouped_by"].unique()) <= set(with_totals.grouping_sets):
                return with_totals
        return schema
