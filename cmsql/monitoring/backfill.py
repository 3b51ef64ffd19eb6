"""Which periods to recount, and which of the new counts to store."""

from datetime import date

import polars as pl

from cmsql.monitoring.config import Config
from cmsql.monitoring.periods import format_period, get_period_start
from cmsql.monitoring.proportions import ROW_COUNT
from cmsql.output.formatting import format_count
from cmsql.polars_backend.columns import to_expression

MAX_LISTED_PERIODS = 3


def find_first_period(config: Config, last_ended: date, previous_ended: date | None) -> date | None:
    """Return the first period to count, or None for all. `previous_ended` is from the last run."""
    if config.restate is None or previous_ended is None:
        return None
    # After an outage, cover every period that the first missed run would have covered.
    latest = min(last_ended, get_period_start(previous_ended, config.period, 1))
    return get_period_start(latest, config.period, 1 - config.restate)


def find_row_losses(stored: pl.DataFrame, recounted: pl.DataFrame) -> pl.DataFrame:
    """Return each period whose `new_row_count` is below `old_row_count`, and if it `is_expired`.

    Retention empties a period, or truncates the first one that still has rows. Any other loss is
    treated as a correction.
    """
    old_counts = stored.group_by("period").agg(old_row_count=ROW_COUNT.sum())
    new_counts = recounted.group_by("period").agg(new_row_count=ROW_COUNT.sum())
    new_row_count = pl.col("new_row_count")
    return (
        old_counts.join(new_counts, on="period", how="left")
        .with_columns(new_row_count.fill_null(0))
        .sort("period")
        .with_columns(is_expired=(new_row_count == 0) | (new_row_count.shift(fill_value=0) == 0))
        .filter(new_row_count < pl.col("old_row_count"))
    )


def select_changed_periods(
    stored: pl.DataFrame, recounted: pl.DataFrame, row_losses: pl.DataFrame
) -> pl.DataFrame:
    """Return the recounted rows of each period that differs from the store and is not expired."""
    all_columns = pl.struct(map(to_expression, recounted.columns))
    changed = pl.concat([stored, recounted]).filter(all_columns.is_unique()).select("period")
    changed = changed.join(row_losses.filter("is_expired"), on="period", how="anti")
    return recounted.join(changed, on="period", how="semi", maintain_order="left")


def describe_row_losses(row_losses: pl.DataFrame, config: Config) -> list[str]:
    outcomes = {
        True: "Their rows seem to have aged out of the source, so the stored counts stand.",
        False: "The new counts stand, and the earlier ones are in counts_history.",
    }
    notes = []
    for is_expired, outcome in outcomes.items():
        losses = row_losses.filter(pl.col("is_expired") == is_expired).drop("is_expired")
        items = [
            f"{format_period(period, config.period)} from {format_count(old, 'row')} to {new:,}"
            for period, old, new in losses.tail(MAX_LISTED_PERIODS).reverse().iter_rows()
        ]
        if losses.height > MAX_LISTED_PERIODS:
            items.append(f"and {losses.height - MAX_LISTED_PERIODS:,} earlier")
        if items:
            period_count = format_count(losses.height, config.period)
            notes.append(f"The source has shrunk in {period_count}: {', '.join(items)}. {outcome}")
    return notes
