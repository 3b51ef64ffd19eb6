"""What a user would write without cmsql. Splitting a frame into segments counts as their time."""

import numpy as np
import polars as pl
from sklearn import metrics

CELLS = ["tp", "fp", "fn", "tn"]


def split_segments(claims):
    parts = claims.select("g", "y", "s").partition_by("g", as_dict=True, include_key=False)
    return [parts[key] for key in sorted(parts)]


def run_sklearn_sweep(claims):
    """Return, for each segment, tn, fp, fn, tp and their thresholds in descending order."""
    return [
        metrics.confusion_matrix_at_thresholds(part["y"].to_numpy(), part["s"].to_numpy())
        for part in split_segments(claims)
    ]


def run_sklearn_grid(claims, thresholds):
    tables = []
    for _, fp, _, tp, scores in run_sklearn_sweep(claims):
        flagged_counts = np.searchsorted(-scores, -np.array(thresholds), side="right")
        tp_at, fp_at = np.append(0, tp)[flagged_counts], np.append(0, fp)[flagged_counts]
        tables.append(np.column_stack([tp_at, fp_at, tp[-1] - tp_at, fp[-1] - fp_at]))
    return np.concatenate(tables)


def run_rapidstats_grid(claims, thresholds):
    from rapidstats.metrics import confusion_matrix_at_thresholds as count_at_thresholds

    tables = [
        count_at_thresholds(part["y"], part["s"], thresholds, CELLS)
        for part in split_segments(claims)
    ]
    wide = (table.pivot("metric", index="threshold").sort("threshold") for table in tables)
    return pl.concat(wide).select(CELLS).to_numpy()


def run_polars_ds_matrix(claims):
    import polars_ds

    matrix = polars_ds.query_confusion_matrix("y", "s", threshold=0.5, all_metrics=True)
    tables = pl.collect_all(
        part.lazy().select(matrix.struct.unnest()) for part in split_segments(claims)
    )
    return pl.concat(tables).select(CELLS).to_numpy()


def run_sklearn_auc(claims):
    return [metrics.roc_auc_score(part["y"], part["s"]) for part in split_segments(claims)]


def run_rapidstats_auc(claims):
    from rapidstats.metrics import roc_auc

    return [roc_auc(part["y"], part["s"]) for part in split_segments(claims)]


def run_polars_ds_auc(claims):
    import polars_ds

    return [
        part.select(polars_ds.query_roc_auc("y", "s")).item() for part in split_segments(claims)
    ]


def render_bare_group_by(table, by=("g",), sums=("s", "y")):
    totals = ", ".join(f"SUM({column}) AS sum_{index}" for index, column in enumerate(sums))
    return f"SELECT {', '.join(by)}, {totals} FROM {table} GROUP BY {', '.join(by)}"


def render_running_sums(table):
    """Apache MADlib's method: group by every distinct score, then take running sums."""
    frame = "OVER (PARTITION BY g ORDER BY s DESC ROWS UNBOUNDED PRECEDING)"
    return f"""
        SELECT g, s, SUM(positives) {frame} AS tp, SUM(negatives) {frame} AS fp
        FROM (
            SELECT g, s, SUM(y) AS positives, SUM(1 - y) AS negatives FROM {table} GROUP BY g, s
        ) AS scores"""


def render_cross_join(table, thresholds):
    cells = zip(
        CELLS, ("y = 1 AND s >=", "y = 0 AND s >=", "y = 1 AND s <", "y = 0 AND s <"), strict=True
    )
    sums = ", ".join(
        f"SUM(CASE WHEN {condition} t THEN 1 ELSE 0 END) AS {name}" for name, condition in cells
    )
    return f"SELECT {sums} FROM {table} CROSS JOIN {thresholds} GROUP BY g, t ORDER BY g, t"


def assert_cells_equal(result, cells):
    np.testing.assert_allclose(result.select(CELLS).to_numpy(), cells, rtol=1e-9)
