"""The lowest and highest score, which the CLI shows when its default threshold is outside them."""

from dataclasses import dataclass

from cmsql.operations.options import Options
from cmsql.operations.schema import ResultSchema


@dataclass(frozen=True, kw_only=True)
class ScoreRangeOptions(Options):
    name = "score_range"
    base_schema = ResultSchema(count_columns=("min_score", "max_score"), available_measures={})
