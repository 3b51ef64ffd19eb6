"""Finds how one CSV file is laid out, from its first rows and its last."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from cmsql import errors
from cmsql.readers.cells import DecimalMark, detect_decimal_mark
from cmsql.readers.columns import find_matching_indexes, locate_column, require_file_columns
from cmsql.readers.paths import DataFile
from cmsql.readers.scans import SAMPLE_ROW_COUNT, open_text, read_tail

# A space comes last, so that the words of a title are not taken for the header.
DELIMITER_GROUPS = (",;\t|", " ")
MAX_HEADER_LINES = 100
MAX_LINE_LENGTH = 2_000_000  # DuckDB's own limit
TOTALS_CAPTION = re.compile(r"(?i)((grand )?totals?|sum):?")


class Header(NamedTuple):
    delimiter: str
    names: tuple[str, ...]
    line_index: int


class Layout(NamedTuple):
    header: Header  # with an empty name added for R's row names
    is_from_r: bool  # where an unquoted NA is missing, even among text
    decimal_marks: tuple[DecimalMark, ...]  # of each requested name
    totals_cell: tuple[int, str] | None  # the index and caption in a last row of totals


def detect_layout(file: DataFile, names: Sequence[str]) -> Layout:
    with open_text(file) as text:
        line_count = MAX_HEADER_LINES + SAMPLE_ROW_COUNT
        lines = list(islice(iter(lambda: text.readline(MAX_LINE_LENGTH), ""), line_count))
        header = find_header(file, lines, names)
        rows = _parse_rows(lines[header.line_index :], header.delimiter)[1 : SAMPLE_ROW_COUNT + 1]
    has_row_names = _has_row_names(header, rows, lines[header.line_index + 1 :])
    is_from_r = has_row_names or lines[header.line_index].startswith(f'""{header.delimiter}"')
    if has_row_names:
        header = header._replace(names=("", *header.names))

    def detect_mark(name: str) -> DecimalMark:
        if not find_matching_indexes(name, header.names):  # it is a partition key
            return "presumed point"
        index = locate_column(name, header.names)
        sample = {row[index].strip() for row in rows if index < len(row)}
        return detect_decimal_mark(sample, header.delimiter == ";")

    marks = tuple(map(detect_mark, names))
    return Layout(header, is_from_r, marks, _find_totals_cell(file, header, rows))


def find_header(file: DataFile, lines: list[str], names: Sequence[str]) -> Header:
    """Return the first row that has all `names`, other than partition keys, under any delimiter."""
    if not any(line.strip() for line in lines):
        raise errors.Error(f"<{file.name}> is empty. It needs at least a header row.")
    required = [name for name in names if not find_matching_indexes(name, file.partition_keys)]
    best_header, best_score = Header(",", (), 0), (0, False)
    for delimiters in DELIMITER_GROUPS:
        for line_index in range(min(len(lines), MAX_HEADER_LINES)):
            for delimiter in delimiters:
                rows = csv.reader(lines[line_index:], delimiter=delimiter, skipinitialspace=True)
                header = Header(delimiter, tuple(next(rows)), line_index)
                matches = [name for name in required if find_matching_indexes(name, header.names)]
                if len(matches) == len(required):
                    require_file_columns(file, names, header.names)
                    return header
                score = len(matches), len(header.names) > 1 and delimiter != " "
                if score > best_score or not best_header.names:
                    best_header, best_score = header, score
    require_file_columns(file, names, best_header.names)
    return best_header


def _parse_rows(lines: list[str], delimiter: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):  # the scan reports it, with its line
        for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True):
            rows += [row] if "".join(row).strip() else []
    return rows


def _has_row_names(header: Header, rows: list[list[str]], lines: list[str]) -> bool:
    """Whether each row has one more field, other than from a decimal comma or last delimiter."""
    if not rows or any(len(row) != len(header.names) + 1 for row in rows[:-1] or rows):
        return False
    first_fields = [row[0] for row in rows]
    are_numbers = header.delimiter != "," and all(map(str.isdigit, first_fields))
    are_distinct = len(set(first_fields)) == len(rows)
    has_last_values = any(row[-1].strip() for row in rows)
    return are_distinct and has_last_values and (are_numbers or lines[0].startswith('"'))


def _find_totals_cell(
    file: DataFile, header: Header, rows: list[list[str]]
) -> tuple[int, str] | None:
    """Find a caption that starts the last row, unless it is a value that other rows have too."""
    last_rows = _parse_rows(read_tail(file).splitlines()[-20:], header.delimiter)
    cells = [(index, cell.strip()) for row in last_rows[-1:] for index, cell in enumerate(row)]
    index, caption = next(((index, cell) for index, cell in cells if cell), (0, ""))
    if not rows or index >= len(header.names) or not TOTALS_CAPTION.fullmatch(caption):
        return None
    other_rows = [*rows[:-1], *last_rows[:-1]]
    is_repeated = any(row[index : index + 1] == [caption] for row in other_rows)
    return None if is_repeated else (index, caption)
