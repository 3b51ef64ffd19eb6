"""Results as terminal tables. Columns that do not fit continue in another table, uncut."""

from collections.abc import Iterator
from io import StringIO
from typing import Any, NamedTuple

import polars as pl
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from cmsql.counts import CELLS
from cmsql.operations.schema import ResultSchema
from cmsql.output.escaping import escape_control_characters
from cmsql.output.formatting import Row, format_keys

MAX_WIDTH = 100
MAX_TEXT_WIDTH = 30  # longer text wraps
MAX_KEYS_WIDTH = 60  # wider keys are not repeated in each table; the rows are numbered instead
MAX_ROWS = 500
_HEADER_RULE = box.Box("    \n    \n -  \n    \n    \n    \n    \n    \n", ascii=True)


class Column(NamedTuple):
    name: str
    cells: list[str]
    is_text: bool = False

    @property
    def width(self) -> int:
        max_width = max(map(cell_len, [self.name, *self.cells]))
        return min(max_width, MAX_TEXT_WIDTH) if self.is_text else max_width


def render_result(result: pl.LazyFrame, row_count: int, schema: ResultSchema) -> str:
    """Render every column but the counts of missing values, which the CLI reports in a note."""
    rows = _collect_visible_rows(result, row_count).rows(named=True)
    segments = [format_keys(row, schema) for row in rows]
    keys = [
        Column(escape_control_characters(name), [each[name] for each in segments], is_text=True)
        for name in schema.by
    ]
    if schema.has_threshold:
        keys.append(Column("threshold", [_format_threshold(row) for row in rows]))
    values = [
        Column(name, ["-" if row["n"] is None else _format_number(name, row[name]) for row in rows])
        for name in schema.value_columns
        if not name.startswith("missing_")
    ]
    return _render_tables(keys, values, row_count)


def render_checks(result: pl.LazyFrame, row_count: int) -> str:
    """Render a monitor's statuses and messages. Each message names its segment and check."""
    rows = _collect_visible_rows(result, row_count).select("status", "message").rows()
    table = _create_table(padding=1)
    table.add_column("status", no_wrap=True)
    table.add_column("message", overflow="fold")
    for row in _insert_ellipsis(rows, row_count):
        table.add_row(*(Text(escape_control_characters(cell)) for cell in row))
    return _render_table(table)


def _collect_visible_rows(result: pl.LazyFrame, row_count: int) -> pl.DataFrame:
    if row_count <= MAX_ROWS:
        return result.collect()
    half = MAX_ROWS // 2
    return pl.concat([result.head(half), result.slice(row_count - half, half)]).collect()


def _insert_ellipsis(rows: list[tuple[str, ...]], row_count: int) -> list[tuple[str, ...]]:
    half = MAX_ROWS // 2
    return rows if row_count <= MAX_ROWS else [*rows[:half], ("...",), *rows[half:]]


def _format_threshold(row: Row) -> str:
    if row["threshold"] is None:
        return "none" if row["n"] is None else "varies" if row["n"] else "-"
    return str(row["threshold"]).removesuffix(".0")


def _format_number(name: str, value: float | None) -> str:
    if value is None:
        return "undefined"
    if isinstance(value, int):
        return str(value)
    decimals = 2 if name in CELLS else 4
    is_fixed_point = value == 0 or 10**-decimals <= abs(value) < 1e15
    return f"{value:.{decimals}f}" if is_fixed_point else f"{value:.3e}"


def _render_tables(keys: list[Column], values: list[Column], row_count: int) -> str:
    if _sum_widths(keys, 1) > MAX_KEYS_WIDTH:
        row_numbers = [str(index + 1) for index in range(len(values[0].cells))]
        keys, values = [Column("#", row_numbers)], [*keys, *values]
    fits_only_compact = _sum_widths(keys + values, 1) <= MAX_WIDTH < _sum_widths(keys + values, 2)
    spacing = 1 if fits_only_compact else 2
    tables = []
    for columns in _split_columns(keys, values, spacing):
        table = _create_table(padding=spacing - 1)
        for column in columns:
            justify: Any = "left" if column.is_text else "right"
            table.add_column(
                Text(column.name), justify=justify, max_width=column.width, overflow="fold"
            )
        rows = list(zip(*(column.cells for column in columns), strict=True))
        for row in _insert_ellipsis(rows, row_count):
            table.add_row(*map(Text, row))
        tables.append(_render_table(table))
    return "\n".join(tables)


def _split_columns(
    keys: list[Column], values: list[Column], spacing: int
) -> Iterator[list[Column]]:
    """Yield the keys with as many values as fit. An interval stays with its measure."""
    groups: list[list[Column]] = []
    for column in values:
        if column.is_text or not column.name.endswith(("_low", "_high")):
            groups.append([])
        groups[-1].append(column)
    selected: list[Column] = []
    while groups:
        fits = _sum_widths(keys + selected + groups[0], spacing) <= MAX_WIDTH
        if fits or (not selected and len(groups[0]) == 1):
            selected += groups.pop(0)
        elif selected:
            yield keys + selected
            selected = []
        else:
            groups[:1] = [[column] for column in groups[0]]
    yield keys + selected


def _sum_widths(columns: list[Column], spacing: int) -> int:
    return sum(column.width + spacing for column in columns) - spacing


def _create_table(padding: int) -> Table:
    return Table(box=_HEADER_RULE, show_edge=False, pad_edge=False, padding=(0, padding, 0, 0))


def _render_table(table: Table) -> str:
    text = StringIO()
    console = Console(file=text, width=MAX_WIDTH, height=25, color_system=None, force_jupyter=False)
    console.print(table)
    return "".join(line.rstrip() + "\n" for line in text.getvalue().splitlines())
