"""Segment keys, and the grouping sets that `totals` selects."""

from dataclasses import dataclass
from datetime import date
from itertools import product
from typing import Literal

Totals = Literal["rollup", "cube", "margins"]
PeriodUnit = Literal["day", "week", "month", "quarter"]

MAX_TOTALS_KEYS = 12


@dataclass(frozen=True)
class ColumnKey:
    """The value of a source column."""

    name: str  # in the result
    column: str  # in the source


@dataclass(frozen=True)
class PeriodKey:
    """The first day of the calendar period that contains a source column's time."""

    name: str
    column: str
    unit: PeriodUnit
    timezone: str = "UTC"  # applies only to times that have a zone
    since: date | None = None  # excludes earlier rows, but not rows whose time is NULL


type SegmentKey = ColumnKey | PeriodKey


def list_grouping_sets(key_count: int, totals: Totals) -> list[tuple[bool, ...]]:
    """Return, for each grouping set, whether it keeps each key."""
    return [
        is_kept
        for is_kept in product((True, False), repeat=key_count)
        if totals == "cube"
        or (totals == "rollup" and list(is_kept) == sorted(is_kept, reverse=True))
        or (totals == "margins" and sum(is_kept) <= 1)
    ]
