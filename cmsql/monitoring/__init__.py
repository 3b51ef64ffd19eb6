"""A job that stores counts per period and segment, and checks them against limits."""

import warnings
from datetime import date
from os import PathLike
from pathlib import Path

import polars as pl

from cmsql.arguments import require_type
from cmsql.errors import Error
from cmsql.monitoring.job import Run, run_job
from cmsql.output.output_files import replace_atomically, validate_output_paths

__all__ = ["Note", "Run", "Unchecked", "monitor", "run"]


class Note(UserWarning):
    """Information about a run that its rows do not show."""


class Unchecked(Error):
    """A check was undefined in every segment. `rows` has the result, with the reasons."""

    rows: pl.DataFrame


def monitor(
    path: str | PathLike[str],
    as_of: date | str | None = None,
    *,
    report: str | PathLike[str] | None = None,
) -> pl.DataFrame:
    """Count the recent periods of a source, store the counts, and run the checks.

    Notes are issued as `Note` warnings. If a check is undefined in every segment and none is
    breached, it raises `Unchecked`, after storing the counts and writing the report.

    Args:
        path: The monitor's TOML config file.
        as_of: The last period that has ended by this date is checked. The default is the
            config's `as_of`, or else yesterday.
        report: The path of an HTML report to write. It needs the extra `plot`.

    Returns:
        One row per segment and check, breaches first.

    Example:
        >>> rows = cmsql.monitor("sample_data/monitor.toml", as_of="2026-12-31")
        >>> rows.filter(status="breach").select("region", "line", "measure").rows()
        [('north', 'auto', 'sensitivity')]
    """
    result = run(path, as_of, report=report)
    if result.exit_status == 2:
        error = Unchecked(" ".join(result.notes))
        error.rows = result.rows
        raise error
    for note in result.notes:
        warnings.warn(note, Note, stacklevel=2)
    return result.rows


def run(
    path: str | PathLike[str],
    as_of: date | str | None = None,
    *,
    report: str | PathLike[str] | None = None,
) -> Run:
    """Run a monitor as `monitor` does, but return its notes and exit status as values.

    Args:
        path: The monitor's TOML config file.
        as_of: The date of the run, as for `monitor`.
        report: The path of an HTML report to write.

    Returns:
        An object with `rows`, `notes` and `exit_status`.

    Example:
        >>> from cmsql import monitoring
        >>> monitoring.run("sample_data/monitor.toml", as_of="2026-11-30").exit_status
        0
    """
    require_type(path, str | PathLike, "path", "the path of a config file")
    require_type(as_of, date | str | None, "as_of", "a date")
    require_type(report, str | PathLike | None, "report", "a path")
    if report is None:
        return run_job(path, as_of)
    from cmsql.monitoring.report import render_report  # before the scan: the extra may be missing

    report_path = Path(report)
    validate_output_paths([report_path], [path])
    result = run_job(path, as_of)
    validate_output_paths([report_path], result.input_paths)
    with replace_atomically(report_path) as temporary_path:
        temporary_path.write_text(render_report(result), encoding="utf-8")
    return result
