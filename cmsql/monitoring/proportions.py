"""What a check can measure: the measures that are proportions, and the two missing rates."""

from typing import NamedTuple

import polars as pl

from cmsql.arithmetic import POLARS_ARITHMETIC, PYTHON_ARITHMETIC
from cmsql.counts import CELLS, ROW_COUNTS, Counts, Denominator
from cmsql.measures import MEASURES, Measure

COUNT_COLUMNS = (*ROW_COUNTS, *CELLS, "flagged")
ROW_COUNT = pl.col("n") + pl.col("missing_label") + pl.col("missing_score")

_COUNTS = Counts(
    POLARS_ARITHMETIC,
    **{name: pl.col(name) for name in (*CELLS, "flagged")},
    scored=pl.col("n") + pl.col("missing_label"),
)


class Side(NamedTuple):
    """The rows on one side of the threshold."""

    name: str
    labelled: pl.Expr
    scored: pl.Expr

    @property
    def coverage(self) -> pl.Expr:
        return POLARS_ARITHMETIC.divide(self.labelled, self.scored)  # type: ignore[no-any-return]


SIDES = (
    Side("flagged", _COUNTS.predicted_positive, _COUNTS.flagged),
    Side("unflagged", _COUNTS.predicted_negative, _COUNTS.scored - _COUNTS.flagged),
)


class Proportion(NamedTuple):
    numerator: pl.Expr
    denominator: pl.Expr
    population: str  # the rows in the denominator
    outcome: str  # what is true of those in the numerator
    undefined_reason: str
    sides: tuple[Side, ...] = ()  # those whose labels it depends on


def _build_proportion(measure: Measure, denominator: Denominator) -> Proportion:
    probes = {
        "flagged": Counts(PYTHON_ARITHMETIC, tp=1, fp=1, fn=0, tn=0),
        "unflagged": Counts(PYTHON_ARITHMETIC, tp=0, fp=0, fn=1, tn=1),
    }
    return Proportion(
        measure.numerator(_COUNTS),
        denominator.formula(_COUNTS),
        denominator.population,
        measure.description.outcome,
        denominator.undefined_reason,
        tuple(side for side in SIDES if denominator.formula(probes[side.name])),
    )


PROPORTIONS = {
    name: _build_proportion(measure, measure.denominator)
    for name, measure in MEASURES.items()
    if measure.denominator and measure.is_proportion
} | {
    f"missing_{role}_rate": Proportion(
        pl.col(f"missing_{role}"), ROW_COUNT, "{noun}", outcome, "there were no rows"
    )
    for role, outcome in [("label", "had a score but no label"), ("score", "had no score")]
}
