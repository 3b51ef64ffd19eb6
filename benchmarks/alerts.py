"""How often a monitor raises a false alarm, and how often it detects a real drop.

    python benchmarks/alerts.py [RUNS]

Each seeded run draws 1,000 synthetic segments whose true sensitivity is exactly at the limit.
"""

import sys
from typing import NamedTuple

import numpy as np

from cmsql.statistics.hypothesis_tests import (
    ALPHA,
    apply_holm_correction,
    compute_lower_tail,
    run_melded_test,
)

SEED = 1
SIZES = np.geomspace(5, 5_000, 1_000).round()  # positives per segment and period
LIMIT, MAX_DROP = 0.80, 0.05
DROPPED_SIZE, DROPPED_SENSITIVITY = 400, 0.65
CHECKS = {
    "`at_least = 0.8`": None,
    "`max_drop = 0.05`, `baseline = 8`": 8,
    "`max_drop = 0.05`, `baseline = 1`": 1,
}


class Rates(NamedTuple):
    """Proportions of the runs."""

    false_alarm: float  # any segment at its limit is a breach
    naive: float  # any such segment's value is past the limit
    uncorrected: float  # any such segment's p-value is at most 0.05
    detection: float  # the segment with a real drop is a breach


def simulate_runs(run_count, baseline=None):
    """`baseline` is the number of periods pooled for a drop, or None for a floor."""
    random = np.random.default_rng(SEED)
    sizes = np.append(SIZES, DROPPED_SIZE)
    true_sensitivities = np.append(np.full(len(SIZES), LIMIT), DROPPED_SENSITIVITY)
    outcomes = []
    for _ in range(run_count):
        successes = random.binomial(sizes.astype(int), true_sensitivities).astype(float)
        if baseline is None:
            p_values, limits = compute_lower_tail(successes, sizes, LIMIT), LIMIT
        else:
            baseline_sizes = sizes * baseline
            baseline_successes = random.binomial(
                baseline_sizes.astype(int), LIMIT + MAX_DROP
            ).astype(float)
            p_values = run_melded_test(
                successes, sizes, baseline_successes, baseline_sizes, MAX_DROP
            )
            limits = baseline_successes / baseline_sizes - MAX_DROP
        outcomes.append(
            Rates(
                false_alarm=apply_holm_correction(p_values[:-1]).any(),
                naive=(successes / sizes < limits)[:-1].any(),
                uncorrected=(p_values[:-1] <= ALPHA).any(),
                detection=apply_holm_correction(p_values)[-1],
            )
        )
    return Rates(*np.mean(outcomes, axis=0))


if __name__ == "__main__":
    run_count = int(sys.argv[1]) if sys.argv[1:] else 1_000
    print("| Check | False alarms | Naive rule | Test without Holm | Real fall caught |")
    print("|---|---|---|---|---|")
    for name, baseline in CHECKS.items():
        print(f"| {name} |", *(f"{rate:.1%} |" for rate in simulate_runs(run_count, baseline)))
