"""One-sided p-values, and Holm's correction. Each array has one element per test."""

import numpy as np
from numpy.typing import NDArray
from scipy import special

type FloatArray = NDArray[np.float64]

ALPHA = 0.05
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(32)


def compute_lower_tail(successes: FloatArray, trials: FloatArray, probability: float) -> FloatArray:
    """Return P(X <= `successes`) for X ~ Binomial(`trials`, `probability`)."""
    tail: FloatArray = special.betainc(trials - successes, successes + 1, 1 - probability)
    return np.where(successes < trials, tail, 1.0)


def compute_upper_tail(successes: FloatArray, trials: FloatArray, probability: float) -> FloatArray:
    """Return P(X >= `successes`) for X ~ Binomial(`trials`, `probability`)."""
    tail: FloatArray = special.betainc(successes, trials - successes + 1, probability)
    return np.where(successes > 0, tail, 1.0)


def run_melded_test(
    successes: FloatArray,
    trials: FloatArray,
    baseline_successes: FloatArray,
    baseline_trials: FloatArray,
    max_drop: float,
) -> FloatArray:
    """Return the p-value for a proportion being more than `max_drop` below its baseline.

    It is P(B - N <= `max_drop`), where B and N have the beta distributions of the baseline's
    exact lower bound and the proportion's exact upper bound. With `max_drop` 0 it is Fisher's
    exact test, and with an infinite baseline it is `compute_lower_tail`. An observed drop of at
    most `max_drop` gives 1.
    """
    p_values = np.ones(len(successes))
    exceeds = baseline_successes / baseline_trials - successes / trials > max_drop
    baseline = np.array([baseline_successes, baseline_trials - baseline_successes + 1])[:, exceeds]
    complement = np.array([trials - successes, successes + 1])[:, exceeds]  # shapes of 1 - N
    # B + (1 - N) is symmetric, and quadrature is accurate over the term with the lower variance.
    swap = _compute_beta_variance(baseline) > _compute_beta_variance(complement)
    inner = np.where(swap, complement, baseline)[..., None]
    outer = np.where(swap, baseline, complement)[..., None]
    upper_limit = np.minimum(1 + max_drop - special.betaincinv(*inner, special.ndtr(_NODES)), 1)
    p_values[exceeds] = special.betainc(*outer, upper_limit) @ _WEIGHTS / _WEIGHTS.sum()
    return p_values


def apply_holm_correction(p_values: FloatArray) -> NDArray[np.bool_]:
    """Return which hypotheses are rejected at a family-wise error rate of ALPHA, ignoring NaN."""
    test_count = np.count_nonzero(~np.isnan(p_values))
    order = np.argsort(p_values)[:test_count]
    is_rejected = np.zeros(len(p_values), dtype=bool)
    is_significant = p_values[order] <= ALPHA / np.arange(test_count, 0, -1)
    is_rejected[order] = np.logical_and.accumulate(is_significant)
    return is_rejected


def _compute_beta_variance(shapes: FloatArray) -> FloatArray:
    total = shapes.sum(axis=0)
    return np.asarray(shapes.prod(axis=0) / total**2 / (total + 1))
