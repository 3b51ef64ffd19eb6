"""ROC AUC and average precision: sums over the positives of terms that depend on their rank."""

from typing import NamedTuple

from cmsql import counts
from cmsql.arithmetic import Arithmetic, Value
from cmsql.measures import Description, Direction


class AucMeasure(NamedTuple):
    denominator: counts.Denominator
    direction: Direction
    description: Description


AUC_MEASURES = {
    "roc_auc": AucMeasure(
        counts.PAIRS, "higher", Description("How often does a positive outscore a negative?")
    ),
    "average_precision": AucMeasure(
        counts.POSITIVES,
        "higher",
        Description("How precise are we on average, as each positive is caught?"),
    ),
}


def compute_rank_terms(
    arithmetic: Arithmetic, *, positives: Value, negatives: Value, tp: Value, fp: Value
) -> dict[str, Value]:
    """Return the terms that one score adds to the two sums of `compute_auc_measures`.

    `positives` and `negatives` have that score. `tp` and `fp` are the cells at that threshold.
    """
    return {
        "discordant_pairs": positives * (fp - negatives * 0.5),
        "precision_sum": positives * arithmetic.divide(tp, tp + fp),
    }


def compute_auc_measures(
    arithmetic: Arithmetic,
    *,
    discordant_pairs: Value,
    precision_sum: Value,
    positives: Value,
    negatives: Value,
) -> dict[str, Value]:
    """Return the measures of a segment, from its sums of rank terms and its class sizes."""
    return {
        "roc_auc": 1 - arithmetic.divide(discordant_pairs, positives * negatives),
        "average_precision": arithmetic.divide(precision_sum, positives),
    }
