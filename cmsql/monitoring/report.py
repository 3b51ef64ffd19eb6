"""The report: one HTML file that needs no network."""

from typing import Any

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined

from cmsql.monitoring.charts import draw_trends
from cmsql.monitoring.checks import STATUSES
from cmsql.monitoring.job import Run
from cmsql.monitoring.messages import describe_limit
from cmsql.monitoring.periods import format_period
from cmsql.monitoring.proportions import SIDES
from cmsql.output.formatting import describe_threshold, format_count, format_percent

MAX_CHARTED_SEGMENTS = 12  # the worst ones; the table has them all
MAX_LISTED_BREACHES = 5


def render_report(run: Run) -> str:
    config, results = run.config, run.results.with_columns(run.rows["message"])
    segments = _summarize_segments(run, results)
    charted = [
        segment
        for rank, segment in enumerate(segments)
        if rank < MAX_CHARTED_SEGMENTS or segment["is_grand_total"]
    ]
    if charted:
        selected = run.segments.select_segments([segment["segment_id"] for segment in charted])
        for segment, svg in zip(charted, draw_trends(selected, run.period, config), strict=True):
            segment["svg"] = svg
    environment = Environment(
        loader=PackageLoader("cmsql.monitoring", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = lambda proportion: (
        "undefined" if proportion is None else format_percent(proportion)
    )
    environment.filters["count"] = "{:,}".format
    return environment.get_template("report.html").render(
        run=run,
        period_name=format_period(run.period, config.period),
        threshold_text=describe_threshold(config.fixed_threshold),
        format_count=format_count,
        status_counts={status: results["status"].eq(status).sum() for status in STATUSES},
        breaches=results.filter(status="breach")["message"].head(MAX_LISTED_BREACHES).to_list(),
        checks=[(check.measure, describe_limit(check, config)) for check in config.checks],
        segments=segments,
        charted=charted,
    )


def _summarize_segments(run: Run, results: pl.DataFrame) -> list[dict[str, Any]]:
    """Return each segment's counts and results, in the order of its worst result."""
    names, grouped_by = run.segments.format_names(), run.segments.keys["grouped_by"].to_list()
    check_results = pl.struct("status", "value", "low", "high", "message").sort_by("check_index")
    counts = run.segments.pool_periods(run.period, run.period)
    segments = (
        results.group_by("segment_id", maintain_order=True)
        .agg(pl.col("status").first(), results=check_results)
        .join(counts, on="segment_id", maintain_order="left")
        .with_columns(**{f"{side.name}_coverage": side.coverage for side in SIDES})
    )
    return [
        {
            **row,
            "name": names[row["segment_id"]],
            "is_grand_total": not grouped_by[row["segment_id"]],
        }
        for row in segments.iter_rows(named=True)
    ]
