"""How many rows have a label, on each side of the threshold."""

import polars as pl

from cmsql.arguments import require_type
from cmsql.arithmetic import PYTHON_ARITHMETIC
from cmsql.counts import CELLS, Counts
from cmsql.operations import infer_schema
from cmsql.output.formatting import Row, describe_threshold, format_fraction

MIN_COVERAGE = 0.1  # a side of the threshold with a smaller proportion of labels gets a warning


def label_coverage(result: pl.DataFrame, noun: str = "rows") -> str | None:
    """State what proportion of the flagged and of the unflagged rows have a label.

    Args:
        result: A result of `evaluate`, `choose` or `auc`. Without the measure `flagged`, only
            the overall proportion is stated.
        noun: The plural noun for its rows.

    Returns:
        The sentences, or None if every scored row has a label.

    Example:
        >>> from cmsql.explanations import label_coverage
        >>> investigated = claims.with_columns(pl.when(pl.col("score") >= 0.5).then("is_fraud"))
        >>> label_coverage(investigated.cm.evaluate("is_fraud", "score"), "claims")
        'Labels cover 3 of 5 (60.0%) scored claims.'
    """
    require_type(noun, str, "noun", "a string")
    schema = infer_schema(result)
    rows = result.filter(pl.col("n").is_not_null())
    if schema.has_totals and rows.height:
        # Each grouping set counts every row once. Chosen thresholds are those of the finest.
        select = max if schema.objective_columns else min
        names = rows["grouped_by"].unique().sort()
        grouped_by = select(names, key=lambda name: len(schema.grouping_sets[name]))
        rows = rows.filter(pl.col("grouped_by") == grouped_by)
    segments = rows.filter(schema.segment_key.is_first_distinct())
    labelled, unlabelled = segments.select("n", "missing_label").sum().row(0)
    if not unlabelled:
        return None
    scope = " (of the segments where a threshold qualified)" if result["n"].has_nulls() else ""
    fraction = format_fraction(labelled, labelled + unlabelled)
    overall = f"Labels cover {fraction} scored {noun}{scope}"
    if "flagged" not in schema.measures:
        return f"{overall}."
    counts = rows.select(
        *CELLS, "threshold", "n", "missing_label", "flagged", key=schema.segment_key
    )
    row, threshold_text = _find_largest_imbalance(counts, schema.is_weighted)
    has_several_thresholds = segments.height < rows.height
    # Some threshold of any sweep isolates a few unlabelled rows, which needs no warning.
    min_row_count = row["missing_label"] / 2 if has_several_thresholds and schema.is_weighted else 0
    warnings = list_coverage_warnings(row, noun, threshold_text, schema.is_weighted, min_row_count)
    if schema.is_weighted:
        advice = "Evaluate without weight to see how many of those were flagged."
        return " ".join([f"{overall}.", advice, *warnings])
    sides = " and ".join(
        f"{format_fraction(labelled, scored)} {side}"
        for side, (labelled, scored) in _count_sides(row).items()
        if scored
    )
    reason = ", where the two differ most" if has_several_thresholds else ""
    return " ".join([f"{overall}: {sides} {threshold_text}{reason}.", *warnings])


def list_coverage_warnings(
    row: Row, noun: str, threshold_text: str, is_weighted: bool, min_row_count: float = 0
) -> list[str]:
    """Return a sentence for each side with more than `min_row_count` rows and too few labels."""
    return [
        f"{'Hardly any' if labelled else 'None'} of the {noun} {side} {threshold_text} have a label"
        f"{' and a weight' if is_weighted else ''}, so measures that count them can mean nothing."
        for side, (labelled, scored) in _count_sides(row).items()
        if scored > min_row_count
        and (labelled == 0 if is_weighted else labelled < scored * MIN_COVERAGE)
    ]


def extract_counts(row: Row) -> Counts:
    cells = {name: row[name] for name in (*CELLS, "flagged")}
    return Counts(PYTHON_ARITHMETIC, **cells, scored=row["n"] + row["missing_label"])


def _find_largest_imbalance(counts: pl.DataFrame, is_weighted: bool) -> tuple[Row, str]:
    """Return the summed counts at the threshold that best separates the labelled rows."""
    if counts["threshold"].n_unique() * counts["key"].n_unique() == counts.height:
        # All segments have the same thresholds.
        counts = counts.drop("key").group_by("threshold").sum().with_columns(key=0)
    predicted_positive = pl.col("tp") + pl.col("fp")
    predicted_negative = pl.col("fn") + pl.col("tn")
    flagged = pl.col("flagged").cast(pl.Float64)
    unflagged = pl.col("n") + pl.col("missing_label") - flagged
    if is_weighted:  # a sum of weights shows only whether a side has no label at all
        imbalance = (predicted_positive == 0) * flagged + (predicted_negative == 0) * unflagged
    else:
        imbalance = (predicted_positive * unflagged - predicted_negative * flagged).abs()
    selected = (
        counts.filter(imbalance == imbalance.max().over("key"))
        .sort("threshold")
        .unique("key", keep="last")
    )
    threshold_text = "at each segment's threshold"
    if selected["threshold"].n_unique() == 1:
        threshold_text = describe_threshold(selected["threshold"][0])
    return selected.drop("key", "threshold").sum().row(0, named=True), threshold_text


def _count_sides(row: Row) -> dict[str, tuple[float, float]]:
    """Return the labelled and the scored rows on each side of the threshold."""
    counts = extract_counts(row)
    return {
        "flagged": (counts.predicted_positive, counts.flagged),
        "not flagged": (counts.predicted_negative, counts.scored - counts.flagged),
    }
