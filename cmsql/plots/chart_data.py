"""The data of a chart: few rows, under field names that do not come from the user."""

import polars as pl

from cmsql import errors
from cmsql.arithmetic import POLARS_ARITHMETIC
from cmsql.counts import CELLS, Counts
from cmsql.operations.schema import ResultSchema
from cmsql.output.formatting import TOTAL_LABEL, format_keys

MAX_SEGMENTS = 200
MAX_MARKED_POINTS = 12  # a curve with at most this many points has a marker on each
COUNTS = Counts(POLARS_ARITHMETIC, *(pl.col(cell).cast(pl.Float64) for cell in CELLS))


def label_segments(result: pl.DataFrame, schema: ResultSchema) -> pl.DataFrame:
    """Replace the keys of `result` by one label, `segment`, and by `is_total`."""
    keys = result.select(key=schema.segment_key).with_row_index()
    first_indexes = keys.select(pl.col("index").min().over("key")).to_series()
    segments = result[first_indexes.unique().sort()]
    if segments.height > MAX_SEGMENTS:
        raise errors.Error(
            f"a plot takes at most {MAX_SEGMENTS} segments, but this has {segments.height:,}. "
            "Filter it, or use fewer by columns."
        )
    key_texts = [format_keys(row, schema).values() for row in segments.iter_rows(named=True)]
    labels = [", ".join(texts) or "All rows" for texts in key_texts]
    segment_ids = first_indexes.rank("dense") - 1
    rows = result.select(pl.nth(range(len(schema.key_columns), result.width))).with_columns(
        segment=pl.Series(labels, dtype=pl.Enum(labels)).gather(segment_ids),
        is_total=pl.Series([TOTAL_LABEL in texts for texts in key_texts]).gather(segment_ids),
    )
    if rows.select("segment", *schema.index_columns).n_unique() < rows.height:
        raise errors.Error(
            "the result repeats a segment and threshold. "
            "Move the column that distinguishes those rows to the by columns."
        )
    return rows


def downsample_curve(points: pl.DataFrame, bin_count: int) -> pl.DataFrame:
    """Keep each curve's first, last, lowest and highest point in each bin of the x axis.

    Undefined points form groups of their own, so the ends of a gap stay exact. `x` must be
    monotonic along a curve.
    """
    x, y, index = pl.col("x"), pl.col("y"), pl.col("index")
    points = points.with_columns(x=pl.when(x.is_finite()).then(x))
    points = points.with_columns(y=pl.when(x.is_not_null()).then(y)).with_row_index()
    x_bin = ((x - x.min()) / (x.max() - x.min()) * bin_count).floor().cast(pl.Int32, strict=False)
    extremes = pl.concat_list(
        index.sort_by("threshold").first(),
        index.sort_by("threshold").last(),
        index.get(y.arg_min().fill_null(0)),
        index.get(y.arg_max().fill_null(0)),
    )
    groups = points.with_columns(x_bin=x_bin).group_by("segment", "x_bin", is_gap=y.is_null())
    kept_indexes = groups.agg(extremes=extremes)["extremes"].explode().unique()
    # A line cannot show a point that has no neighbour.
    is_isolated = y.shift(1).is_null() & y.shift(-1).is_null()
    has_marker = (is_isolated | (pl.len() <= MAX_MARKED_POINTS)).over("segment")
    kept = points[kept_indexes].sort("segment", "threshold")
    return kept.drop("index").with_columns(has_marker=has_marker)


def unpivot_cells(rows: pl.DataFrame) -> pl.DataFrame:
    """Return a row per cell, with its share of the actual class."""
    return pl.concat(
        rows.select(
            "segment",
            actual=pl.lit(actual),
            side=pl.lit(side),
            count=cell,
            share=COUNTS.arithmetic.divide(pl.col(cell), class_total),
        )
        for cell, actual, side, class_total in (
            ("tp", "positive", "flagged", COUNTS.positives),
            ("fn", "positive", "not flagged", COUNTS.positives),
            ("fp", "negative", "flagged", COUNTS.negatives),
            ("tn", "negative", "not flagged", COUNTS.negatives),
        )
    )


def select_measure(rows: pl.DataFrame, name: str) -> dict[str, pl.Expr]:
    """Return the column `name` as `y`, and its interval as `low` and `high`, or null."""
    columns = {"y": name, "low": f"{name}_low", "high": f"{name}_high"}
    return {
        field: (pl.col(column) if column in rows.columns else pl.lit(None)).cast(pl.Float64)
        for field, column in columns.items()
    }
