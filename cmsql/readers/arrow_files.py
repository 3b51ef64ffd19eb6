"""Arrow IPC files and streams, which DuckDB cannot read without an extension."""

from pathlib import Path

import polars as pl

from cmsql import errors
from cmsql.readers.columns import is_used, require_file_columns
from cmsql.readers.compression import read_signature
from cmsql.readers.paths import DataFile
from cmsql.request import Request


def convert_arrow_file(file: DataFile, request: Request, temporary_directory: Path) -> DataFile:
    """Return a Parquet copy of the columns in use."""
    copy = file.create_copy(temporary_directory)
    try:
        if read_signature(file).startswith(b"ARROW1"):
            rows = pl.scan_ipc(file.path, glob=False, hive_partitioning=False)
        else:
            rows = pl.read_ipc_stream(file.path).lazy()
        names = rows.collect_schema().names()
        require_file_columns(file, request.source_columns, names)
        indexes = [index for index, name in enumerate(names) if is_used(name, request)]
        rows.select(pl.nth(indexes)).sink_parquet(copy.path, compression="lz4")
    except (pl.exceptions.PolarsError, OSError) as error:
        raise errors.Error(f"cannot read <{file.name}>: {str(error).splitlines()[0]}") from None
    return copy
