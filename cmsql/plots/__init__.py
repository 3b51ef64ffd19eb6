"""Altair charts of results. Importing this module needs the extra `plot`."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from cmsql import errors
from cmsql.arguments import require_type
from cmsql.operations import infer_schema
from cmsql.output.plot_kinds import PLOT_KINDS

try:
    import altair as alt
    import vl_convert  # noqa: F401  (altair saves with it)
except ImportError:
    raise errors.Error(
        'plots need Altair and vl-convert. In a clone of cmsql, run: pip install ".[plot]"'
    ) from None

from cmsql.plots.chart_data import label_segments
from cmsql.plots.charts import Chart, draw_confusion, draw_curves, draw_measures, draw_ranking

__all__ = ["alt", "plot", "save"]

SUFFIXES = (".png", ".svg", ".pdf", ".html")


def plot(result: pl.DataFrame, kind: str = "measures", measure: str | None = None) -> Chart:
    """Draw a result, as `result.cm.plot` does.

    Args:
        result: A result of `evaluate`, `choose` or `auc`, with at most 200 segments.
        kind: "measures", "roc", "pr", "confusion" or "segments".
        measure: The one measure to show, for the kinds "measures" and "segments".

    Returns:
        An Altair chart.

    Example:
        >>> from cmsql import plots
        >>> plots.plot(claims.cm.auc("is_fraud", "score", by="region"), "segments").title.text
        'Segments ranked by roc_auc'
    """
    require_type(measure, str | None, "measure", "the name of one measure")
    schema = infer_schema(result)
    if kind not in PLOT_KINDS:
        raise errors.Error(f"there is no plot <{kind}>. The kinds are: {', '.join(PLOT_KINDS)}")
    if kind != "segments" and not schema.has_threshold:
        raise errors.Error(
            f"the {kind} plot needs thresholds, but the result has none. Use the kind segments."
        )
    if measure is not None and kind not in ("measures", "segments"):
        raise errors.Error(f"the {kind} plot takes no measure. Omit it.")
    if result.is_empty():
        raise errors.Error("the result has no rows, so there is nothing to plot.")
    names = list(schema.measures)
    if measure is not None:
        errors.require_columns([measure], [*names, *schema.objective_columns])
        names = [measure]
    if not names and kind in ("measures", "segments"):
        raise errors.Error(f"the {kind} plot needs a measure, and the result has none.")
    rows = label_segments(result, schema)
    if kind == "measures":
        return draw_measures(rows, names, schema)
    if kind == "segments":
        return draw_ranking(rows, names[0], schema)
    if kind == "confusion":
        return draw_confusion(rows, schema)
    return draw_curves(rows, kind, schema)


def save(chart: alt.TopLevelMixin, path: str | Path) -> None:
    """Write a chart to a file.

    Args:
        chart: An Altair chart.
        path: A name that ends in .png, .svg, .pdf or .html. The HTML needs no network.

    Returns:
        None.

    Example:
        >>> from cmsql import plots
        >>> plots.save(claims.cm.evaluate("is_fraud", "score").cm.plot("confusion"), "chart.svg")
    """
    require_type(chart, alt.TopLevelMixin, "chart", "an Altair chart")
    require_type(path, str | PathLike, "path", "a path")
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise errors.Error(f"cannot save a plot as <{path}>. Use {', '.join(SUFFIXES)}.")
    # The menu's other actions send the data to a website, or open it as markup.
    actions = {"export": True, "source": False, "compiled": False, "editor": False}
    settings: dict[str, Any] = {
        ".html": {
            "inline": True,
            "json_kwds": {"cls": _ScriptSafeEncoder},
            "embed_options": {"actions": actions},
        },
        ".png": {"scale_factor": 1.5},
    }
    try:
        chart.save(path, format=suffix[1:], **settings.get(suffix, {}))  # type: ignore[arg-type]
    except OSError as error:
        raise errors.Error(f"cannot write <{path}>: {error.strerror}.") from None


class _ScriptSafeEncoder(json.JSONEncoder):
    """Escapes `<`, so that no text can close the script element that contains the JSON."""

    def encode(self, o: Any) -> str:
        return super().encode(o).replace("<", r"\u003c")
