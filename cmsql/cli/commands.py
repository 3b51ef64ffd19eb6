"""The commands."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from cmsql import errors, queries
from cmsql.cli import arguments
from cmsql.cli.group import CommandGroup
from cmsql.cli.results import OutputOptions, print_result, run_query
from cmsql.cli.streams import spool_stream
from cmsql.cli.terminal import print_note, write_stdout
from cmsql.execution import embedded
from cmsql.output.output_files import list_possible_paths, validate_output_paths
from cmsql.readers.paths import convert_directory_to_glob
from cmsql.sql.sources import is_path


@click.group(
    cls=CommandGroup,
    context_settings={"terminal_width": 100, "help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="cmsql", prog_name="cmsql")
def main() -> None:
    """Evaluate a binary classifier where its data lives."""


@main.command()
@arguments.add_source_options
@arguments.add_measure_options
@arguments.add_output_options
def evaluate(**options: Any) -> None:
    """Confusion counts and measures for every segment at every threshold.

    SOURCE is a file, a directory, a quoted glob, - for standard input, or a table with --connect.
    """
    _run_operation(queries.evaluate, **options)


@main.command()
@arguments.add_source_options
@arguments.add_measure_options
@arguments.add_objective_options
@arguments.add_output_options
def choose(maximize: str, subject_to: str | None, **options: Any) -> None:
    """Each segment's best threshold.

    SOURCE is as for evaluate.
    """
    if options["thresholds"] is None and options["threshold_column"] is None:
        options["thresholds"] = "all"

    def build_query(source: queries.Source, **keywords: Any) -> queries.Query:
        return queries.evaluate(source, **keywords).choose(maximize=maximize, subject_to=subject_to)

    _run_operation(build_query, **options)


@main.command()
@arguments.add_source_options
@arguments.add_output_options
def auc(**options: Any) -> None:
    """Exact ROC AUC and average precision for every segment.

    SOURCE is as for evaluate.
    """
    _run_operation(queries.auc, **options)


@main.command()
@click.option("--dbt", is_flag=True, help="Print the generated part of the dbt package.")
def macros(dbt: bool) -> None:
    """Print the DuckDB macros."""
    from cmsql.sql.dbt_package import generate_dbt_macros
    from cmsql.sql.duckdb_macros import generate_duckdb_macros

    write_stdout([generate_dbt_macros() if dbt else generate_duckdb_macros()])


@main.command()
@arguments.add_monitor_options
def monitor(config: Path, as_of: datetime | None, format: str | None, report: Path | None) -> None:
    """Count recent periods and run the checks in a TOML file."""
    from cmsql import monitoring

    run = monitoring.run(config, as_of, report=report)
    print_result(run.rows.lazy(), run.rows.height, format or "table", schema=None)
    for note in run.notes:
        print_note(note)
    sys.exit(run.exit_status)


def _run_operation(
    build_query: Callable[..., queries.Query],
    source: str | None,
    query: str | None,
    connect: str | None,
    dialect: str | None,
    sql: str | None,
    **options: Any,
) -> None:
    if (source is None) == (query is None):
        raise errors.Error("give either a file or table as SOURCE, or a SELECT with --query.")
    output = OutputOptions(**{each.name: options.pop(each.name) for each in fields(OutputOptions)})
    if sql is not None:
        if output.output or output.plot or output.explain:
            raise errors.Error(
                "--sql runs nothing, so it cannot be used with --output, --plot or --explain."
            )
        operation = build_query(source if query is None else queries.query(query), **options)
        write_stdout([operation.sql(sql), "\n"])
        return
    with spool_stream(source) as source, _explain_commas(options["by"] or ()):
        operation = build_query(source if query is None else queries.query(query), **options)
        default_url = os.environ.get(arguments.CONNECT_VARIABLE, "")
        if connect is None and not is_path(operation.source, default_url.partition(":")[0]):
            connect = default_url or None
        database = connect if embedded.accepts_connection(connect, dialect) else None
        paths_in_sql = [*list_possible_paths(query), *list_possible_paths(options["where"])]
        files = source and convert_directory_to_glob(source)
        validate_output_paths(
            [output.output, output.plot], [files or "", database or "", *paths_in_sql]
        )
        run_query(operation, connect, dialect, output)


@contextmanager
def _explain_commas(by: Sequence[str]) -> Iterator[None]:
    """A column's name may have a comma, so --by is not split, but an error for it gets a hint."""
    try:
        yield
    except errors.Error as error:
        for name in by:
            if "," in name and name.lower() in str(error).lower():
                repeated = " ".join(f"--by {part.strip()}" for part in name.split(","))
                raise errors.Error(
                    f"{str(error).rstrip('.')}. For several columns, repeat the option: {repeated}"
                ) from None
        raise
