"""Resolves any source to a table or SELECT that has the columns of a request."""

from dataclasses import replace
from typing import Any

from cmsql.readers.columns import (
    alias_source_columns,
    find_matching_indexes,
    locate_column,
    reject_duplicate_columns,
)
from cmsql.readers.duckdb_sql import ResolvedSource, Session, build_select, quote_identifier
from cmsql.readers.files import read_files
from cmsql.readers.frames import read_frame
from cmsql.readers.scans import Scan, render_cell, render_cell_name
from cmsql.readers.text_table import TextTable
from cmsql.request import Request, Select
from cmsql.segments import PeriodKey
from cmsql.sql.sources import is_path, parenthesize_sql, render_source


def resolve_source(
    session: Session, request: Request, source: Any, encoding: str | None, normalizes_csv: bool
) -> ResolvedSource:
    if is_path(source) or (isinstance(source, str) and not session.has_tables):
        resolved = read_files(session, request, source, encoding, normalizes_csv)
    elif isinstance(source, str | Select):
        resolved = ResolvedSource(request, source)
    else:
        resolved = read_frame(session, request, source)
    if isinstance(source, Select):  # as a subquery, it would have its repeated names numbered
        description = session.fetch_rows(f"DESCRIBE {parenthesize_sql(source.text, 'duckdb')}")
        reject_duplicate_columns(request, [name for name, *_ in description])
    return _resolve_columns(session, resolved)


def _resolve_columns(session: Session, resolved: ResolvedSource) -> ResolvedSource:
    """Wrap `source` if DuckDB cannot match a name itself, or if a time column is text."""
    request, relation = resolved.request, render_source(resolved.source, "duckdb").sql
    description = session.fetch_rows(f"DESCRIBE SELECT * FROM {relation}")
    types = {name: type_name for name, type_name, *_ in description}
    actual_names = {name: _find_column(name, list(types)) for name in request.source_columns}
    key_types = {
        key.name: types[actual_names[key.column]]
        for key in request.options.keys
        if not isinstance(key, PeriodKey)
    }
    resolved = replace(resolved, key_types=key_types)
    text_periods = {
        index: key
        for index, key in enumerate(request.options.keys)
        if isinstance(key, PeriodKey) and types[actual_names[key.column]] == "VARCHAR"
    }
    if not text_periods and all(a.lower() == b.lower() for a, b in actual_names.items()):
        return resolved
    aliased = alias_source_columns(request)
    expressions = [quote_identifier(actual_names[name]) for name in request.source_columns]
    if text_periods:
        names = [key.column for key in text_periods.values()]
        cells = (render_cell(expressions[key], cell) for cell, key in enumerate(text_periods))
        relation = f"(SELECT *, {', '.join(cells)} FROM {relation})"
        cell_names = ", ".join(map(render_cell_name, range(len(names))))
        table = TextTable(session, [Scan(f"SELECT {cell_names} FROM {relation}")], names)
        for index, key in text_periods.items():
            expressions[index] = table.parse_time(key.column, key.timezone)
    columns = dict(zip(aliased.source_columns, expressions, strict=True))
    return replace(resolved, request=aliased, source=build_select(columns, relation, request.where))


def _find_column(name: str, columns: list[str]) -> str:
    # Of two names that differ only in case, DuckDB numbers the second, and finds only the first.
    if name not in columns and find_matching_indexes(name, columns):
        for numbered_name in (f"{name}_1", f"{name}:1"):
            if numbered_name in columns:
                return numbered_name
    return columns[locate_column(name, columns)]
