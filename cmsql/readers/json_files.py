"""JSON as a scan of text. Objects are untyped, so a key may change type or first appear late."""

from collections.abc import Sequence

from cmsql import errors
from cmsql.readers.cells import detect_decimal_mark
from cmsql.readers.columns import DUPLICATE_COLUMN, find_matching_indexes, locate_column
from cmsql.readers.duckdb_sql import (
    FILE_OPTIONS,
    Session,
    quote_string,
    render_partition,
    render_paths,
)
from cmsql.readers.paths import DataFile
from cmsql.readers.scans import (
    SAMPLE_ROW_COUNT,
    TOTALS_COLUMN,
    Scan,
    open_text,
    read_tail,
    render_cell,
)


def scan_json(session: Session, files: list[DataFile], names: Sequence[str]) -> list[Scan]:
    for file in files:
        _reject_truncated_array(file)
    objects = f"read_json_objects({render_paths(files)}, format = 'auto', {FILE_OPTIONS})"
    keys = _fetch_keys(session, objects, names)
    partition_keys = sorted(set.intersection(*(set(file.partition_keys) for file in files)))
    pointers: list[str] = []
    cells = []
    for cell_index, name in enumerate(names):
        if find_matching_indexes(name, partition_keys) and not find_matching_indexes(name, keys):
            key = partition_keys[locate_column(name, partition_keys)]
            cells.append(render_cell(render_partition([key]), cell_index))
            continue
        # Keys that differ only in case are one column, unless more than one of them is requested.
        is_unique = len(find_matching_indexes(name, names)) == 1
        key_indexes = find_matching_indexes(name, keys) if is_unique else []
        values: list[str] = []
        for key in (keys[index] for index in key_indexes or [locate_column(name, keys)]):
            pointers.append(quote_string("/" + key.replace("~", "~0").replace("/", "~1")))
            values.insert(0 if key == name else len(values), f"cells[{len(pointers)}]")
        cells.append(render_cell(f"coalesce({', '.join(values)})", cell_index))
    extracted = (
        f"SELECT *, json_extract_string(json, [{', '.join(pointers)}]) AS cells FROM {objects}"
    )
    sql = f"SELECT {', '.join(cells)}, NULL AS {TOTALS_COLUMN} FROM ({extracted})"
    rows = session.fetch_rows(f"{sql} LIMIT {SAMPLE_ROW_COUNT}")
    marks = (detect_decimal_mark({row[i] for row in rows} - {None}) for i in range(len(names)))
    # A JSON number has a decimal point, whatever the strings beside it have.
    return [Scan(sql, ["unknown" if mark == "," else mark for mark in marks])]


def _fetch_keys(session: Session, objects: str, names: Sequence[str]) -> list[str]:
    """Return the keys of all objects, or `names` if there are none."""
    key_lists = f"SELECT DISTINCT json_keys(json) AS keys FROM {objects}"
    repeats = session.fetch_rows(
        "SELECT key, max(len(list_filter(keys, lambda other: other = key))) FROM ("
        f"SELECT unnest(keys) AS key, keys FROM ({key_lists})"
        ") GROUP BY key ORDER BY key"
    )
    for key, count in repeats:
        if count > 1 and find_matching_indexes(key, names):
            raise errors.Error(DUPLICATE_COLUMN.format(count, key))
    return [key for key, _ in repeats] or list(names)


def _reject_truncated_array(file: DataFile) -> None:
    """DuckDB accepts an array that ends after a comma."""
    with open_text(file) as text:
        is_array = text.read(1000).lstrip().startswith("[")
    if is_array and not read_tail(file).rstrip().endswith("]"):
        raise errors.Error(f"<{file.name}> is truncated: its JSON array has no closing bracket.")
