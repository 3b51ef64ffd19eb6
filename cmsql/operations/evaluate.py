"""`evaluate`: confusion counts and measures for every segment at every threshold."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, Self, SupportsFloat

from cmsql import errors
from cmsql.arguments import parse_names
from cmsql.counts import CELLS, ROW_COUNTS
from cmsql.labels import parse_label_number
from cmsql.measures import DEFAULT_MEASURES, MEASURES
from cmsql.operations.options import Names, Options
from cmsql.operations.schema import ResultSchema
from cmsql.statistics.intervals import compute_z_score
from cmsql.thresholds import DEFAULT_THRESHOLD, validate_thresholds

type Thresholds = SupportsFloat | Iterable[SupportsFloat] | Literal["all"]


@dataclass(frozen=True, kw_only=True)
class EvaluateOptions(Options):
    name = "evaluate"
    base_schema = ResultSchema(
        index_columns=("threshold",),
        count_columns=(*ROW_COUNTS, *CELLS),
        available_measures=MEASURES,
    )

    # Ascending and distinct, or "all" for an exact sweep, or "per_row" for a threshold column.
    thresholds: tuple[float, ...] | Literal["all", "per_row"] = (DEFAULT_THRESHOLD,)
    has_default_threshold: bool = False  # the caller gave none
    measures: tuple[str, ...] = DEFAULT_MEASURES
    z_score: float | None = None

    def __post_init__(self) -> None:
        if self.is_weighted and self.z_score is not None:
            raise errors.Error(errors.WEIGHTED_CONFIDENCE)
        super().__post_init__()

    @property
    def schema(self) -> ResultSchema:
        proportions = tuple(name for name in self.measures if MEASURES[name].is_proportion)
        return replace(
            super().schema,
            measures=self.measures,
            measures_with_interval=() if self.z_score is None else proportions,
        )

    @property
    def has_one_row_per_segment(self) -> bool:
        return self.thresholds == "per_row" or len(self.listed_thresholds) == 1

    @property
    def rejects_boolean_score(self) -> bool:
        numbers = map(parse_label_number, self.classes.positive or ())
        return self.has_default_threshold and 0 in numbers

    @property
    def listed_thresholds(self) -> tuple[float, ...]:
        return () if isinstance(self.thresholds, str) else self.thresholds

    @property
    def has_workload(self) -> bool:
        return any(MEASURES[name].is_workload for name in self.measures)

    def with_workload(self) -> Self:
        if "flagged" in map(str.lower, self.schema.columns):
            return self
        return replace(self, measures=(*self.measures, "flagged"))


def parse_thresholds(
    thresholds: Thresholds | None, threshold_column: object
) -> tuple[float, ...] | Literal["all", "per_row"]:
    if threshold_column is not None:
        if thresholds is not None:
            raise errors.Error(errors.CONFLICTING_THRESHOLDS)
        return "per_row"
    if isinstance(thresholds, str) and thresholds == "all":
        return "all"
    return validate_thresholds([DEFAULT_THRESHOLD] if thresholds is None else thresholds)


def parse_measures(measures: Names | None) -> tuple[str, ...]:
    names = DEFAULT_MEASURES if measures is None else parse_names(measures, "measures")
    for name in names:
        if name not in MEASURES:
            raise errors.Error(errors.UNKNOWN_MEASURE.format(name, ", ".join(MEASURES)))
    return tuple(dict.fromkeys(names))


def parse_confidence(confidence: float | None) -> float | None:
    """Return the z score for `confidence`, or None if no intervals are requested."""
    return None if confidence is None else compute_z_score(confidence)
