"""Assigns each label to a class, and finds the errors in the labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from cmsql import errors
from cmsql.labels import BINARY_LABELS, Classes, parse_label_number
from cmsql.polars_backend.columns import Expressions, is_numeric
from cmsql.thresholds import round_to_float32


@dataclass(frozen=True)
class LabelClasses:
    named: Classes
    dtype: pl.DataType
    is_positive: pl.Expr  # never null, like is_negative
    is_negative: pl.Expr
    checked_label: pl.Expr  # the label where it must be validated, and otherwise null

    @property
    def is_labelled(self) -> pl.Expr:
        return self.is_positive | self.is_negative

    @property
    def summaries(self) -> Expressions:
        """The aggregates that the errors are found from."""
        summaries = {"min_label": self.checked_label.min(), "max_label": self.checked_label.max()}
        if self._counts_unnamed_as_missing:
            summaries["max_is_positive"] = self.is_positive.max()
            summaries["max_is_negative"] = self.is_negative.max()
            summaries["max_near_match"] = self._find_near_match(self.checked_label).max()
        return summaries

    def merge_summaries(self) -> Expressions:
        """Return the summaries of all groups, from columns that hold those of each."""
        return {
            name: pl.col(name).min() if name.startswith("min_") else pl.col(name).max()
            for name in self.summaries
        }

    def find_error(self, summaries: Expressions) -> pl.Expr:
        """Give an error message for a group of rows, or null."""
        minimum, maximum = summaries["min_label"], summaries["max_label"]
        if self.named.positive is None:
            if _has_no_fractions(self.dtype):
                maximum = pl.when(maximum > 1).then(maximum).when(minimum < 0).then(minimum)
            return pl.format(errors.INVALID_LABEL, maximum)
        if self._counts_unnamed_as_missing:
            return pl.format(errors.NEAR_MATCH, summaries["max_near_match"])
        near_match = pl.coalesce(map(self._find_near_match, (maximum, minimum)))
        if self.named.negative is None:
            positive = pl.lit(", ".join(self.named.positive))
            third_label = pl.format(errors.THIRD_LABEL, positive, minimum, maximum)
            message: pl.Expr = pl.when(minimum != maximum).then(third_label)
        else:
            message = pl.format(errors.UNNAMED_LABEL, maximum)
        return pl.coalesce(pl.format(errors.NEAR_MATCH, near_match), message)

    def find_input_error(self, summaries: Expressions) -> pl.Expr:
        """Give the same for the whole input, in which a class that never occurs is suspect."""
        messages = [self.find_error(summaries)]
        if self._counts_unnamed_as_missing:
            minimum, maximum = (summaries[f"{end}_label"].cast(pl.String) for end in ("min", "max"))
            labels = (
                pl.when(minimum == maximum).then(minimum).otherwise(minimum + "> and <" + maximum)
            )
            for role in ("positive", "negative"):
                values = pl.lit(", ".join(getattr(self.named, role)))
                message = pl.format(errors.ABSENT_CLASS, pl.lit(role), values, labels)
                messages.append(pl.when(~summaries[f"max_is_{role}"]).then(message))
        return pl.coalesce(messages)

    @property
    def _counts_unnamed_as_missing(self) -> bool:
        return self.named.negative is not None and self.named.missing is None

    def _find_near_match(self, label: pl.Expr) -> pl.Expr:
        if self.dtype != pl.String:
            return pl.lit(None, pl.String)
        normalized = [each.strip().lower() for each in self.named.named_labels]
        return pl.when(label.str.strip_chars().str.to_lowercase().is_in(normalized)).then(label)


def classify_labels(label: pl.Expr, dtype: pl.DataType, named: Classes) -> LabelClasses:
    if dtype.is_float():
        label = label.fill_nan(None)
    elif not is_numeric(dtype) or dtype == pl.Null:
        label, dtype = label.cast(pl.String), pl.String()
    if named.positive is None:
        # Text labels need positive, even if they are 0 and 1.
        is_positive, is_negative = (
            _match_labels(label, dtype, () if dtype == pl.String else values)
            for values in BINARY_LABELS.values()
        )
        is_valid = is_positive | is_negative
        checked_label = label if _has_no_fractions(dtype) else pl.when(~is_valid).then(label)
        return LabelClasses(named, dtype, is_positive, is_negative, checked_label)
    is_positive = _match_labels(label, dtype, named.positive)
    is_unnamed = label.is_not_null() & ~_match_labels(label, dtype, named.named_labels)
    if named.negative is None:
        is_negative = is_unnamed
    else:
        is_negative = _match_labels(label, dtype, named.negative) & ~is_positive
    return LabelClasses(named, dtype, is_positive, is_negative, pl.when(is_unnamed).then(label))


def _has_no_fractions(dtype: pl.DataType) -> bool:
    """Whether the minimum and maximum show that every label is 0 or 1."""
    return dtype.is_integer() or dtype == pl.Boolean


def _match_labels(label: pl.Expr, dtype: pl.DataType, values: Sequence[str]) -> pl.Expr:
    if not values:
        return label.is_null() & label.is_not_null()  # false, with a value for each row
    return pl.any_horizontal(_match_label(label, dtype, value) for value in values)


def _match_label(label: pl.Expr, dtype: pl.DataType, value: str) -> pl.Expr:
    if dtype == pl.String:
        return label.eq_missing(value)
    number = parse_label_number(value)
    if number is None:
        raise errors.Error(errors.LABEL_TYPE_MISMATCH.format(value))
    if dtype == pl.Boolean and number in (0, 1):
        return label.eq_missing(bool(number))
    if dtype.is_integer() and number.is_integer():
        return label.eq_missing(int(number))
    number = round_to_float32(number) if dtype == pl.Float32 else number
    return label.cast(pl.Float64).eq_missing(number)
