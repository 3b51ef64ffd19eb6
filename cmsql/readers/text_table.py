"""Infers how to parse columns of text. A sample rules a type out, but only all rows confirm it."""

import re
from collections import defaultdict
from collections.abc import Iterable

from cmsql import errors
from cmsql.labels import BOOLEAN_WORDS
from cmsql.readers import cells
from cmsql.readers.columns import locate_column
from cmsql.readers.duckdb_sql import Session
from cmsql.readers.scans import SAMPLE_ROW_COUNT, Scan, render_cell_name

# DuckDB types that have one text for each value, so 01 and 1 never merge.
LOSSLESS_TYPES = {
    "BIGINT": r"0|-?[1-9]\d*",
    "DATE": r"[1-9]\d{3}-\d\d-\d\d",
    "BOOLEAN": "(?-i:true|false)",
    "BOOL": "(?-i:True|False)",  # an alias for each letter case, since a mixture would merge
    "LOGICAL": "(?-i:TRUE|FALSE)",
}
PARSED_TYPES = {"time": cells.DATE, "number": cells.NUMBER, "boolean": "|".join(BOOLEAN_WORDS)}

_SCAN_INDEX = '" scan"'


class TextTable:
    def __init__(self, session: Session, scans: list[Scan], names: list[str]) -> None:
        self._session, self._scans, self._names = session, scans, names
        self.sql = " UNION ALL ".join(
            f"SELECT *, {index} AS {_SCAN_INDEX} FROM ({scan.sql})"
            for index, scan in enumerate(scans)
        )
        samples = (f"({scan.sql} LIMIT {SAMPLE_ROW_COUNT})" for scan in scans)
        self._sample_rows = session.fetch_rows(" UNION ALL ".join(samples))

    def get_cell(self, name: str) -> str:
        return render_cell_name(locate_column(name, self._names))

    def is_blank(self, name: str) -> bool:
        first_value = f"FROM ({self.sql}) WHERE {self.get_cell(name)} IS NOT NULL LIMIT 1"
        return not self._get_sample(name) and not self._session.fetch_rows(first_value)

    def has_zoned_times(self, name: str) -> bool:
        return any(re.fullmatch(cells.ZONED_TIME, text) for text in self._get_sample(name))

    def infer_types(self, names: list[str], patterns: dict[str, str]) -> dict[str, str]:
        """Return, for each column that has one, the first type whose pattern fits every value."""
        conditions = {}
        for name in names:
            for type_name, pattern in reversed(patterns.items()):
                cell, sample = self.get_cell(name), self._get_sample(name)
                if type_name in LOSSLESS_TYPES:
                    is_castable = f"(TRY_CAST({cell} AS {type_name}) IS NOT NULL OR {cell} IS NULL)"
                    condition = f"{cells.matches_pattern(cell, pattern)} AND {is_castable}"
                else:
                    condition = cells.matches_pattern(cells.mask_missing(cell), pattern)
                    sample = {t for t in sample if t.lower() not in cells.MISSING_NUMBER_WORDS}
                if all(re.fullmatch(pattern, text, re.IGNORECASE) for text in sample):
                    conditions[name, type_name] = f"bool_and({condition})"
        if not conditions:
            return {}
        aggregates = ", ".join(conditions.values())
        [results] = self._session.fetch_rows(f"SELECT {aggregates} FROM ({self.sql})")
        return dict(pair for pair, fits in zip(conditions, results, strict=True) if fits)

    def parse_number(self, name: str, rejects_booleans: bool = False) -> str:
        cell, sample = self.get_cell(name), self._get_sample(name)
        marks = (scan.decimal_marks[locate_column(name, self._names)] for scan in self._scans)
        return _select_by_scan(
            cells.parse_number(cell, name, sample, mark, rejects_booleans) for mark in marks
        )

    def parse_time(self, name: str, timezone: str | None) -> str:
        orders = (self._detect_date_order(name, scan) for scan in self._scans)
        cell = self.get_cell(name)
        return _select_by_scan(cells.parse_time(cell, name, order, timezone) for order in orders)

    def _get_sample(self, name: str) -> set[str]:
        index = locate_column(name, self._names)
        return {row[index] for row in self._sample_rows} - {None}

    def _detect_date_order(self, name: str, scan: Scan) -> str | None:
        """Find whether the day or the month comes first, which only a number above 12 shows."""
        cell, sample = self.get_cell(name), self._get_sample(name)
        if sample and not any(re.match(cells.DAY_AND_MONTH, text) for text in sample):
            return None
        first, second = (
            f"TRY_CAST(regexp_extract({cell}, '{cells.DAY_AND_MONTH}', {group}) AS INTEGER)"
            for group in (1, 2)
        )
        [(is_day_first, is_month_first, example)] = self._session.fetch_rows(
            f"SELECT max({first}) > 12, max({second}) > 12, "
            f"min({cell}) FILTER ({first} <> {second}) FROM ({scan.sql})"
        )
        if example and is_day_first == is_month_first:
            raise errors.Error(cells.AMBIGUOUS_TIME.format(name, example))
        return "%m{0}%d" if is_month_first else "%d{0}%m"


def _select_by_scan(expressions: Iterable[str]) -> str:
    """Give each row the expression of its scan."""
    indexes = defaultdict(list)
    for index, expression in enumerate(expressions):
        indexes[expression].append(str(index))
    if len(indexes) == 1:
        return next(iter(indexes))
    branches = (f"WHEN {_SCAN_INDEX} IN ({', '.join(i)}) THEN {sql}" for sql, i in indexes.items())
    return f"CASE {' '.join(branches)} END"
