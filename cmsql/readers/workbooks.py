"""Spreadsheets, as a CSV copy of the one sheet that has the requested columns."""

import csv
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cmsql import errors
from cmsql.readers.compression import limit_expansion
from cmsql.readers.csv_layouts import Layout, detect_layout
from cmsql.readers.paths import DataFile

_MAX_EXACT_INTEGER = 2**53


def convert_workbook(
    file: DataFile, names: Sequence[str], temporary_directory: Path
) -> tuple[DataFile, Layout]:
    sheets, sheet_errors = {}, []
    for sheet_name, copy in _copy_sheets(file, temporary_directory).items():
        try:
            sheets[sheet_name] = copy, detect_layout(copy, names)
        except errors.Error as error:
            sheet_errors.append(error)
    if not sheets:
        raise sheet_errors[0]
    if len(sheets) > 1:
        raise errors.Error(
            f"<{file.name}> has the columns on several sheets: {', '.join(sheets)}. "
            "Save the one to evaluate as a file of its own."
        )
    [(copy, layout)] = sheets.values()
    # A number is copied with a decimal point, whatever the text cells beside it have.
    marks = tuple("unknown" if mark == "," else mark for mark in layout.decimal_marks)
    return copy, layout._replace(decimal_marks=marks)


def _copy_sheets(file: DataFile, temporary_directory: Path) -> dict[str, DataFile]:
    try:
        from python_calamine import CalamineError, load_workbook
    except ImportError:
        raise errors.Error(
            f'<{file.name}> is a workbook. In a clone of cmsql, run: pip install ".[excel]"'
        ) from None
    copies = {}
    try:
        if zipfile.is_zipfile(file.path):
            with zipfile.ZipFile(file.path) as archive:
                limit_expansion(file, sum(member.file_size for member in archive.infolist()))
        with file.path.open("rb") as content, load_workbook(content) as workbook:
            for name in workbook.sheet_names:
                rows = _read_rows(workbook, name)
                copies[name] = file.create_copy(temporary_directory)
                with copies[name].path.open("w", encoding="utf-8", newline="") as output:
                    csv.writer(output).writerows(map(_format_cell, row) for row in rows)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise errors.Error(f"cannot read <{file.name}> as a workbook: {error}") from None
    return copies


def _read_rows(workbook: Any, sheet_name: str) -> list[list[Any]]:
    """Give each row of a merged cell its value, which is stored only in the first."""
    from python_calamine import MergedCellsNotSupported

    try:
        sheet = workbook.get_sheet_by_name(sheet_name, load_merged_cells=True)
        merged_ranges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet, merged_ranges = workbook.get_sheet_by_name(sheet_name, load_merged_cells=False), []
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for (first_row, column), (last_row, _) in merged_ranges:
        for row in rows[first_row + 1 : last_row + 1]:
            row[column : column + 1] = rows[first_row][column : column + 1]
    return rows


def _format_cell(value: object) -> str:
    """A workbook stores every number as a double, so a whole one is written as an integer."""
    if isinstance(value, float) and value.is_integer() and abs(value) < _MAX_EXACT_INTEGER:
        return str(int(value))
    if isinstance(value, bool):
        return str(value).lower()
    return str(getattr(value, "value", value))  # an error, such as #DIV/0!, is not a blank
