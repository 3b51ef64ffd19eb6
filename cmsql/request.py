"""An operation with the source columns that it reads, independent of source and dialect."""

from collections.abc import Mapping
from dataclasses import dataclass

from cmsql.arguments import reject_number_condition, require_type
from cmsql.operations.options import Options


@dataclass(frozen=True)
class Select:
    """A SELECT that serves as the source, in the dialect of the engine that runs it."""

    text: str

    def __post_init__(self) -> None:
        require_type(self.text, str, "the text of a query", "a string")


@dataclass(frozen=True)
class Request:
    options: Options
    columns: Mapping[str, str]  # the source column for each role in use, such as label or score
    where: str | None = None

    def __post_init__(self) -> None:
        for role, name in self.columns.items():
            require_type(name, str, role, "the name of a column")
        require_type(self.where, str | None, "where", "a SQL condition as a string")
        reject_number_condition(self.where or "")

    @property
    def source_columns(self) -> list[str]:
        """The column of each key, then of each role. Those only in `where` are not included."""
        return [*(key.column for key in self.options.keys), *self.columns.values()]
