"""The confusion matrix that every measure is computed from, and its denominators."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from cmsql.arithmetic import Arithmetic, Value

ROW_COUNTS = ("n", "missing_label", "missing_score")
CELLS = ("tp", "fp", "fn", "tn")


@dataclass(frozen=True)
class Counts:
    """The cells as doubles, so that products cannot overflow, and two unweighted row counts."""

    arithmetic: Arithmetic
    tp: Value
    fp: Value
    fn: Value
    tn: Value
    flagged: Value = None  # rows at or above the threshold, labelled or not
    scored: Value = None  # rows with a score, labelled or not

    @property
    def positives(self) -> Value:
        return self.tp + self.fn

    @property
    def negatives(self) -> Value:
        return self.fp + self.tn

    @property
    def predicted_positive(self) -> Value:
        return self.tp + self.fp

    @property
    def predicted_negative(self) -> Value:
        return self.fn + self.tn

    @property
    def total(self) -> Value:
        return self.positives + self.negatives


type Formula = Callable[[Counts], Value]


class Denominator(NamedTuple):
    formula: Formula
    undefined_reason: str  # what is true when the formula gives zero
    population: str = ""  # the rows that it counts; empty if it is not a count of rows


POSITIVES = Denominator(lambda c: c.positives, "there were no positives", "positive {noun}")
NEGATIVES = Denominator(lambda c: c.negatives, "there were no negatives", "negative {noun}")
PREDICTED_POSITIVE = Denominator(
    lambda c: c.predicted_positive, "nothing was flagged", "{noun} flagged {at}"
)
PREDICTED_NEGATIVE = Denominator(
    lambda c: c.predicted_negative, "everything was flagged", "{noun} not flagged {at}"
)
TOTAL = Denominator(lambda c: c.total, "nothing had both a label and a score", "labelled {noun}")
SCORED = Denominator(lambda c: c.scored, "nothing had a score", "scored {noun}")
PAIRS = Denominator(lambda c: c.positives * c.negatives, "it needs both positives and negatives")
