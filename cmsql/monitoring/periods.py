"""Calendar periods, each identified by the date on which it starts."""

from datetime import date, timedelta

from cmsql import errors
from cmsql.segments import PeriodUnit

_DAY_COUNTS = {"day": 1, "week": 7}
_MONTH_COUNTS = {"month": 1, "quarter": 3}


def get_period_start(day: date, unit: PeriodUnit, offset: int = 0) -> date:
    """Return the start of the period that is `offset` periods after the one containing `day`."""
    try:
        if unit in _DAY_COUNTS:
            length = _DAY_COUNTS[unit]
            return day + timedelta(offset * length - day.weekday() % length)
        length = _MONTH_COUNTS[unit]
        year, month = divmod(((day.year * 12 + day.month - 1) // length + offset) * length, 12)
        return date(year, month + 1, 1)
    except OverflowError, ValueError:
        raise errors.Error(
            f"{abs(offset)} {unit}s from {day} is outside the range of dates. "
            "Check the as-of date, lag, baseline and restate."
        ) from None


def get_last_ended(as_of: date, unit: PeriodUnit) -> date:
    """Return the latest period that has ended by the end of the day `as_of`."""
    is_last_day = (get_period_start(as_of, unit, 1) - as_of).days == 1
    return get_period_start(as_of, unit, 0 if is_last_day else -1)


def format_period(period: date, unit: PeriodUnit) -> str:
    return {
        "day": f"{period}",
        "week": f"the week of {period}",
        "month": f"{period:%B %Y}",
        "quarter": f"{period.year} Q{(period.month + 2) // 3}",
    }[unit]
