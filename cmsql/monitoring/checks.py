"""From counts to statuses, for all segments at once."""

from datetime import date

import polars as pl

from cmsql.arithmetic import POLARS_ARITHMETIC
from cmsql.monitoring.config import Check, Config
from cmsql.monitoring.periods import get_period_start
from cmsql.monitoring.proportions import COUNT_COLUMNS, PROPORTIONS, ROW_COUNT
from cmsql.monitoring.segments import Segments
from cmsql.statistics import hypothesis_tests
from cmsql.statistics.intervals import compute_wilson_interval, compute_z_score

STATUSES = ("breach", "inconclusive", "undefined", "ok")  # in the order of the result
_Z_SCORE = compute_z_score(0.95)
_HYPOTHESIS_TESTS = {
    "at_least": hypothesis_tests.compute_lower_tail,
    "at_most": hypothesis_tests.compute_upper_tail,
    "max_drop": hypothesis_tests.run_melded_test,
}


def compute_measure(counts: pl.DataFrame, measure: str, min_labelled: float) -> pl.DataFrame:
    """Add `value`, `low` and `high`, or `undefined_reason` if the measure has no value."""
    proportion = PROPORTIONS[measure]
    undefined_reason = pl.coalesce(
        pl.when(ROW_COUNT == 0).then(pl.lit("no_rows")),
        *(pl.when(s.coverage < min_labelled).then(pl.lit(s.name)) for s in proportion.sides),
        pl.when(proportion.denominator == 0).then(pl.lit("zero_denominator")),
    )
    fraction = pl.col("numerator").cast(pl.Float64), pl.col("denominator").cast(pl.Float64)
    low, high = compute_wilson_interval(POLARS_ARITHMETIC, *fraction, pl.lit(_Z_SCORE))
    values = {"value": POLARS_ARITHMETIC.divide(*fraction), "low": low, "high": high}
    is_defined = pl.col("undefined_reason").is_null()
    return counts.with_columns(
        numerator=proportion.numerator,
        denominator=proportion.denominator,
        undefined_reason=undefined_reason,
    ).with_columns(**{name: pl.when(is_defined).then(value) for name, value in values.items()})


def evaluate_check(segments: Segments, check: Check, period: date, config: Config) -> pl.DataFrame:
    """Return each segment's measure and `limit`, and for a drop the `baseline_` columns."""
    counts = segments.pool_periods(period, period)
    current = compute_measure(counts, check.measure, config.min_labelled)
    if check.baseline is None:
        return current.with_columns(limit=check.limit)
    first, last = (get_period_start(period, config.period, -lag) for lag in (check.baseline, 1))
    counts = segments.pool_periods(first, last)
    baseline = compute_measure(counts, check.measure, config.min_labelled)
    baseline = baseline.drop("segment_id", *COUNT_COLUMNS).select(pl.all().name.prefix("baseline_"))
    return current.hstack(baseline).with_columns(limit=pl.col("baseline_value") - check.limit)


def assign_statuses(segments: Segments, period: date, config: Config) -> pl.DataFrame:
    """Return a row per segment and check with its `status`, sorted by status and p-value."""
    results = pl.concat(
        (
            _add_p_values(evaluate_check(segments, check, period, config), check).with_columns(
                check_index=index
            )
            for index, check in enumerate(config.checks)
        ),
        how="diagonal",
    )
    is_breach = hypothesis_tests.apply_holm_correction(results["p_value"].to_numpy())
    status = (
        pl.when(pl.col("p_value").is_null())
        .then(pl.lit("undefined"))
        .when(pl.lit(pl.Series(is_breach)))
        .then(pl.lit("breach"))
        .when("is_within_limit")
        .then(pl.lit("ok"))
        .otherwise(pl.lit("inconclusive"))
    )
    return results.with_columns(status=status.cast(pl.Enum(STATUSES))).sort(
        "status", pl.when(pl.col("status") != "ok").then("p_value"), "segment_id", "check_index"
    )


def _add_p_values(rows: pl.DataFrame, check: Check) -> pl.DataFrame:
    """Add `p_value`, which is null where the check is undefined, and `is_within_limit`."""
    defined = rows.drop_nulls(["value", "limit"])
    columns = ["numerator", "denominator"]
    if check.baseline:
        columns += ["baseline_numerator", "baseline_denominator"]
    arrays = (defined[name].cast(pl.Float64).to_numpy() for name in columns)
    p_values = _HYPOTHESIS_TESTS[check.kind](*arrays, check.limit)  # type: ignore[operator]
    tested = defined.select("segment_id").with_columns(pl.Series("p_value", p_values, pl.Float64))
    limit = pl.col("limit")
    is_within = pl.col("high") <= limit if check.kind == "at_most" else pl.col("low") >= limit
    return rows.join(tested, on="segment_id", how="left").with_columns(is_within_limit=is_within)
