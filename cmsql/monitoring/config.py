"""The TOML file that describes a monitor."""

import tomllib
from datetime import date
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import msgspec

from cmsql.errors import Error
from cmsql.labels import parse_classes
from cmsql.monitoring.proportions import COUNT_COLUMNS, PROPORTIONS
from cmsql.operations.evaluate import EvaluateOptions, parse_thresholds
from cmsql.operations.options import parse_keys, require_distinct_names
from cmsql.segments import PeriodUnit

Fraction = Annotated[float, msgspec.Meta(ge=0, le=1)]
PositiveInteger = Annotated[int, msgspec.Meta(ge=1)]
NonEmptyString = Annotated[str, msgspec.Meta(min_length=1)]
Labels = str | bool | int | float | tuple[str | bool | int | float, ...]

LIMIT_KINDS = ("at_least", "at_most", "max_drop")
RESULT_COLUMNS = (
    "grouped_by",
    "period",
    "measure",
    "check",
    "value",
    "low",
    "high",
    "status",
    "message",
)
UNSUPPORTED_KEYS = {
    "weight": "weighted monitoring is out of scope, as its tests need row counts. Remove weight.",
    "thresholds": "a monitor takes one threshold. Replace thresholds with threshold.",
}
HINTS = {
    "period": 'Write "day", "week", "month" or "quarter".',
    "checks": "Start each check with a [[checks]] line.",
    "store": 'It names the file that keeps the history, such as "monitor.duckdb".',
    "time": "It names the column with each row's date or time.",
    "as_of": "Write a date such as 2026-12-31.",
    **dict.fromkeys([*LIMIT_KINDS, "min_labelled"], "Write a share, such as 0.85 for 85%."),
}


class Check(msgspec.Struct, frozen=True):
    measure: str
    at_least: Fraction | None = None
    at_most: Fraction | None = None
    max_drop: Annotated[float, msgspec.Meta(ge=0, lt=1)] | None = None
    baseline: PositiveInteger | None = None

    def __post_init__(self) -> None:
        if self.measure not in PROPORTIONS:
            raise Error(
                f"measure must be a plain proportion, but is <{self.measure}>. "
                f"Checks take {', '.join(PROPORTIONS)}"
            )
        if sum(getattr(self, kind) is not None for kind in LIMIT_KINDS) != 1:
            raise Error("give each [[checks]] exactly one of at_least, at_most and max_drop")
        if (self.max_drop is None) != (self.baseline is None):
            raise Error("max_drop and baseline go together. Give both, such as baseline = 8")

    @property
    def kind(self) -> str:
        return next(kind for kind in LIMIT_KINDS if getattr(self, kind) is not None)

    @property
    def limit(self) -> float:
        return float(getattr(self, self.kind))


class Config(msgspec.Struct, frozen=True, kw_only=True):
    source: NonEmptyString | None = None
    query: NonEmptyString | None = None
    connect: NonEmptyString | None = None
    where: NonEmptyString | None = None
    encoding: NonEmptyString | None = None
    label: NonEmptyString
    positive: Labels | None = None
    negative: Labels | None = None
    missing: Labels | None = None
    score: NonEmptyString
    threshold: float | None = None
    threshold_column: NonEmptyString | None = None
    by: str | tuple[str, ...] = ()
    totals: str | None = None
    time: NonEmptyString
    period: PeriodUnit
    timezone: NonEmptyString = "UTC"
    as_of: date | None = None
    lag: Annotated[int, msgspec.Meta(ge=0)] = 0
    restate: PositiveInteger | None = None
    min_labelled: Fraction = 0.8
    store: NonEmptyString
    checks: Annotated[tuple[Check, ...], msgspec.Meta(min_length=1)]

    def __post_init__(self) -> None:
        if (self.source is None) == (self.query is None):
            raise Error("give exactly one of source (a file or table) and query (a SELECT).")
        if self.threshold is not None and self.threshold_column is not None:
            raise Error("give threshold or threshold_column, not both.")
        require_distinct_names(self.options.by, [*RESULT_COLUMNS, *COUNT_COLUMNS, "counted_at"])
        required_periods = self.lag + max(check.baseline or 0 for check in self.checks)
        if self.restate is not None and self.restate <= required_periods:
            raise Error(
                f"restate must be more than lag + baseline, so that checks use current counts, "
                f"but is {self.restate}. Raise it to {required_periods + 1} or more, or remove it."
            )
        try:
            ZoneInfo(self.timezone)
        except ZoneInfoNotFoundError, ValueError, OSError:
            raise Error(
                f'timezone must be a name such as "Europe/Paris", but is <{self.timezone}>.'
            ) from None

    @property
    def options(self) -> EvaluateOptions:
        return EvaluateOptions(
            keys=parse_keys(self.by),
            thresholds=parse_thresholds(self.threshold, self.threshold_column),
            classes=parse_classes(self.positive, self.negative, self.missing),
            totals=self.totals,  # type: ignore[arg-type]
        )

    @property
    def fixed_threshold(self) -> float | None:
        """The threshold, or None if each row has its own."""
        return None if self.threshold_column else self.options.listed_thresholds[0]


def load_config(path: Path) -> Config:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        _validate_keys(table, Config)
        checks = table["checks"]
        for check in checks if isinstance(checks, list) else []:
            if isinstance(check, dict):
                _validate_keys(check, Check)
        config = msgspec.convert(table, Config)
    except OSError as error:
        raise Error(f"cannot read the config {path}: {error.strerror}.") from None
    except (UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise Error(f"{path} must be TOML, saved as UTF-8: {error}") from None
    except (Error, msgspec.ValidationError) as error:
        raise Error(f"in {path}, {_format_validation_error(str(error))}") from None
    return config


def _validate_keys(table: dict[str, Any], struct: type[msgspec.Struct]) -> None:
    known_keys = struct.__struct_fields__
    for key in table:
        if key in UNSUPPORTED_KEYS:
            raise Error(UNSUPPORTED_KEYS[key])
        if key not in known_keys and key in Config.__struct_fields__:
            raise Error(f"the key <{key}> is inside a check. Move it above the first [[checks]].")
        if key not in known_keys and key in Check.__struct_fields__:
            raise Error(f"the key <{key}> is outside a check. Move it under a [[checks]] line.")
        if key not in known_keys:
            raise Error(f"there is no key <{key}>. The keys are: {', '.join(known_keys)}")
    for field in msgspec.structs.fields(struct):
        if field.required and field.name not in table:
            raise Error(f"the key <{field.name}> is missing. Add it. {HINTS.get(field.name, '')}")


def _format_validation_error(message: str) -> str:
    """Return msgspec's `message` with the key first, and with a hint if there is one."""
    cause, has_path, key_path = message.partition(" - at `$.")
    if not has_path:
        return message.strip()
    key_path = key_path.rstrip("`")
    hint = HINTS.get(key_path.rpartition(".")[2], "")
    return f"{key_path}: {cause.replace(' | null', '')}. {hint}".strip()
