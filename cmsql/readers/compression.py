"""Decompresses files here, as DuckDB sets no limit and its release 1.4 accepts a truncated gzip."""

import re
from importlib import import_module
from pathlib import Path

from cmsql import errors
from cmsql.readers.paths import DataFile

MAX_EXPANDED_BYTES, MAX_EXPANSION_RATIO = 10**9, 200  # a file may exceed one, but not both
CHUNK_BYTES = 1 << 22
SUFFIXES = (".gz", ".zst", ".bz2", ".xz")

_MODULES_BY_SIGNATURE = {
    rb"\x1f\x8b": "gzip",
    rb"\x28\xb5\x2f\xfd": "compression.zstd",
    rb"BZh\d(1AY|\x17rE)": "bz2",
    rb"\xfd7zXZ": "lzma",
}


def read_signature(file: DataFile) -> bytes:
    try:
        with file.path.open("rb") as content:
            return content.read(16)
    except OSError as error:
        raise errors.Error(f"cannot read <{file.name}>: {error.strerror}") from None


def decompress_file(file: DataFile, temporary_directory: Path) -> DataFile:
    """Return a decompressed copy, or `file` if it is not compressed."""
    signature = read_signature(file)
    for pattern, module_name in _MODULES_BY_SIGNATURE.items():
        if re.match(pattern, signature):
            return _write_copy(file, file.create_copy(temporary_directory), module_name)
    return file


def limit_expansion(file: DataFile, expanded_bytes: int) -> None:
    if expanded_bytes > max(MAX_EXPANDED_BYTES, MAX_EXPANSION_RATIO * file.name.stat().st_size):
        raise errors.Error(
            f"<{file.name}> expands to more than both {MAX_EXPANDED_BYTES / 10**9:g} GB and "
            f"{MAX_EXPANSION_RATIO} times its size. If you trust it, decompress it first."
        )


def _write_copy(file: DataFile, copy: DataFile, module_name: str) -> DataFile:
    try:
        with import_module(module_name).open(file.path) as content, copy.path.open("wb") as output:
            while chunk := content.read(CHUNK_BYTES):
                limit_expansion(file, output.tell() + len(chunk))
                output.write(chunk)
    except errors.Error:
        raise
    except Exception as error:  # each module has its own exception for corrupt data
        raise errors.Error(f"cannot read <{file.name}>: {error}") from None
    return copy
