"""Lists of thresholds: generating them, validating them, and casting them to float32."""

import ctypes
import math
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import SupportsFloat

from cmsql import errors
from cmsql.arguments import require_type, wrap_scalar
from cmsql.redaction import redact_secrets

MAX_THRESHOLDS = 100_001
MAX_RESULT_ROWS = 50_000_000  # segments times listed thresholds
DEFAULT_THRESHOLD = 0.5


def grid(start: float, stop: float, step: float) -> list[float]:
    """Return evenly spaced thresholds, each the double nearest to its decimal value.

    Args:
        start: The first threshold.
        stop: The upper limit, which is included if it is a whole number of steps from `start`.
        step: The distance between thresholds, above 0.

    Returns:
        At most 100,001 thresholds, in ascending order.

    Example:
        >>> cmsql.grid(0.3, 0.45, 0.05)
        [0.3, 0.35, 0.4, 0.45]
    """
    for name, value in {"start": start, "stop": stop, "step": step}.items():
        require_type(value, Real | Decimal, name, "a number")
    try:
        exact_start, exact_stop, exact_step = (Fraction(str(each)) for each in (start, stop, step))
    except ValueError:
        raise errors.Error(errors.INVALID_GRID) from None
    if exact_step <= 0 or exact_stop < exact_start:
        raise errors.Error(errors.INVALID_GRID)
    threshold_count = (exact_stop - exact_start) // exact_step + 1
    if threshold_count > MAX_THRESHOLDS:
        raise errors.Error(errors.TOO_MANY_THRESHOLDS.format(MAX_THRESHOLDS))
    return [float(exact_start + exact_step * index) for index in range(threshold_count)]


def validate_thresholds(thresholds: object) -> tuple[float, ...]:
    """Return the distinct values of `thresholds` in ascending order, or raise `Error`."""
    invalid = errors.Error(
        errors.INVALID_THRESHOLDS.format(f"{redact_secrets(repr(thresholds)):.100}")
    )
    distinct = set()
    for threshold in wrap_scalar(thresholds):
        is_number = isinstance(threshold, SupportsFloat) and not getattr(threshold, "shape", ())
        if not is_number or not math.isfinite(threshold):
            raise invalid
        distinct.add(float(threshold) + 0.0)  # adding zero converts -0.0 to 0.0
        if len(distinct) > MAX_THRESHOLDS:
            raise errors.Error(errors.TOO_MANY_THRESHOLDS.format(MAX_THRESHOLDS))
    if not distinct:
        raise invalid
    return tuple(sorted(distinct))


def round_to_float32(value: float) -> float:
    return ctypes.c_float(value).value
