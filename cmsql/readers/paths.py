"""Expands a path, directory or glob to the files that hold its data."""

import glob
import os
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from uuid import uuid4

from cmsql import errors
from cmsql.sql.duckdb_macros import TABLE_MARKERS


@dataclass(frozen=True)
class DataFile:
    name: Path  # the original, for error messages
    path: Path  # the original or a converted copy
    partitions: tuple[str, ...] = ()  # its directories named key=value, below the source

    @property
    def partition_keys(self) -> list[str]:
        return [directory.partition("=")[0] for directory in self.partitions]

    def create_copy(self, temporary_directory: Path) -> DataFile:
        """Return this file with a new path to write to, which has the same partitions."""
        directory = temporary_directory.joinpath(uuid4().hex, *self.partitions)
        directory.mkdir(parents=True)
        return replace(self, path=directory / "data")


def expand_pattern(pattern: str | os.PathLike[str]) -> list[Path]:
    """Return the matching files. The name of an existing file is not read as a glob."""
    name = os.path.expanduser(pattern)  # noqa: PTH111 (Path.expanduser raises on an unknown user)
    if os.path.isfile(name):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        return [Path(name)]
    matches = map(Path, glob.glob(name, recursive=True))  # noqa: PTH207 (the pattern may be absolute)
    return sorted(path for path in matches if path.is_file())


def convert_directory_to_glob(source: str | os.PathLike[str]) -> str:
    """Return a glob for everything in `source` if it is a directory, and otherwise `source`."""
    name = os.path.expanduser(source)  # noqa: PTH111
    return str(Path(glob.escape(name), "**")) if os.path.isdir(name) else name  # noqa: PTH112


def list_data_files(source: str | os.PathLike[str]) -> list[DataFile]:
    """Return each file once, without those that engines keep beside a table's data."""
    pattern = convert_directory_to_glob(source)
    if os.path.isfile(pattern):  # noqa: PTH113
        return [DataFile(Path(pattern), Path(pattern))]
    pattern_parts = Path(pattern).parts
    depth = len(list(takewhile(_is_literal, pattern_parts[:-1])))
    files: dict[Path, DataFile] = {}
    for path in expand_pattern(pattern):
        *directories, name = path.parts[depth:]
        is_marker = name.startswith("_") and not path.suffix  # such as _SUCCESS
        if not is_marker and not any(map(_is_work_directory, set(directories) - {*pattern_parts})):
            partitions = tuple(directory for directory in directories if "=" in directory)
            files.setdefault(path.resolve(), DataFile(path, path, partitions))
    for directory in {parent for path in files for parent in path.parents}:
        if any(next(directory.glob(marker), None) for marker in TABLE_MARKERS):
            raise errors.Error(errors.TABLE_FORMAT.format(directory))
    return list(files.values())


def _is_literal(pattern_part: str) -> bool:
    unescaped = pattern_part.replace("[[]", "").replace("[*]", "").replace("[?]", "")
    return glob.escape(unescaped) == unescaped


def _is_work_directory(name: str) -> bool:
    return name.startswith("_") and "=" not in name
