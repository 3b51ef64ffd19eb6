"""Each kind of chart, from the rows of `chart_data.label_segments`."""

import math
from typing import Any

import altair as alt
import polars as pl

from cmsql import errors
from cmsql.counts import CELLS
from cmsql.measures import MEASURES, compute_measures
from cmsql.operations.schema import ResultSchema
from cmsql.output.formatting import describe_threshold
from cmsql.plots import chart_data
from cmsql.statistics.intervals import compute_z_score

type Chart = alt.LayerChart | alt.FacetChart

MAX_OVERLAID_CURVES = 8  # with more curves, each gets a panel
MAX_BINS = 8_000  # across all the curves of a chart


def draw_measures(rows: pl.DataFrame, names: list[str], schema: ResultSchema) -> Chart:
    # A count or a lift would compress the scale of the proportions.
    ratios = [name for name in names if name in MEASURES and MEASURES[name].denominator]
    proportions = [name for name in ratios if not (rows[name] > 1 + 1e-9).any()]
    plotted = proportions or names[:1]
    if not rows["threshold"].is_finite().any():
        raise errors.Error("the result has no finite threshold. Plot it with the kind segments.")
    size, segment_count = _compute_panel_size(rows), rows["segment"].n_unique()
    bin_count = min(size, MAX_BINS // (segment_count * len(plotted)))
    curves = []
    for name in plotted:
        points = rows.select(
            "segment", "threshold", x="threshold", **chart_data.select_measure(rows, name)
        )
        curves.append(
            chart_data.downsample_curve(points, bin_count).with_columns(measure=pl.lit(name))
        )
    colours = alt.Scale(domain=plotted, scheme="tableau10" if len(plotted) <= 10 else "tableau20")
    y_title = plotted[0] if len(plotted) == 1 else None
    base = alt.Chart().encode(
        alt.X("x:Q", title="threshold", scale=alt.Scale(zero=False), axis=_create_axis(size)),
        alt.Y("y:Q", title=y_title, axis=_create_axis(size)),
        alt.Color("measure:N", title=None, scale=colours, legend=alt.Legend(symbolOpacity=1)),
    )
    layers = _draw_lines(base, "linear", "threshold", y_title or "value")
    if any(f"{name}_low" in rows.columns for name in plotted):
        span = base.encode(alt.Y("low:Q", title=y_title), y2="high:Q")
        bars = span.transform_filter("datum.has_marker").mark_rule(opacity=0.5)
        layers = [span.mark_area(opacity=0.15), bars, *layers]
    chart = alt.layer(*layers, data=_to_inline_data(pl.concat(curves)), height=size)
    chart = chart.properties(width=size * 3 // 2 if segment_count <= 4 else size)
    hidden = ", ".join(name for name in names if name not in plotted)
    note = hidden and f"On another scale, so not shown: {hidden}"
    return _add_title(_facet_by_segment(chart, rows), "Measures against threshold", schema, note)


def draw_curves(rows: pl.DataFrame, kind: str, schema: ResultSchema) -> Chart:
    is_roc = kind == "roc"
    x, y = ("fpr", "sensitivity") if is_roc else ("recall", "precision")
    segment_count = rows["segment"].n_unique()
    size = 360 if segment_count <= MAX_OVERLAID_CURVES else _compute_panel_size(rows)
    points = rows.select(
        "segment",
        "threshold",
        x=MEASURES[x].compute_value(chart_data.COUNTS),
        y=MEASURES[y].compute_value(chart_data.COUNTS),
    )
    unit_scale = alt.Scale(domain=[0, 1])
    base = alt.Chart().encode(
        alt.X(
            "x:Q",
            title="false positive rate" if is_roc else x,
            scale=unit_scale,
            axis=_create_axis(size),
        ),
        alt.Y("y:Q", title=y, scale=unit_scale, axis=_create_axis(size)),
    )
    if 1 < segment_count <= MAX_OVERLAID_CURVES:
        order = rows["segment"].unique(maintain_order=True).to_list()
        base = base.encode(alt.Color("segment:N", title=None, scale=alt.Scale(domain=order)))
    # Between two points precision is not linear. Steps enclose the average precision.
    layers = _draw_lines(base, "linear" if is_roc else "step-after", x, y)
    if is_roc:
        diagonal = alt.Chart().transform_aggregate(rows="count()").mark_rule(color="silver")
        low, high = alt.datum(0), alt.datum(1)
        layers.insert(0, diagonal.encode(x=low, y=low, x2=high, y2=high))
    data = _to_inline_data(
        chart_data.downsample_curve(points, min(size, MAX_BINS // segment_count))
    )
    chart = alt.layer(*layers, data=data, width=size, height=size)
    title = "ROC curve" if is_roc else "Precision against recall"
    return _add_title(
        chart if segment_count <= MAX_OVERLAID_CURVES else _facet_by_segment(chart, rows),
        title,
        schema,
    )


def draw_confusion(rows: pl.DataFrame, schema: ResultSchema) -> Chart:
    if rows.height > chart_data.MAX_SEGMENTS:
        raise errors.Error(
            f"the confusion plot takes at most {chart_data.MAX_SEGMENTS} result rows, but this has "
            f"{rows.height:,}. Request fewer thresholds, or select one with choose."
        )
    title = pl.format("{}\nat {}", "segment", "threshold")
    rows = rows.with_columns(segment=pl.coalesce(title, pl.col("segment").cast(pl.String)))
    base = alt.Chart().encode(
        alt.X("side:N", title=None, axis=alt.Axis(labelAngle=0)),
        alt.Y("actual:N", title=None, sort="descending"),
        tooltip=["segment:N", "count:Q", alt.Tooltip("share:Q", format=".1%")],
    )
    max_count = rows.select(pl.max_horizontal(CELLS).max()).item() or 0
    scale = alt.Scale(domain=[0, 1], scheme="blues")
    tiles = base.mark_rect().encode(alt.Color("share:Q", title="share of class", scale=scale))
    numbers = base.mark_text().encode(
        alt.Text("count:Q", format=",.0f" if max_count >= 1000 else ".4~g"),
        color=alt.condition("datum.share > 0.6", alt.value("white"), alt.value("black")),
    )
    width = 200 if rows.height <= 9 else 130
    chart = alt.layer(
        tiles,
        numbers,
        data=_to_inline_data(chart_data.unpivot_cells(rows)),
        width=width,
        height=width // 2,
    )
    return _add_title(_facet_by_segment(chart, rows, min_count=1), "Confusion matrix", schema)


def draw_ranking(rows: pl.DataFrame, name: str, schema: ResultSchema) -> Chart:
    if rows["segment"].is_duplicated().any():
        raise errors.Error(
            "the segments plot needs one row per segment. "
            "Request one threshold, or select one with choose."
        )
    note = "Lines are confidence intervals" if f"{name}_low" in rows.columns else ""
    is_proportion = (
        name in MEASURES and MEASURES[name].is_proportion and not MEASURES[name].is_workload
    )
    if not note and is_proportion and not schema.is_weighted:
        rows = rows.with_columns(
            **compute_measures([name], chart_data.COUNTS, compute_z_score(0.95))
        )
        note = "Lines are 95% confidence intervals"
    reason = pl.when(pl.col("n").is_null()).then(pl.lit("no threshold qualified"))
    ranked = rows.select(
        "segment",
        "is_total",
        "n",
        **chart_data.select_measure(rows, name),
        reason=reason.otherwise(pl.lit("undefined")),
    ).sort("y", descending=True, nulls_last=True, maintain_order=True)
    scale = alt.Scale(domain=ranked["segment"].to_list())
    base = alt.Chart().encode(
        alt.Y("segment:N", title=None, scale=scale, axis=alt.Axis(grid=True, labelLimit=320)),
        color=alt.condition("datum.is_total", alt.value("black"), alt.value("#4c78a8")),
        tooltip=["segment:N", "n:Q", alt.Tooltip("y:Q", title="value"), "low:Q", "high:Q"],
    )
    x = alt.X(
        "y:Q",
        title=name,
        scale=alt.Scale(zero=False, nice=False, padding=10),
        axis=_create_axis(400),
    )
    markers = base.mark_circle(size=60, opacity=1).encode(x)
    lines = base.mark_rule(size=2, opacity=0.6).encode(alt.X("low:Q", title=name), x2="high:Q")
    undefined_labels = base.transform_filter("!isValid(datum.y)").mark_text(
        align="left", fontStyle="italic"
    )
    undefined_labels = undefined_labels.encode(
        x=alt.value(4), text="reason:N", color=alt.value("gray")
    )
    step = alt.Step(22 if ranked.height <= 20 else 14)
    chart = alt.layer(
        lines, markers, undefined_labels, data=_to_inline_data(ranked), width=400, height=step
    )
    has_one_threshold = schema.has_threshold and rows["threshold"].n_unique() == 1
    threshold_text = (
        f", flagging {describe_threshold(rows['threshold'][0])}"
        if has_one_threshold and rows["n"].count()
        else ""
    )
    return _add_title(chart, f"Segments ranked by {name}{threshold_text}", schema, note)


def _draw_lines(base: alt.Chart, interpolate: Any, x: str, y: str) -> list[alt.Chart]:
    """Return the layers for curves that are interrupted at undefined values."""
    line = base.mark_line(interpolate=interpolate, size=1.5, invalid="break-paths-show-domains")
    markers = base.transform_filter("datum.has_marker").mark_circle(opacity=1)
    tooltips = [
        "segment:N",
        alt.Tooltip("y:Q", title=y),
        *([] if x == "threshold" else [alt.Tooltip("x:Q", title=x)]),
        "threshold:Q",
    ]
    return [line.encode(order="row_index:Q", tooltip=tooltips), markers.encode(tooltip=tooltips)]


def _to_inline_data(rows: pl.DataFrame) -> alt.InlineData:
    # As one string, the rows bypass Altair's row limit and its slow validation of every value.
    values = rows.with_row_index("row_index").write_json()
    return alt.InlineData(values=values, format=alt.JsonDataFormat(type="json"))


def _compute_panel_size(rows: pl.DataFrame) -> int:
    segment_count = rows["segment"].n_unique()
    return 320 if segment_count == 1 else 190 if segment_count <= 9 else 120


def _facet_by_segment(chart: Chart, rows: pl.DataFrame, min_count: int = 2) -> Chart:
    """Return a panel per segment, in the result's order, if there are `min_count` or more."""
    segment_count = rows["segment"].n_unique()
    if segment_count < min_count:
        return chart
    lines = r"split(datum.value, '\n')"
    header = alt.Header(labelLimit=chart.width, labelPadding=2, labelExpr=lines)
    order = alt.EncodingSortField("row_index", op="min")
    facet = alt.Facet("segment:N", title=None, sort=order, header=header)
    return chart.facet(facet, columns=min(math.ceil(math.sqrt(segment_count)), 8), spacing=14)


def _create_axis(size: int) -> alt.Axis:
    # By default Vega rounds the tick of a single value, so 0.5 would be shown as 1.
    return alt.Axis(tickCount=max(size // 60, 2), format=",.10~g")


def _add_title(chart: Chart, title: str, schema: ResultSchema, note: str = "") -> Chart:
    by = ", ".join(schema.by)
    subtitle = ". ".join(text for text in (by and f"By {by}", note) if text)
    return chart.properties(title=alt.Title(title, subtitle=subtitle, anchor="start"))
