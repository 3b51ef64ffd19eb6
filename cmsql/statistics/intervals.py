"""Confidence intervals, as formulas that every back end evaluates."""

from numbers import Real
from statistics import NormalDist

from cmsql import errors
from cmsql.arithmetic import Arithmetic, Value

MAX_CONFIDENCE = 0.999999999


def compute_z_score(confidence: float) -> float:
    """Return the standard normal quantile for the two-sided level `confidence`."""
    if not isinstance(confidence, Real) or not 0 < confidence <= MAX_CONFIDENCE:
        raise errors.Error(errors.INVALID_CONFIDENCE.format(MAX_CONFIDENCE, confidence))
    return NormalDist().inv_cdf(0.5 + confidence / 2)


def compute_wilson_interval(
    arithmetic: Arithmetic, successes: Value, trials: Value, z: Value
) -> tuple[Value, Value]:
    """Return the lower and upper bound for the proportion `successes` / `trials`."""

    def compute_lower_bound(count: Value) -> Value:
        # This form has no cancellation, so a count of 0 gives exactly 0.
        root = arithmetic.sqrt(arithmetic.divide(count * (trials - count) * 4, trials) + z * z)
        return arithmetic.divide(count * count * 2, trials * (count * 2 + z * z + root * z))

    return compute_lower_bound(successes), 1 - compute_lower_bound(trials - successes)
