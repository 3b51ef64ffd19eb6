"""Parquet, as a plain scan that prunes columns, row groups and partitions."""

import re
from collections import defaultdict
from pathlib import Path
from urllib.parse import unquote

from cmsql import errors
from cmsql.readers import columns
from cmsql.readers.duckdb_sql import (
    FILE_COLUMN,
    FILE_OPTIONS,
    Session,
    quote_identifier,
    render_partition,
    render_paths,
)
from cmsql.readers.paths import DataFile
from cmsql.readers.text_table import LOSSLESS_TYPES
from cmsql.request import Request, Select

type Schema = list[tuple[str, str | None]]  # the name and physical type of each column

_NULL_PARTITIONS = {"NULL", "__HIVE_DEFAULT_PARTITION__"}


def read_parquet(session: Session, request: Request, files: list[DataFile]) -> Select:
    schemas = _fetch_schemas(session, files)
    stored_names = sorted({name for schema in schemas for name, _ in schema})
    partition_keys = [
        key
        for key in dict.fromkeys(key for file in files for key in file.partition_keys)
        if columns.is_used(key, request) and not columns.find_matching_indexes(key, stored_names)
    ]
    _validate_schemas(request, dict(zip(files, schemas, strict=True)), partition_keys)
    selected = [f"* EXCLUDE ({quote_identifier(FILE_COLUMN)})"]
    selected += (_render_partition_column(key, files) for key in partition_keys)
    # Without union_by_name, later files are cast to the first one's types, which can round.
    # Without can_have_nan, DuckDB trusts statistics from which some writers omit NaN.
    options = f"union_by_name = {len(files) > 1}, can_have_nan = true, {FILE_OPTIONS}"
    return Select(
        f"SELECT {', '.join(selected)} FROM read_parquet({render_paths(files)}, {options})"
    )


def _fetch_schemas(session: Session, files: list[DataFile]) -> list[Schema]:
    """Return the top-level columns of each file. DuckDB lists a schema's tree depth first."""
    nodes = f"SELECT file_name, name, type, num_children FROM parquet_schema({render_paths(files)})"
    schemas: dict[str, Schema] = {}
    nested_counts: dict[str, int] = defaultdict(int)  # the descendants that are still to come
    for path, name, type_name, child_count in session.fetch_rows(nodes):
        if path not in schemas:
            schemas[path] = []
            continue
        if nested_counts[path]:
            nested_counts[path] -= 1
        else:
            schemas[path].append((name, type_name))
        nested_counts[path] += child_count or 0
    by_path = {Path(path).resolve(): schema for path, schema in schemas.items()}
    return [by_path[file.path.resolve()] for file in files]


def _validate_schemas(
    request: Request, schemas: dict[DataFile, Schema], partition_keys: list[str]
) -> None:
    """Reject files whose union would add missing values, or cast a float32 score to double."""
    all_names = {name for schema in schemas.values() for name, _ in schema}
    in_condition = [name for name in all_names if columns.is_in_condition(name, request.where)]
    score, score_types = request.columns["score"], set()
    for file, schema in schemas.items():
        names = [name for name, _ in schema]
        available = [*names, *(key for key in file.partition_keys if key in partition_keys)]
        try:
            for name in (*request.source_columns, *in_condition, *partition_keys):
                columns.locate_column(name, available)
            columns.reject_duplicate_columns(request, names)
        except errors.Error as error:
            raise errors.Error(f"in <{file.name}>, {error}") from None
        score_types |= {schema[index][1] for index in columns.find_matching_indexes(score, names)}
    if len(schemas) > 1 and {"FLOAT", "DOUBLE"} <= score_types:
        raise errors.Error(
            f"<{score}> is float32 in some files and double in others, and the two types compare "
            "with a threshold differently. Store one type, or evaluate the files separately."
        )


def _render_partition_column(key: str, files: list[DataFile]) -> str:
    directories = {name for file in files for name in file.partitions if name.startswith(f"{key}=")}
    values = {unquote(name.partition("=")[2]) for name in directories} - _NULL_PARTITIONS
    fitting_types = (
        type_name
        for type_name in ("BIGINT", "DATE")
        if all(re.fullmatch(LOSSLESS_TYPES[type_name], value) for value in values)
    )
    value = f"CAST({render_partition([key])} AS {next(fitting_types, 'VARCHAR')})"
    return f"{value} AS {quote_identifier(key)}"
