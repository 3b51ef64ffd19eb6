"""The tests behind a breach, against SciPy's own, and the error rates that they give."""

import numpy as np
import pytest
from scipy import integrate, stats

from benchmarks import alerts
from cmsql.statistics import hypothesis_tests

COUNTS = [(0, 1), (1, 1), (0, 5), (3, 5), (5, 5), (12, 33), (260, 400), (3_900, 5_000)]


def to_arrays(*numbers):
    return [np.array([number], dtype=float) for number in numbers]


@pytest.mark.parametrize("limit", [0, 0.05, 0.8, 1])
def test_limits_get_the_exact_binomial_test(limit):
    successes, trials = np.array(COUNTS, dtype=float).T
    for test, alternative in [
        (hypothesis_tests.compute_lower_tail, "less"),
        (hypothesis_tests.compute_upper_tail, "greater"),
    ]:
        expected = [stats.binomtest(*counts, limit, alternative).pvalue for counts in COUNTS]
        assert test(successes, trials, limit) == pytest.approx(expected, rel=1e-9, abs=1e-300)


@pytest.mark.parametrize(
    "counts", [(0, 5, 38, 40), (12, 33, 150, 200), (260, 400, 5, 5), (3_900, 5_000, 32_000, 40_000)]
)
def test_a_drop_with_nothing_allowed_is_fishers_exact_test(counts):
    successes, trials, baseline_successes, baseline_trials = counts
    table = [
        [successes, trials - successes],
        [baseline_successes, baseline_trials - baseline_successes],
    ]
    expected = stats.fisher_exact(table, "less").pvalue
    assert hypothesis_tests.run_melded_test(*to_arrays(*counts), 0) == pytest.approx(
        [expected], rel=0.01
    )


@pytest.mark.parametrize("counts", [(1, 5, 38, 40), (260, 400, 2_720, 3_200), (260, 400, 19, 20)])
def test_a_drop_agrees_with_adaptive_integration(counts):
    successes, trials, baseline_successes, baseline_trials = counts
    current, baseline = (
        stats.beta(successes + 1, trials - successes),
        stats.beta(baseline_successes, baseline_trials - baseline_successes + 1),
    )
    expected, _ = integrate.quad(
        lambda x: baseline.pdf(x) * current.sf(x - 0.1),
        0,
        1,
        points=[baseline.mean()],
        epsabs=0,
        epsrel=1e-4,
    )
    assert hypothesis_tests.run_melded_test(*to_arrays(*counts), 0.1) == pytest.approx(
        [expected], rel=0.01
    )


def test_a_noisy_baseline_weakens_the_evidence():
    small, large = (
        hypothesis_tests.run_melded_test(*to_arrays(60, 100, 9 * n, 10 * n), 0.1)[0]
        for n in (1, 10**7)
    )
    assert small > 0.05
    assert large == pytest.approx(stats.binom.cdf(60, 100, 0.8), rel=0.01)


def test_holm_steps_down_and_stops_at_the_first_failure():
    assert hypothesis_tests.apply_holm_correction(
        np.array([0.04, np.nan, 0.01, 0.02])
    ).tolist() == [True, False, True, True]
    assert hypothesis_tests.apply_holm_correction(np.array([0.04, 0.01, 0.03])).tolist() == [
        False,
        True,
        False,
    ]
    assert hypothesis_tests.apply_holm_correction(np.array([])).tolist() == []


@pytest.mark.parametrize(("runs", "baseline"), [(1_000, None), (100, 8)])
def test_false_alarms_are_rare_and_a_real_drop_is_detected(runs, baseline):
    rates = alerts.simulate_runs(runs, baseline)
    assert rates.false_alarm <= 0.05
    assert rates.detection >= 0.95
    assert rates.naive == rates.uncorrected == 1
