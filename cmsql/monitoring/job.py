"""One run: count the source, store the counts, and run the checks."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from os import PathLike
from pathlib import Path
from zoneinfo import ZoneInfo

import polars as pl

from cmsql.errors import Error
from cmsql.monitoring import backfill, messages, periods, store
from cmsql.monitoring.checks import assign_statuses
from cmsql.monitoring.config import RESULT_COLUMNS, Config, load_config
from cmsql.monitoring.proportions import ROW_COUNT
from cmsql.monitoring.segments import Segments
from cmsql.monitoring.source import Source
from cmsql.output.formatting import format_count


@dataclass(frozen=True, eq=False)
class Run:
    rows: pl.DataFrame  # one per segment and check, breaches first
    notes: list[str]
    exit_status: int  # 1 for a breach, else 2 if a check is undefined in every segment, else 0
    input_paths: list[Path]  # the files and globs that a report must not overwrite
    # For the report:
    config_path: Path
    config: Config
    period: date
    segments: Segments
    results: pl.DataFrame  # the intermediate columns behind `rows`, in the same order


def run_job(path: str | PathLike[str], as_of: date | str | None) -> Run:
    config_path = Path(path)
    config, directory = load_config(config_path), config_path.absolute().parent
    last_ended = periods.get_last_ended(_resolve_as_of(as_of, config), config.period)
    period = periods.get_period_start(last_ended, config.period, -config.lag)

    source, store_path = Source(config, directory), directory / Path(config.store).expanduser()
    settings = source.serialize_settings(store_path)
    previous_state = store.read_state(store_path, settings)
    since = backfill.find_first_period(config, last_ended, previous_state.last_ended)
    counts = source.count_periods(since)
    state = previous_state._replace(last_ended=last_ended)
    recorded = store.record_counts(store_path, settings, counts.drop_nulls("period"), since, state)

    segments = Segments.from_counts(recorded.counts, config, period)
    results = assign_statuses(segments, period, config)
    undefined_notes = _describe_undefined_checks(results, period, config)
    has_breach = (results["status"] == "breach").any()
    return Run(
        rows=_build_rows(results, segments, period, config),
        notes=[
            *_describe_missing_times(counts, config),
            *backfill.describe_row_losses(recorded.row_losses, config),
            *undefined_notes,
        ],
        exit_status=1 if has_breach else 2 if undefined_notes else 0,
        input_paths=[config_path.absolute(), *source.list_paths(), store_path],
        config_path=config_path,
        config=config,
        period=period,
        segments=segments,
        results=results,
    )


def _resolve_as_of(as_of: date | str | None, config: Config) -> date:
    if as_of is None:
        yesterday = datetime.now(ZoneInfo(config.timezone)).date() - timedelta(1)
        return config.as_of or yesterday
    try:
        return date.fromisoformat(f"{as_of.date() if isinstance(as_of, datetime) else as_of}")
    except ValueError:
        raise Error(f"as_of must be a date such as 2026-12-31, but is <{as_of}>.") from None


def _build_rows(
    results: pl.DataFrame, segments: Segments, period: date, config: Config
) -> pl.DataFrame:
    sentences = messages.write_messages(results, segments.format_names(), period, config)
    checks = pl.DataFrame({"measure": each.measure, "check": each.kind} for each in config.checks)
    rows = results.with_columns(
        *checks[results["check_index"]],
        pl.Series("message", sentences, pl.String),
        pl.col("status").cast(pl.String),
        period=period,
    )
    return segments.keys[results["segment_id"]].hstack(rows.select(RESULT_COLUMNS[1:]))


def _describe_missing_times(counts: pl.DataFrame, config: Config) -> list[str]:
    row_count = counts.filter(pl.col("period").is_null()).select(ROW_COUNT.sum()).item()
    rows = format_count(row_count, "row")
    return [f"Left out of every period: {rows} with no {config.time}."] if row_count else []


def _describe_undefined_checks(results: pl.DataFrame, period: date, config: Config) -> list[str]:
    period_name = periods.format_period(period, config.period)
    if (results["undefined_reason"] == "no_rows").fill_null(False).all():
        return [
            f"Nothing was checked: there are no rows in {period_name}. "
            "Check the source and the date."
        ]
    defined_indexes = set(results.filter(pl.col("status") != "undefined")["check_index"])
    return [
        f"The check on {check.measure} ({messages.describe_limit(check, config)}) is undefined in "
        f"every segment in {period_name}, so it cannot detect a breach. "
        "Each row's message gives the reason."
        for index, check in enumerate(config.checks)
        if index not in defined_indexes
    ]
