"""The report's charts, as SVG. They contain no text from the data."""

from datetime import date
from functools import partial

import polars as pl

from cmsql.monitoring.checks import evaluate_check
from cmsql.monitoring.config import Config
from cmsql.monitoring.messages import describe_limit
from cmsql.monitoring.periods import get_period_start
from cmsql.monitoring.proportions import SIDES
from cmsql.monitoring.segments import Segments
from cmsql.plots import alt

import vl_convert  # isort: skip  (after cmsql.plots, which reports a missing extra)

MAX_PERIODS = 24
BLUE, RED, ORANGE = "#2a5d9f", "#b3261e", "#b86e00"


def draw_trends(segments: Segments, period: date, config: Config) -> list[str]:
    """Return an SVG per segment, with a panel per check and one for labels, up to `period`."""
    first_period = segments.counts["period"].min()
    recent_periods = (get_period_start(period, config.period, -lag) for lag in range(MAX_PERIODS))
    days = sorted(day for day in recent_periods if day >= first_period)  # type: ignore[operator]
    series = [
        pl.concat(
            evaluate_check(segments, check, day, config).with_columns(day=pl.lit(f"{day}"))
            for day in days
        ).select(
            "segment_id",
            "day",
            "value",
            "low",
            "high",
            "limit",
            **{s.name: s.coverage for s in SIDES},
        )
        for check in config.checks
    ]
    spec = _draw_panels(config, [f"{day}" for day in days]).to_dict(validate=False)

    def render_svg(segment_id: int) -> str:
        datasets = {
            f"check{index}": rows.filter(segment_id=segment_id).to_dicts()
            for index, rows in enumerate(series)
        }
        return str(vl_convert.vegalite_to_svg(spec | {"datasets": datasets}))

    return [render_svg(segment_id) for segment_id in range(segments.keys.height)]


def _draw_panels(config: Config, days: list[str]) -> alt.ConcatChart:
    ticks = days[:: -max(1, (len(days) + 2) // 3)]
    axis = alt.Axis(values=ticks, labelAngle=0, labelFlush=True)
    time_axis = alt.X("day:O", title=None, axis=axis, scale=alt.Scale(domain=days))
    encode_percent = partial(alt.Y, title=None, axis=alt.Axis(format="%", tickCount=4))

    def create_chart(check_index: int) -> alt.Chart:
        return alt.Chart(alt.NamedData(f"check{check_index}"), width=230, height=120).encode(
            x=time_axis
        )

    panels = [
        alt.layer(
            create_chart(index)
            .mark_rule(color=BLUE, opacity=0.22, strokeWidth=6)
            .encode(y=encode_percent("low:Q"), y2="high:Q"),
            # Ticks, since a line would hide the limit of a single period.
            create_chart(index)
            .mark_tick(color=RED, opacity=1, thickness=2)
            .encode(y=encode_percent("limit:Q")),
            create_chart(index)
            .mark_line(color=BLUE, strokeWidth=1.5, point={"color": BLUE, "size": 20})
            .encode(y=encode_percent("value:Q")),
            title=alt.Title(check.measure, subtitle=describe_limit(check, config)),
        )
        for index, check in enumerate(config.checks)
    ]
    names = [side.name for side in SIDES]
    colour = alt.Color("key:N", title=None, scale=alt.Scale(domain=names, range=[ORANGE, BLUE]))
    coverage_panel = alt.layer(
        create_chart(0)
        .transform_fold([*names], as_=["key", "labelled"])
        .mark_line(strokeWidth=1.5, point={"size": 14})
        .encode(y=encode_percent("labelled:Q", scale=alt.Scale(domain=[0, 1])), color=colour),
        create_chart(0)
        .transform_calculate(needed=str(config.min_labelled))
        .mark_tick(color=RED, opacity=1, thickness=2)
        .encode(y=encode_percent("needed:Q")),
        title=alt.Title("rows with a label", subtitle=f"at least {config.min_labelled * 100:g}%"),
    )
    return (  # type: ignore[no-any-return]
        alt.concat(*panels, coverage_panel, columns=4)
        .resolve_scale(color="independent")
        .configure_title(anchor="start", frame="group", fontSize=12)
        .configure_legend(orient="bottom-left", direction="horizontal")
        .configure_view(stroke=None)
    )
