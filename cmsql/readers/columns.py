"""Finds the columns that a request names among those of a source."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace

from cmsql import errors
from cmsql.readers.paths import DataFile
from cmsql.request import Request

DUPLICATE_COLUMN = "{} columns are named <{}>. Rename all but one."


def normalize_name(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()


def find_matching_indexes(name: str, columns: Sequence[str]) -> list[int]:
    """Return the indexes of the `columns` that equal `name` once both are normalized."""
    normalized = normalize_name(name)
    return [index for index, column in enumerate(columns) if normalize_name(column) == normalized]


def locate_column(name: str, columns: Sequence[str]) -> int:
    """Return the index of `name`. An exact match takes precedence over a normalized one."""
    exact_indexes = [index for index, column in enumerate(columns) if column == name]
    indexes = exact_indexes or find_matching_indexes(name, columns)
    if not indexes:
        errors.require_columns([name], columns)
    if len(indexes) > 1:
        raise errors.Error(DUPLICATE_COLUMN.format(len(indexes), name))
    return indexes[0]


def require_file_columns(file: DataFile, names: Iterable[str], columns: Sequence[str]) -> None:
    """Raise `Error` unless each of `names` is once in `columns`, or else is a partition key."""
    try:
        for name in names:
            is_stored = find_matching_indexes(name, columns)
            locate_column(name, columns if is_stored else [*columns, *file.partition_keys])
    except errors.Error as error:
        raise errors.Error(f"in <{file.name}>, {error}") from None


def is_used(column: str, request: Request) -> bool:
    is_named = bool(find_matching_indexes(column, request.source_columns))
    return is_named or is_in_condition(column, request.where)


def is_in_condition(column: str, where: str | None) -> bool:
    """Whether `column` is a word or quoted name in `where`. It needs no parser, which is slow."""
    if re.search(r"(?i)\bcolumns\s*\(", where or ""):  # it may match any name
        return True
    tokens = re.findall(r"""'[^']*'|--.*|"((?:[^"]|"")*)"|(\w+)""", where or "")
    names = (quoted.replace('""', '"') or word for quoted, word in tokens)
    return column.lower() in {name.lower() for name in names if name}


def reject_duplicate_columns(request: Request, columns: Sequence[str]) -> None:
    """Raise `Error` if a name in use could mean two `columns`. DuckDB would take the first."""
    for name in request.source_columns:
        if find_matching_indexes(name, columns):
            locate_column(name, columns)
    lower_case = [column.lower() for column in columns]
    for column in columns:
        count = lower_case.count(column.lower())
        if count > 1 and is_in_condition(column, request.where):
            raise errors.Error(DUPLICATE_COLUMN.format(count, column))


def alias_source_columns(request: Request) -> Request:
    """Return `request` for a filtered source that has a separate column for each key and role."""
    keys = tuple(
        replace(key, column=f"cm_key_{index}") for index, key in enumerate(request.options.keys, 1)
    )
    columns = {role: f"cm_{role}" for role in request.columns}
    return Request(replace(request.options, keys=keys), columns)
