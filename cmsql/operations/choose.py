"""`choose`: the row of `evaluate` that maximizes an objective in each segment."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from cmsql import errors
from cmsql.measures import MEASURES, list_measure_columns
from cmsql.operations.evaluate import EvaluateOptions

TIE_TOLERANCE = 1e-12  # relative to the largest objective, so that rounding cannot break a tie


@dataclass(frozen=True, kw_only=True)
class ChooseOptions(EvaluateOptions):
    name = "choose"
    base_schema = replace(EvaluateOptions.base_schema, objective_columns=("objective",))

    maximize: str
    subject_to: str | None = None

    @property
    def has_one_row_per_segment(self) -> bool:
        return True

    @property
    def sql_expressions(self) -> dict[str, str]:
        return {"maximize": self.maximize, "subject_to": self.subject_to or "TRUE"}

    def with_referenced_measures(self, referenced_columns: Iterable[str]) -> ChooseOptions:
        """Return these options with the measures that define `referenced_columns` appended."""
        result_columns = [name for name in self.schema.columns if name != "objective"]
        existing_columns = {name.lower() for name in result_columns}
        measure_by_column = {
            column: name
            for name in MEASURES
            for column in list_measure_columns([name], has_intervals=True)
        }
        measures = list(self.measures)
        for column in referenced_columns:
            if column.lower() in existing_columns:
                continue
            if column.lower() not in measure_by_column:
                known_names = ", ".join(dict.fromkeys([*result_columns, *MEASURES]))
                raise errors.Error(
                    f"there is no column or measure <{column}>. The names are: {known_names}"
                )
            if column.lower() not in MEASURES and self.z_score is None:
                raise errors.Error(errors.CONFIDENCE_REQUIRED.format(column))
            measures.append(measure_by_column[column.lower()])
        return replace(self, measures=tuple(dict.fromkeys(measures)))
