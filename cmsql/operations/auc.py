"""`auc`: exact ROC AUC and average precision for every segment."""

from dataclasses import dataclass

from cmsql.auc_measures import AUC_MEASURES
from cmsql.operations.options import Options
from cmsql.operations.schema import ResultSchema


@dataclass(frozen=True, kw_only=True)
class AucOptions(Options):
    name = "auc"
    base_schema = ResultSchema(available_measures=AUC_MEASURES, measures=tuple(AUC_MEASURES))
