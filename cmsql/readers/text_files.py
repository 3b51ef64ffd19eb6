"""Text files: every cell is read as text, then parsed according to the role of its column."""

import re
from collections.abc import Mapping
from functools import partial

from cmsql.readers import cells
from cmsql.readers.columns import alias_source_columns
from cmsql.readers.csv_files import find_line, scan_csv
from cmsql.readers.csv_layouts import Layout, detect_layout
from cmsql.readers.duckdb_sql import ResolvedSource, Session, alias_expressions, build_select
from cmsql.readers.json_files import scan_json
from cmsql.readers.paths import DataFile
from cmsql.readers.scans import TOTALS_COLUMN, convert_to_utf8
from cmsql.readers.text_table import LOSSLESS_TYPES, TextTable
from cmsql.readers.workbooks import convert_workbook
from cmsql.request import Request
from cmsql.segments import PeriodKey

TOTALS_ROW = (
    "the last row has the value <{}>, so it holds totals. Remove it, or exclude it with where."
)
_INVALID_VALUE = re.compile(r"(?s)the (?:column <(.*?)>|(label)|last row) has the value <(.*?)>,")


def read_text_files(
    session: Session,
    request: Request,
    files: list[DataFile],
    file_format: str,
    encoding: str | None,
    normalizes_csv: bool,
) -> ResolvedSource:
    """Return a source with `where` applied, so that an excluded row's cells are never parsed."""
    references = {}
    if request.where:
        from cmsql.readers import filters  # only on use, since it imports sqlglot

        references = filters.list_references(request.where)
    used_names = {name.lower() for name in request.source_columns}
    filter_only_names = [name for name in references if name.lower() not in used_names]
    names = list(dict.fromkeys([*filter_only_names, *request.source_columns]))

    directory = session.temporary_directory
    if file_format == "workbook":
        layouts = dict(convert_workbook(file, names, directory) for file in files)
    else:
        files = [convert_to_utf8(file, encoding, directory) for file in files]
        layouts = {file: detect_layout(file, names) for file in files if file_format == "CSV"}
    if layouts:
        table = TextTable(session, scan_csv(layouts, names, directory, normalizes_csv), names)
    else:
        table = TextTable(session, scan_json(session, files, names), names)

    aliased = alias_source_columns(request)
    expressions = [*_parse_keys(table, request), *_parse_roles(table, request)]
    columns = dict(zip(aliased.source_columns, expressions, strict=True))
    if any(layout.totals_cell for layout in layouts.values()):
        score, error = aliased.columns["score"], cells.raise_error(TOTALS_ROW, TOTALS_COLUMN)
        columns[score] = f"if({TOTALS_COLUMN} IS NULL, {columns[score]}, {error})"
    selected = ["*"]
    if references:
        filter_columns = filters.parse_columns(table, references, request.options.timezone)
        selected += alias_expressions(filter_columns)
    relation = f"(SELECT {', '.join(selected)} FROM ({table.sql}))"
    source = build_select(columns, relation, request.where)
    return ResolvedSource(aliased, source, locate_error=partial(_locate_error, layouts, request))


def _parse_keys(table: TextTable, request: Request) -> list[str]:
    keys = request.options.keys
    # Counts by period are stored, and a new code must not change the type of a stored key.
    has_period = any(isinstance(key, PeriodKey) for key in keys)
    types = table.infer_types([] if has_period else [key.column for key in keys], LOSSLESS_TYPES)
    return [
        table.parse_time(key.column, key.timezone)
        if isinstance(key, PeriodKey)
        else f"CAST({table.get_cell(key.column)} AS {types.get(key.column, 'VARCHAR')})"
        for key in keys
    ]


def _parse_roles(table: TextTable, request: Request) -> list[str]:
    options = request.options
    return [
        cells.parse_label(table.get_cell(name), options.classes)
        if role == "label"
        else table.parse_number(name, role == "score" and options.rejects_boolean_score)
        for role, name in request.columns.items()
    ]


def _locate_error(layouts: Mapping[DataFile, Layout], request: Request, message: str) -> str:
    if not (match := _INVALID_VALUE.match(message)):
        return ""
    column, role, value = match.groups()
    return find_line(layouts, request.columns[role] if role else column, value)
