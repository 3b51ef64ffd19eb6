"""Each result in a sentence: the segment, the counts and the limit."""

from datetime import date

import polars as pl

from cmsql.monitoring.config import Check, Config
from cmsql.monitoring.periods import format_period
from cmsql.monitoring.proportions import PROPORTIONS, ROW_COUNT, SIDES
from cmsql.output.formatting import Row, describe_threshold, format_count, format_percent


def describe_limit(check: Check, config: Config) -> str:
    if check.baseline:
        drop = format_count(round(check.limit * 100, 10), "point")
        return f"at most {drop} below the {format_count(check.baseline, config.period)} before"
    return f"{check.kind.replace('_', ' ')} {check.limit * 100:.10g}%"


def write_messages(
    results: pl.DataFrame, segment_names: list[str], period: date, config: Config
) -> list[str]:
    period_name = format_period(period, config.period)
    threshold_text = describe_threshold(config.fixed_threshold)
    limits = [describe_limit(check, config) for check in config.checks]
    rows = results.with_columns(
        row_count=ROW_COUNT,
        **{f"{side.name}_counts": pl.concat_list(side.labelled, side.scored) for side in SIDES},
    )

    def write_message(row: Row) -> str:
        check = config.checks[row["check_index"]]
        if row["undefined_reason"]:
            finding = _describe_undefined(row, check, config)
        else:
            finding = _describe_value(row, check, threshold_text)
        status = _describe_status(row, check, f"the limit of {limits[row['check_index']]}")
        segment = segment_names[row["segment_id"]]
        return f"{segment}: in {period_name}, {check.measure} {finding}, {status}."

    return [write_message(row) for row in rows.iter_rows(named=True)]


def _describe_value(row: Row, check: Check, threshold_text: str) -> str:
    proportion = PROPORTIONS[check.measure]
    numerator, denominator = row["numerator"], row["denominator"]
    noun = "row" if denominator == 1 else "rows"
    population = proportion.population.format(noun=noun, at=threshold_text)
    outcome = proportion.outcome.format(at=threshold_text)
    if numerator == 1:
        outcome = outcome.replace("were", "was")
    counts = f"{numerator:,} of {denominator:,} {population} {outcome}"
    finding = f"was {format_percent(row['value'])} ({counts})"
    if not check.baseline:
        return finding
    reason = row["baseline_undefined_reason"]
    if reason in ("no_rows", "zero_denominator"):
        return f"{finding} with no baseline"
    if reason:
        return f"{finding} with too few labels on the baseline's {reason} rows"
    counts = f"{row['baseline_numerator']:,} of {row['baseline_denominator']:,}"
    return f"{finding} against a baseline of {format_percent(row['baseline_value'])} ({counts})"


def _describe_undefined(row: Row, check: Check, config: Config) -> str:
    reason = row["undefined_reason"]
    if reason == "no_rows":
        return "is undefined: the segment had rows in earlier periods but has 0 in this one"
    if reason == "zero_denominator":
        proportion = PROPORTIONS[check.measure]
        rows = format_count(row["row_count"], "row")
        if proportion.sides and row["n"] < row["row_count"]:
            rows = f"the {row['n']:,} of {rows} with a label and a score"
        return f"is undefined: among {rows}, {proportion.undefined_reason}"
    labelled, scored = row[f"{reason}_counts"]
    return (
        f"is undefined: labels cover only {labelled:,} of {format_count(scored, reason + ' row')} "
        f"and min_labelled is {config.min_labelled * 100:.10g}%"
    )


def _describe_status(row: Row, check: Check, limit: str) -> str:
    if row["status"] != "inconclusive":
        return {
            "breach": f"which breaks {limit}",
            "ok": f"which is within {limit}",
            "undefined": f"so {limit} is unchecked",
        }[row["status"]]
    excess = (row["value"] - row["limit"]) * (1 if check.kind == "at_most" else -1)
    if excess > 1e-12:  # a baseline minus max_drop has a rounding error
        return f"which is past {limit}, but that may be chance"
    return f"which meets {limit}, but that may be chance"
