"""Generates and installs the DuckDB macros. Their definitions are in the directory `duckdb`."""

from functools import cache
from pathlib import Path
from typing import Any

from cmsql import measures
from cmsql.arguments import create_type_error, require_type
from cmsql.auc_measures import AUC_MEASURES
from cmsql.counts import CELLS, ROW_COUNTS
from cmsql.sql.environment import create_environment, load_macros

# Globs for the logs of the table formats, relative to a table's directory.
TABLE_MARKERS = ("_delta_log/*", "metadata/*.metadata.json", ".hoodie/*", "_spark_metadata/*")


def install(connection: Any, *, persist: bool = False) -> None:
    """Load the macros, such as `cm_evaluate`, into a DuckDB connection.

    Args:
        connection: A DuckDB connection.
        persist: Whether to store the macros in its database. By default they are temporary, so
            the database may be read-only.

    Returns:
        None.

    Example:
        >>> import duckdb
        >>> connection = duckdb.connect()
        >>> cmsql.install(connection)
        >>> connection.sql("SELECT cm_precision(y, s) FROM (VALUES (1, 0.9)) AS t(y, s)").fetchall()
        [(1.0,)]
    """
    if not hasattr(connection, "execute"):  # the module duckdb is its default connection
        raise create_type_error(connection, "connection", "a DuckDB connection")
    require_type(persist, bool, "persist", "True or False")
    connection.execute(generate_duckdb_macros(is_temporary=not persist))


@cache
def generate_duckdb_macros(*, is_temporary: bool = False) -> str:
    return _render_template("cmsql.sql", is_temporary)


def render_file_scan(path: str) -> str:
    """Return the SELECT with which the macros read the files at `path`."""
    import duckdb

    with duckdb.connect() as connection:
        connection.execute(_render_template("arguments.sql", is_temporary=True))
        connection.execute(_render_template("sources.sql", is_temporary=True))
        [(scan,)] = connection.execute("SELECT cm__render_source(?)", [path]).fetchall()
    return str(scan)


def _render_template(name: str, is_temporary: bool) -> str:
    template = create_environment(Path(__file__).with_name("duckdb")).get_template(name)
    return template.render(
        table_markers=TABLE_MARKERS,
        cmsql=load_macros("duckdb"),
        is_temporary=is_temporary,
        measures=measures.MEASURES,
        aggregate_measures=measures.AGGREGATE_MEASURES,
        auc_measures=list(AUC_MEASURES),
        row_counts=list(ROW_COUNTS),
        cells=list(CELLS),
    )
