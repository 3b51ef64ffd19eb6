"""What the readers need to write and run DuckDB SQL."""

import glob
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import polars as pl

from cmsql.readers.paths import DataFile
from cmsql.request import Request, Select

FILE_COLUMN = "cm:file"
FILE_OPTIONS = f"hive_partitioning = false, filename = '{FILE_COLUMN}'"


class Session(Protocol):
    """The connection that will run the query."""

    temporary_directory: Path
    has_tables: bool

    def fetch_rows(self, sql: str) -> list[Any]: ...

    def register_frame(self, frame: Any) -> str: ...


@dataclass(frozen=True)
class ResolvedSource:
    request: Request  # as it applies to this source
    source: str | Select
    # By key name: its type in DuckDB, and in a frame the polars type that DuckDB does not keep.
    key_types: Mapping[str, str] = field(default_factory=dict)
    key_dtypes: Mapping[str, pl.DataType] = field(default_factory=dict)
    locate_error: Callable[[str], str] = lambda _message: ""  # a sentence that gives its line


def quote_identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def quote_string(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def render_paths(files: Iterable[DataFile]) -> str:
    """Return a list literal. DuckDB reads every path as a glob, so `claims[1].csv` is escaped."""
    paths = (quote_string(glob.escape(str(file.path.absolute()))) for file in files)
    return f"[{', '.join(paths)}]"


def render_partition(keys: Sequence[str]) -> str:
    """Give the text of the partition that has one of `keys`, from the last directory with it."""
    pattern = rf"^.*[/\\](?:{'|'.join(map(re.escape, keys))})=([^/\\]*)[/\\]"
    value = (
        f"url_decode(regexp_extract({quote_identifier(FILE_COLUMN)}, {quote_string(pattern)}, 1))"
    )
    return f"nullif(nullif({value}, '__HIVE_DEFAULT_PARTITION__'), 'NULL')"


def alias_expressions(expressions: Mapping[str, str]) -> list[str]:
    return [f"{sql} AS {quote_identifier(name)}" for name, sql in expressions.items()]


def build_select(expressions: Mapping[str, str], relation: str, where: str | None) -> Select:
    where_clause = f" WHERE (\n{where}\n)" if where else ""
    columns = ", ".join(alias_expressions(expressions))
    return Select(f"SELECT {columns} FROM {relation}{where_clause}")
