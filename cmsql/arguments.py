"""Checks the types of public arguments, so that none becomes text or is iterated by mistake."""

import re
from collections.abc import Iterable, Mapping
from types import UnionType
from typing import Any

from cmsql import errors


def require_type(value: object, expected: type | UnionType, name: str, description: str) -> None:
    """Raise `Error` unless `value`, the argument `name`, is an instance of `expected`."""
    if not isinstance(value, expected):
        raise create_type_error(value, name, description)


def create_type_error(value: object, name: str, description: str) -> errors.Error:
    return errors.Error(errors.INVALID_TYPE.format(name, description, type(value).__name__))


def reject_number_condition(where: str) -> None:
    """Some engines take any number for a condition, but only 0 and 1 are meant as one."""
    if re.fullmatch(r"[-+]?[\d.]+", where.strip()) and where.strip() not in ("0", "1"):
        raise errors.Error(f"where must be a condition, but is the number {where}.")


def wrap_scalar(value: Any) -> Iterable[Any]:
    """Return the items of a one-dimensional collection, or else a list of `value` alone."""
    is_collection = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
    is_one_dimensional = is_collection and len(getattr(value, "shape", [0])) == 1
    return value if is_one_dimensional else [value]


def parse_list(value: object, item_type: type | UnionType, name: str, noun: str) -> tuple[Any, ...]:
    """Return the items of the argument `name`, which is one `item_type` or a list of them."""
    items = tuple(wrap_scalar(value))
    for item in items:
        require_type(item, item_type, name, f"{noun} or a list of them")
    return items


def parse_names(value: object, name: str) -> tuple[str, ...]:
    return () if value is None else parse_list(value, str, name, "a name")
