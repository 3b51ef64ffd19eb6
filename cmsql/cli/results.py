"""Runs a query, and sends its result to the destinations that the options name."""

from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import polars as pl

from cmsql import errors, explanations
from cmsql.cli.notes import describe_default_threshold, describe_missing_values
from cmsql.cli.terminal import print_note, write_stdout
from cmsql.execution import embedded
from cmsql.operations.schema import ResultSchema
from cmsql.operations.score_range import ScoreRangeOptions
from cmsql.output.escaping import escape_control_characters
from cmsql.output.formats import TEXT_FORMATS
from cmsql.output.output_files import replace_atomically
from cmsql.output.plot_kinds import PlotKind
from cmsql.queries import Query
from cmsql.request import Request

FILE_FORMATS = (*TEXT_FORMATS, "parquet")


@dataclass(frozen=True)
class OutputOptions:
    format: str | None
    output: Path | None
    explain: bool
    noun: str
    plot: Path | None
    plot_kind: PlotKind | None

    def __post_init__(self) -> None:
        if self.plot_kind and not self.plot:
            raise errors.Error("--plot-kind needs --plot FILE.")
        is_consistent = self.format in (None, self.effective_format)
        if self.output and not (self.effective_format in FILE_FORMATS and is_consistent):
            raise errors.Error(
                f"cannot write <{self.output}>{f' as {self.format}' if self.format else ''}. "
                "End its name in .csv, .json or .parquet, which sets the format."
            )

    @property
    def effective_format(self) -> str:
        suffix = self.output.suffix.lower().lstrip(".") if self.output else ""
        return suffix if suffix in FILE_FORMATS else self.format or "table"


def run_query(
    query: Query, connection: str | None, dialect: str | None, options: OutputOptions
) -> None:
    """Print or replace nothing until every step that can fail has succeeded."""
    if options.plot:
        from cmsql import plots  # before the query runs, as the extra may be missing
    schema = query.request.options.schema
    # Label coverage needs the measure `flagged`, whether or not it was requested.
    request = replace(query.request, options=query.request.options.with_workload())
    with _open_result(replace(query, request=request), connection, dialect) as full_result:
        result = full_result.select(pl.selectors.by_name(schema.columns))
        row_count = result.select(pl.len()).collect().item()
        notes = describe_missing_values(full_result, row_count, request.options, options.noun)
        notes += describe_default_threshold(
            full_result, request.options, partial(_fetch_score_range, query, connection, dialect)
        )
        explanation = _explain_result(result, row_count, schema, options) if options.explain else ""
        with ExitStack() as replacements:
            if options.plot:
                has_one_row = query.request.options.has_one_row_per_segment
                plot_kind = options.plot_kind or ("segments" if has_one_row else "measures")
                chart = plots.plot(result.collect(), plot_kind)
                plots.save(chart, replacements.enter_context(replace_atomically(options.plot)))
            if options.output:
                temporary_path = replacements.enter_context(replace_atomically(options.output))
                _write_file(result, temporary_path, options.effective_format)
        if not options.output:
            print_result(result, row_count, options.effective_format, schema)
    if explanation and options.effective_format in TEXT_FORMATS and not options.output:
        print_note(explanation, allowed_controls="\n")  # stdout must remain valid CSV or JSON
    elif explanation:
        separator = "" if options.output else "\n"
        write_stdout([separator, escape_control_characters(explanation, "\n"), "\n"])
    for note in notes:
        print_note(note)


def print_result(
    result: pl.LazyFrame, row_count: int, output_format: str, schema: ResultSchema | None
) -> None:
    """Print a result with `schema`, or with None the checks of a monitor."""
    if output_format in TEXT_FORMATS:
        write_stdout(TEXT_FORMATS[output_format](result))
        return
    from cmsql.output import tables  # only on use, since rich is slow to import

    if schema:
        write_stdout([tables.render_result(result, row_count, schema)])
    else:
        write_stdout([tables.render_checks(result, row_count)])
    if row_count > tables.MAX_ROWS:
        print_note(f"Showing {tables.MAX_ROWS} of {row_count:,} rows. --format csv gives them all.")


def _open_result(
    query: Query, connection: str | None, dialect: str | None
) -> AbstractContextManager[pl.LazyFrame]:
    if embedded.accepts_connection(connection):
        return embedded.scan_result(query.request, query.source, connection, query.encoding)
    return nullcontext(query.collect(connection, dialect=dialect).lazy())


def _fetch_score_range(
    query: Query, connection: str | None, dialect: str | None
) -> tuple[float, ...]:
    request = Request(
        ScoreRangeOptions(), {"score": query.request.columns["score"]}, query.request.where
    )
    return replace(query, request=request).collect(connection, dialect=dialect).row(0)


def _explain_result(
    result: pl.LazyFrame, row_count: int, schema: ResultSchema, options: OutputOptions
) -> str:
    if row_count > explanations.MAX_ROWS:
        raise errors.Error(
            f"--explain takes at most {explanations.MAX_ROWS} result rows, but this has "
            f"{row_count:,}. Request fewer thresholds or segments, or use cmsql choose."
        )
    return explanations.explain(result.collect(), options.noun, schema.is_weighted)


def _write_file(result: pl.LazyFrame, path: Path, output_format: str) -> None:
    if output_format == "parquet":
        result.sink_parquet(path)
        return
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(TEXT_FORMATS[output_format](result))
