"""Selects the reader for a path, directory or glob."""

import os
import re
from pathlib import Path

from cmsql import errors
from cmsql.readers import compression
from cmsql.readers.arrow_files import convert_arrow_file
from cmsql.readers.duckdb_sql import ResolvedSource, Session
from cmsql.readers.parquet import read_parquet
from cmsql.readers.paths import DataFile, list_data_files
from cmsql.readers.text_files import read_text_files
from cmsql.request import Request

_SUFFIXES = {
    "CSV": (".csv", ".tsv"),
    "JSON": (".json", ".jsonl", ".ndjson"),
    "Parquet": (".parquet", ".pq"),
    "Arrow": (".arrow", ".arrows", ".feather", ".ipc"),
    "workbook": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "database": (".duckdb", ".ddb", ".db"),
    "zip": (".zip",),
}
# For any other name, such as that of standard input.
_SIGNATURES = {
    "JSON": rb'\s*(\[\s*)?\{\s*"',
    "Parquet": rb"PAR1",
    "Arrow": rb"ARROW1|\xff\xff\xff\xff",
    "workbook": rb"PK\x03\x04",
}
_UNREADABLE_FORMATS = {
    "database": "is a database. Connect to it, and name a table as the source.",
    "zip": "is an archive. Extract it first.",
}


def read_files(
    session: Session,
    request: Request,
    source: str | os.PathLike[str],
    encoding: str | None,
    normalizes_csv: bool,
) -> ResolvedSource:
    """`normalizes_csv` reads CSV through a normalized copy, for files that DuckDB rejects."""
    directory = session.temporary_directory
    files = [compression.decompress_file(file, directory) for file in list_data_files(source)]
    if not files:
        raise errors.Error(_describe_missing_file(os.fspath(source)))
    # Engines write an empty file for a part that has no rows.
    files = [file for file in files if file.path.stat().st_size]
    if not files:
        raise errors.Error(f"<{source}> is empty. It needs at least a header row.")
    file_format, *other_formats = sorted({_detect_format(file) for file in files})
    if other_formats:
        listing = " and ".join([file_format, *other_formats])
        raise errors.Error(f"<{source}> has {listing} files. Give a glob that matches one format.")
    if file_format == "Arrow":
        files = [convert_arrow_file(file, request, directory) for file in files]
    if file_format in ("Arrow", "Parquet"):
        return ResolvedSource(request, read_parquet(session, request, files))
    return read_text_files(session, request, files, file_format, encoding, normalizes_csv)


def _detect_format(file: DataFile) -> str:
    name = Path(file.name.name.lower())
    suffix = Path(name.stem).suffix if name.suffix in compression.SUFFIXES else name.suffix
    signature = compression.read_signature(file)
    candidates = [
        *(each for each, suffixes in _SUFFIXES.items() if suffix in suffixes),
        *(each for each, pattern in _SIGNATURES.items() if re.match(pattern, signature)),
        "CSV",
    ]
    if candidates[0] in _UNREADABLE_FORMATS:
        raise errors.Error(f"<{file.name}> {_UNREADABLE_FORMATS[candidates[0]]}")
    return candidates[0]


def _describe_missing_file(name: str) -> str:
    if "://" in name:  # not echoed, as it may contain a secret
        return "the source is a URL, but files must be local. Download it, or read it in a query."
    if os.path.isdir(name):  # noqa: PTH112
        return f"the directory <{name}> has no data files."
    return f"there is no file <{name}>. Check the path. To read a table, give a connection."
