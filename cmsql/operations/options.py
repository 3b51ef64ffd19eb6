"""The options that every operation has, validated once for all the Python interfaces."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from types import UnionType
from typing import Any, ClassVar, Self, get_args

from cmsql import errors
from cmsql.arguments import create_type_error, parse_list, require_type
from cmsql.labels import Classes
from cmsql.operations.schema import ResultSchema
from cmsql.segments import MAX_TOTALS_KEYS, ColumnKey, PeriodKey, SegmentKey, Totals

type Names = str | Sequence[str]
type Keys = str | Sequence[str | SegmentKey]


@dataclass(frozen=True, kw_only=True)
class Options:
    name: ClassVar[str]  # of the function, the macro and the command
    base_schema: ClassVar[ResultSchema]  # the part of the schema that no argument changes

    keys: tuple[SegmentKey, ...] = ()
    totals: Totals | None = None
    classes: Classes = field(default_factory=Classes)
    is_weighted: bool = False

    def __post_init__(self) -> None:
        require_type(self.totals, str | None, "totals", "rollup, cube or margins")
        if self.totals is not None and self.totals not in get_args(Totals):
            raise errors.Error(errors.INVALID_TOTALS.format(self.totals))
        if self.totals and len(self.keys) > MAX_TOTALS_KEYS:
            raise errors.Error(errors.TOO_MANY_TOTALS_KEYS.format(MAX_TOTALS_KEYS))
        require_distinct_names(self.by, self.schema.columns[len(self.by) :])

    @property
    def by(self) -> tuple[str, ...]:
        return tuple(key.name for key in self.keys)

    @property
    def schema(self) -> ResultSchema:
        return replace(
            self.base_schema, by=self.by, has_totals=bool(self.totals), is_weighted=self.is_weighted
        )

    @property
    def has_one_row_per_segment(self) -> bool:
        return True

    @property
    def rejects_boolean_score(self) -> bool:
        """Whether a boolean score is ambiguous, because it may hold predicted classes."""
        return False

    @property
    def timezone(self) -> str:
        """The time zone in which cmsql's own connections compare zoned times."""
        return next((key.timezone for key in self.keys if isinstance(key, PeriodKey)), "UTC")

    @property
    def sql_expressions(self) -> dict[str, str]:
        """The options that are portable SQL over the result's columns, by name."""
        return {}

    def with_workload(self) -> Self:
        """Return these options with the measure `flagged`, if the operation has it."""
        return self


def parse_keys(by: Keys | None) -> tuple[SegmentKey, ...]:
    keys = list_keys(by, str | ColumnKey | PeriodKey)
    return tuple(ColumnKey(key, key) if isinstance(key, str) else key for key in keys)


def list_keys(by: object, key_type: type | UnionType) -> tuple[Any, ...]:
    if isinstance(by, set | frozenset) and len(by) > 1:  # its order would vary between runs
        raise create_type_error(by, "by", "a list, since its order matters")
    return () if by is None else parse_list(by, key_type, "by", "a column")


def require_distinct_names(by: Iterable[str], reserved_names: Iterable[str]) -> None:
    """Raise `Error` if a name in `by` is repeated or reserved, in any letter case."""
    used_names = {name.lower() for name in reserved_names}
    for name in by:
        if name.lower() in used_names:
            raise errors.Error(errors.DUPLICATE_KEY.format(name))
        used_names.add(name.lower())
