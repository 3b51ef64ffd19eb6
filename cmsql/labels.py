"""The values of `positive`, `negative` and `missing`, kept as text until the label has a type."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import combinations
from numbers import Real
from typing import Any
from uuid import UUID

from cmsql import errors
from cmsql.arguments import parse_list, wrap_scalar

type LabelValue = str | bool | int | float | Decimal
type LabelValues = LabelValue | Iterable[LabelValue]

BOOLEAN_WORDS = {"true": 1, "yes": 1, "y": 1, "false": 0, "no": 0, "n": 0}
BINARY_LABELS = {"positive": ("1",), "negative": ("0",)}  # the classes if only missing is named


@dataclass(frozen=True)
class Classes:
    """The labels of each class, or None for an omitted argument."""

    positive: tuple[str, ...] | None = None
    negative: tuple[str, ...] | None = None
    missing: tuple[str, ...] | None = None

    @property
    def named_labels(self) -> tuple[str, ...]:
        return (*(self.positive or ()), *(self.negative or ()), *(self.missing or ()))


def parse_classes(
    positive: LabelValues | None, negative: LabelValues | None, missing: LabelValues | None
) -> Classes:
    arguments = {"positive": positive, "negative": negative, "missing": missing}
    labels = {
        name: _parse_labels(value, name) for name, value in arguments.items() if value is not None
    }
    if "positive" not in labels and "negative" in labels:
        raise errors.Error(errors.NEGATIVE_WITHOUT_POSITIVE)
    if "positive" not in labels and "missing" in labels:
        labels = BINARY_LABELS | labels
    for first, second in combinations(labels.values(), 2):
        if shared := sorted(set(first) & set(second)):
            raise errors.Error(errors.EQUAL_CLASSES.format(shared[0]))
    return Classes(**labels)


def parse_label_number(text: str) -> float | None:
    """Return the value of `text` for a numeric or boolean label, or None if it has none."""
    try:
        return float(BOOLEAN_WORDS.get(text.lower(), text))
    except ValueError:
        return None


def _parse_labels(value: object, name: str) -> tuple[str, ...]:
    items = [_unwrap_numpy_boolean(item) for item in wrap_scalar(value)]
    labels = parse_list(items, str | Real | Decimal | date | UUID, name, "a label")
    if not labels and name != "missing":
        raise errors.Error(errors.EMPTY_CLASS.format(name))
    texts = (str(label).lower() if isinstance(label, bool) else str(label) for label in labels)
    return tuple(dict.fromkeys(texts))


def _unwrap_numpy_boolean(value: Any) -> Any:
    return bool(value) if getattr(value, "dtype", None) == "bool" and not value.shape else value
