"""Numbers, thresholds and segment keys as text."""

import math
from collections.abc import Mapping
from typing import Any

from cmsql.operations.schema import ResultSchema

type Row = Mapping[str, Any]

TOTAL_LABEL = "(all)"


def format_keys(row: Row, schema: ResultSchema) -> dict[str, str]:
    """Return the text of each `by` column of `row`."""
    kept = schema.grouping_sets[row["grouped_by"]] if schema.has_totals else schema.by
    return {name: format_value(row[name]) if name in kept else TOTAL_LABEL for name in schema.by}


def format_value(value: object) -> str:
    """Quote `value` if it is not printable, or could be read as NULL, a total or two values."""
    if value is None:
        return "(missing)"
    text = str(value)
    is_plain = text.isprintable() and text == " ".join(text.split()) and ", " not in text
    return text if is_plain and text[:1] not in "('\"" else repr(text)


def describe_threshold(threshold: float | None) -> str:
    if threshold is None:
        return "at each one's own threshold"
    if math.isinf(threshold):
        return "at infinity" if threshold > 0 else "at any score"
    return f"at {str(threshold).removesuffix('.0')} or above"


def format_fraction(numerator: float, denominator: float) -> str:
    return f"{numerator:,.0f} of {denominator:,.0f} ({format_percent(numerator / denominator)})"


def format_percent(proportion: float) -> str:
    """Give 0% or 100% only for exactly 0 or 1."""
    if proportion in (0, 1):
        return f"{proportion:.0%}"
    text = f"{proportion:.1%}"
    return {"0.0%": "under 0.1%", "100.0%": "over 99.9%"}.get(text, text)


def format_decimal(value: float) -> str:
    """Give three significant digits, or as many as distinguish `value` from 1 and -1."""
    if abs(value) >= 100:
        return f"{value:,.0f}"
    texts = [f"{value:.{digits}g}" for digits in range(3, 15)]
    return next((text for text in texts if text not in ("1", "-1")), texts[0])


def format_amount(value: float) -> str:
    return format_decimal(value) if abs(value) < 1 else f"{value:,.2f}".removesuffix(".00")


def format_count(count: float, noun: str) -> str:
    """Give `count` with the singular or plural of `noun`."""
    return f"{count:,.12g} {noun}{'' if count == 1 else 's'}"
