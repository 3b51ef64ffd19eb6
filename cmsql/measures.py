"""The measures at a threshold. Each formula is written once, over overloaded operators."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from math import isnan, nan
from typing import Literal, NamedTuple

from cmsql import counts, errors
from cmsql.arithmetic import PYTHON_ARITHMETIC, Value
from cmsql.counts import CELLS, Counts, Denominator, Formula
from cmsql.statistics.intervals import compute_wilson_interval

type Direction = Literal["higher", "lower"] | None  # which values are better, if either

TYPE_I, TYPE_II, BOTH_TYPES = "false alarms (Type I)", "misses (Type II)", "both"


class Description(NamedTuple):
    """The text about a measure in explanations and in the docs."""

    question: str
    outcome: str = ""  # what is true of the rows in the numerator
    error_type: str = ""  # the errors that the measure responds to
    synonyms: str = ""  # its names in the literature; unlike aliases, not accepted as arguments


@dataclass(frozen=True)
class Measure:
    name: str
    numerator: Formula
    denominator: Denominator | None  # None for a count
    _: KW_ONLY
    direction: Direction
    description: Description
    aliases: tuple[str, ...] = ()
    is_workload: bool = False  # counts every scored row, labelled or not, and ignores weights

    @property
    def is_proportion(self) -> bool:
        return bool(self.denominator and self.denominator.population)

    def compute_value(self, counts: Counts) -> Value:
        numerator = self.numerator(counts)
        if self.denominator is None:
            return numerator
        return counts.arithmetic.divide(numerator, self.denominator.formula(counts))

    def list_required_cells(self) -> list[str]:
        """Return the cells that the formula reads: those from which a NaN propagates."""
        probes = {
            cell: Counts(PYTHON_ARITHMETIC, *(nan if other == cell else 1 for other in CELLS))
            for cell in CELLS
        }
        return [cell for cell, probe in probes.items() if isnan(self.compute_value(probe))]


DEFINITIONS = (
    Measure(
        "sensitivity",
        lambda c: c.tp,
        counts.POSITIVES,
        direction="higher",
        aliases=("recall", "tpr"),
        description=Description(
            "How many of the positives do we catch?",
            "were flagged {at}",
            TYPE_II,
            "true positive rate",
        ),
    ),
    Measure(
        "specificity",
        lambda c: c.tn,
        counts.NEGATIVES,
        direction="higher",
        aliases=("tnr",),
        description=Description(
            "How many of the negatives do we leave alone?",
            "were not flagged {at}",
            TYPE_I,
            "true negative rate",
        ),
    ),
    Measure(
        "precision",
        lambda c: c.tp,
        counts.PREDICTED_POSITIVE,
        direction="higher",
        aliases=("ppv",),
        description=Description(
            "When we flag, how often are we right?",
            "were positive",
            TYPE_I,
            "positive predictive value",
        ),
    ),
    Measure(
        "accuracy",
        lambda c: c.tp + c.tn,
        counts.TOTAL,
        direction="higher",
        description=Description(
            "How often are we right overall?",
            "were classed correctly when flagging {at}",
            BOTH_TYPES,
        ),
    ),
    Measure(
        "npv",
        lambda c: c.tn,
        counts.PREDICTED_NEGATIVE,
        direction="higher",
        description=Description(
            "When we do not flag, how often are we right?",
            "were negative",
            TYPE_II,
            "negative predictive value",
        ),
    ),
    Measure(
        "fpr",
        lambda c: c.fp,
        counts.NEGATIVES,
        direction="lower",
        description=Description(
            "How many of the negatives do we flag?",
            "were flagged {at}",
            TYPE_I,
            "false positive rate",
        ),
    ),
    Measure(
        "fnr",
        lambda c: c.fn,
        counts.POSITIVES,
        direction="lower",
        description=Description(
            "How many of the positives do we miss?",
            "were not flagged {at}",
            TYPE_II,
            "false negative rate",
        ),
    ),
    Measure(
        "prevalence",
        lambda c: c.positives,
        counts.TOTAL,
        direction=None,
        description=Description("How common are positives?", "were positive", synonyms="base rate"),
    ),
    Measure(
        "f1",
        lambda c: c.tp * 2,
        Denominator(lambda c: c.tp * 2 + c.fp + c.fn, "nothing was positive or flagged"),
        direction="higher",
        description=Description(
            "How good are precision and sensitivity together?",
            error_type=BOTH_TYPES,
            synonyms="F-score, Dice coefficient",
        ),
    ),
    Measure(
        "balanced_accuracy",
        lambda c: c.tp * c.negatives + c.tn * c.positives,
        Denominator(lambda c: c.positives * c.negatives * 2, counts.PAIRS.undefined_reason),
        direction="higher",
        description=Description(
            "How often are we right, if both classes count the same?", error_type=BOTH_TYPES
        ),
    ),
    Measure(
        "youden_j",
        lambda c: c.tp * c.tn - c.fp * c.fn,
        counts.PAIRS,
        direction="higher",
        description=Description(
            "How much more often do we flag a positive than a negative?",
            error_type=BOTH_TYPES,
            synonyms="informedness",
        ),
    ),
    Measure(
        "mcc",
        lambda c: c.tp * c.tn - c.fp * c.fn,
        Denominator(
            lambda c: c.arithmetic.sqrt(
                c.positives * c.negatives * (c.predicted_positive * c.predicted_negative)
            ),
            "it needs both classes, and rows on both sides of the threshold",
        ),
        direction="higher",
        description=Description(
            "How closely do flags and labels correlate?",
            error_type=BOTH_TYPES,
            synonyms="Matthews correlation, phi",
        ),
    ),
    Measure(
        "lift",
        lambda c: c.tp * c.total,
        Denominator(
            lambda c: c.predicted_positive * c.positives,
            "it needs positives, and something flagged",
        ),
        direction="higher",
        description=Description(
            "How many times better is a flag than a random pick?", error_type=TYPE_I
        ),
    ),
    Measure(
        "flagged",
        lambda c: c.flagged,
        None,
        direction=None,
        is_workload=True,
        description=Description("How many rows go to review?", synonyms="referrals"),
    ),
    Measure(
        "flag_rate",
        lambda c: c.flagged,
        counts.SCORED,
        direction=None,
        is_workload=True,
        description=Description(
            "What share of the rows goes to review?", "were flagged {at}", synonyms="alert rate"
        ),
    ),
)
MEASURES = {name: measure for measure in DEFINITIONS for name in (measure.name, *measure.aliases)}
DEFAULT_MEASURES = ("sensitivity", "specificity", "precision", "accuracy")
AGGREGATE_MEASURES = (*DEFAULT_MEASURES, "recall")  # those with an aggregate function of their own


def list_measure_columns(names: Iterable[str], *, has_intervals: bool) -> list[str]:
    """Return the result columns for the measures `names`: each followed by its bounds, if any."""
    return [
        name + suffix
        for name in names
        for suffix in ("", "_low", "_high")
        if not suffix or (has_intervals and MEASURES[name].is_proportion)
    ]


def compute_measures(names: Iterable[str], counts: Counts, z: Value = None) -> dict[str, Value]:
    """Return the value of each column of `list_measure_columns`. A `z` score adds the bounds."""
    columns = {}
    for name in names:
        measure = MEASURES[name]
        if measure.is_workload and counts.flagged is None:
            raise errors.Error(errors.WORKLOAD_FROM_CELLS.format(name))
        columns[name] = measure.compute_value(counts)
        if z is not None and measure.denominator and measure.is_proportion:
            columns[f"{name}_low"], columns[f"{name}_high"] = compute_wilson_interval(
                counts.arithmetic, measure.numerator(counts), measure.denominator.formula(counts), z
            )
    return columns
