"""Notes on rows that lacked a label or a score, and on an unsuitable default threshold."""

from collections.abc import Callable

import polars as pl

from cmsql.explanations import label_coverage
from cmsql.operations.evaluate import EvaluateOptions
from cmsql.operations.options import Options
from cmsql.thresholds import DEFAULT_THRESHOLD

MAX_COVERAGE_ROWS = 200_000  # a longer result is downsampled before label coverage is computed


def describe_missing_values(
    result: pl.LazyFrame, row_count: int, options: Options, noun: str
) -> list[str]:
    """Count each source row once, although every threshold and total repeats it."""
    schema = options.schema
    rows = result.filter(pl.col("grouped_by") == "") if schema.has_totals else result
    counts = pl.col("n", "missing_label", "missing_score")
    groups = rows.group_by((schema.segment_key if schema.by else pl.lit(0)).alias("key"))
    segments = groups.agg(counts.max()).collect(engine="streaming")
    labelled, unlabelled, unscored = segments.select(counts.sum()).row(0)
    notes = []
    if unlabelled or unscored:
        scope = " in segments where a threshold qualified" if segments["n"].has_nulls() else ""
        notes.append(
            f"Of {labelled + unlabelled + unscored:,} {noun}{scope}, {unlabelled:,} lacked a label "
            f"and {unscored:,} lacked a score. They are not in n."
        )
    if unlabelled and schema.has_threshold:
        if row_count > MAX_COVERAGE_ROWS and not options.has_one_row_per_segment:
            result = _downsample_thresholds(result, row_count // MAX_COVERAGE_ROWS + 1)
        coverage = label_coverage(result.collect(engine="streaming"), noun)
        notes += [coverage] if coverage else []
    return notes


def describe_default_threshold(
    result: pl.LazyFrame, options: Options, fetch_score_range: Callable[[], tuple[float, ...]]
) -> list[str]:
    """The range takes a second query, so it is fetched only if the note applies."""
    if not (isinstance(options, EvaluateOptions) and options.has_default_threshold):
        return []
    if "flagged" not in options.measures:  # a by column has that name
        return []
    sums = result.select(pl.col("flagged").sum(), (pl.col("n") + pl.col("missing_label")).sum())
    flagged, scored = sums.collect().row(0)
    if not scored or 0 < flagged < scored:
        return []
    minimum, maximum = fetch_score_range()
    return [
        f"The default threshold, {DEFAULT_THRESHOLD}, flags {'every' if flagged else 'no'} row: "
        f"the scores range from {minimum:.7g} to {maximum:.7g}. Set one with --thresholds."
    ]


def _downsample_thresholds(result: pl.LazyFrame, step: int) -> pl.LazyFrame:
    """Keep every `step`-th row, and the highest threshold, so that no segment is lost."""
    highest = result.select(pl.col("threshold").max()).collect(engine="streaming").item()
    return result.filter((pl.col("threshold") == highest) | (pl.int_range(pl.len()) % step == 0))
