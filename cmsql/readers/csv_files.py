"""CSV as scans of text. DuckDB's sniffer is off, as it skips irregular rows."""

import csv
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from cmsql import errors
from cmsql.labels import parse_label_number
from cmsql.readers.columns import find_matching_indexes, locate_column
from cmsql.readers.csv_layouts import Header, Layout
from cmsql.readers.duckdb_sql import FILE_OPTIONS, quote_string, render_partition, render_paths
from cmsql.readers.paths import DataFile
from cmsql.readers.scans import TOTALS_COLUMN, Scan, open_text, render_cell


def scan_csv(
    layouts: Mapping[DataFile, Layout],
    names: Sequence[str],
    temporary_directory: Path,
    normalizes_csv: bool,
) -> list[Scan]:
    """Return a scan per distinct layout, so that no file's format is applied to another."""
    files_by_layout: dict[Layout, list[DataFile]] = defaultdict(list)
    for file, layout in layouts.items():
        header = layout.header
        # DuckDB infers the line ending from the first line break, even one inside a name.
        has_line_break = any({"\n", "\r"} & set(name) for name in header.names)
        if normalizes_csv or header.line_index or has_line_break:
            file = _normalize_csv(file, layout, temporary_directory)
            layout = layout._replace(is_from_r=False)  # the copy does not show which NA was quoted
        files_by_layout[layout._replace(header=header._replace(line_index=0))].append(file)
    return [_build_scan(layout, files, names) for layout, files in files_by_layout.items()]


def find_line(layouts: Mapping[DataFile, Layout], column: str | None, value: str) -> str:
    """Return a sentence with the first line that has `value`, in `column` or with None in any."""
    number = parse_label_number(value)
    for file, layout in layouts.items():
        names = layout.header.names
        indexes = range(len(names)) if column is None else find_matching_indexes(column, names)
        for line_number, row in _read_rows(file, layout.header, is_strict=False):
            for cell in (row[index].strip()[:100] for index in indexes if index < len(row)):
                if cell == value or (number is not None and parse_label_number(cell) == number):
                    return f"It is on line {line_number:,} of <{file.name}>."
    return ""


def _build_scan(layout: Layout, files: list[DataFile], names: Sequence[str]) -> Scan:
    header = layout.header
    fields = [f"f{index}" for index in range(len(header.names))]
    types = ", ".join(f"{field}: 'VARCHAR'" for field in fields)
    keys = sorted({key for file in files for key in file.partition_keys})
    values = [
        fields[locate_column(name, header.names)]
        if find_matching_indexes(name, header.names)
        else render_partition([keys[index] for index in find_matching_indexes(name, keys)])
        for name in names
    ]
    caption = "NULL"
    if layout.totals_cell:
        field, text = f"trim({fields[layout.totals_cell[0]]})", quote_string(layout.totals_cell[1])
        caption = f"if({field} = {text}, {text}, NULL)"
    null_options = "nullstr = ['', 'NA'], allow_quoted_nulls = false, " if layout.is_from_r else ""
    last_field = next((value for value in reversed(values) if value in fields), fields[0])
    return Scan(
        f"""SELECT {", ".join(render_cell(value, index) for index, value in enumerate(values))},
            {caption} AS {TOTALS_COLUMN}
        FROM read_csv({render_paths(files)}, columns = {{{types}}},
            delim = {quote_string(header.delimiter)}, header = false, skip = 1,
            quote = '"', escape = '"', auto_detect = false, {null_options}{FILE_OPTIONS})
        WHERE CASE WHEN ascii({last_field}) BETWEEN 33 AND 126 THEN true
            ELSE trim(concat({", ".join(fields)})) <> '' END""",
        layout.decimal_marks,
    )


def _read_rows(file: DataFile, header: Header, is_strict: bool) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and fields of each row below the header that is not blank."""
    with open_text(file) as text:
        lines = islice(text, header.line_index, None)
        rows = csv.reader(
            lines, delimiter=header.delimiter, skipinitialspace=True, strict=is_strict
        )
        next(rows)
        for row in rows:
            if "".join(row).strip():
                yield header.line_index + rows.line_num, row


def _normalize_csv(file: DataFile, layout: Layout, temporary_directory: Path) -> DataFile:
    """Write a copy with no title, no blank rows, and one line ending."""
    copy, header = file.create_copy(temporary_directory), layout.header
    field_count = len(header.names)
    min_field_count = max(index for index, name in enumerate(header.names) if name.strip()) + 1
    with copy.path.open("w", encoding="utf-8", newline="") as output:
        writer = csv.writer(output, delimiter=header.delimiter)
        writer.writerow(range(field_count))
        for line_number, row in _read_rows(file, header, is_strict=True):
            if len(row) < min_field_count or "".join(row[field_count:]).strip():
                raise errors.Error(
                    f"line {line_number:,} of <{file.name}> has {len(row)} fields, but the header "
                    f"has {field_count}: <{header.delimiter.join(row):.100}>. "
                    "Fix or remove it, and quote any value that contains the delimiter."
                )
            writer.writerow((row + [""] * (field_count - len(row)))[:field_count])
    return copy
