"""The exception class, and the error messages that Python, Jinja and SQL share."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from cmsql.redaction import redact_secrets

# Engines wrap an error message in their own text, so it is delimited for `extract_error`.
MESSAGE_PREFIX, MESSAGE_SUFFIX = "cmsql: ", " [cmsql]"

INVALID_LABEL = (
    "the label has the value <{}>, but must be a boolean, 0 or 1. "
    "Name the classes with positive and negative, and the labels with no outcome with missing."
)
THIRD_LABEL = (
    "besides the positive value <{}>, the label has both <{}> and <{}>. Check the value "
    "of positive, and name the other labels with negative or missing."
)
UNNAMED_LABEL = (
    "the label has the value <{}>, which is in none of positive, negative and missing. "
    "Add it to one of them."
)
NEAR_MATCH = (
    "the label has the value <{}>, which differs from a named label only in letter case or outer "
    "spaces. Add it to positive, negative or missing, exactly as it is."
)
ABSENT_CLASS = (
    "no row has the {} value <{}>, but some have other labels, such as <{}>. Check positive and "
    "negative. If the other labels mean that there is no outcome yet, name them with missing."
)
PREDICTED_CLASSES = (
    "the score is boolean and positive is false, so the score may hold predicted classes, of "
    "which false would mean flagged. If it does, negate the score. If true means flagged, give "
    "the threshold 0.5."
)
LABEL_TYPE_MISMATCH = (
    "the label is a number or boolean, so it cannot be <{}>. Check positive, negative and missing."
)
EQUAL_CLASSES = "the value <{}> is in two of positive, negative and missing, but must be in one."
EMPTY_CLASS = "{} is an empty list, but must have at least one label."
INVALID_TYPE = "{} must be {}, but has the type {}."
UNRESOLVED_ARGUMENT = (
    "an optional argument is a name, but not that of a column in this query. Check the name, or if "
    "it is a value, put it in single quotes."
)
CONSTANT_LABEL = "the label is the string {}, not a column. Write its name without single quotes."
NEGATIVE_WITHOUT_POSITIVE = "negative needs positive. Name both values."
NON_NUMERIC_COLUMN = "the {} has the type {}, but must be a number or boolean. Cast it first."
NON_NUMERIC_SCORE = (
    "the score has the value <{}>, whose type is not a number or boolean. Cast it first."
)
INVALID_COUNT = "a count is {}, but tp, fp, fn and tn must be finite and >= 0."
INVALID_WEIGHT = (
    "the weight has the value {}, but must be finite and >= 0. Fix or filter out those rows."
)
MISSING_ROW_THRESHOLD = (
    "the threshold is NULL or NaN on a scored row. Fix or filter out those rows."
)
INVALID_THRESHOLDS = (
    "thresholds must be a finite number, a non-empty list of them, or all, but is {}."
)
TOO_MANY_THRESHOLDS = "at most {} thresholds are allowed. Increase the step, or pass all."
TOO_MANY_RESULT_ROWS = (
    "segments times thresholds must be at most {}, but there are {} segments and {} thresholds. "
    "Use fewer by columns or thresholds."
)
CONFLICTING_THRESHOLDS = "give thresholds or threshold_column, not both."
INVALID_GRID = "a grid needs finite numbers, with step > 0 and stop >= start."
DUPLICATE_KEY = "the by column <{}> is named twice, or has the name of a result column. Rename it."
INVALID_TOTALS = "totals must be rollup, cube or margins, but is {}."
TOO_MANY_TOTALS_KEYS = "totals take at most {} by columns."
UNKNOWN_MEASURE = "there is no measure <{}>. The measures are: {}"
UNKNOWN_DIALECT = "there is no dialect <{}>. The dialects are: {}"
INVALID_CONFIDENCE = "confidence must be above 0 and at most {}, such as 0.95, but is {}."
CONFIDENCE_REQUIRED = "{} is a bound of an interval, so it needs confidence."
WEIGHTED_CONFIDENCE = "confidence cannot be used with weight: Wilson intervals need row counts."
WORKLOAD_FROM_CELLS = (
    "{} includes unlabelled rows, so it cannot be computed from tp, fp, fn and tn."
)
TABLE_FORMAT = (
    "the source <{}> is a Delta, Iceberg, Hudi or streaming table, whose files may include "
    "removed rows. Read it with a reader for that format, and pass the result."
)
MIXED_NUMBER_TYPES = (
    "the column <{}> has different numeric types in different files, so some values would be "
    "rounded. Store one type, or read the files in a view."
)
REPEATED_THRESHOLD = (
    "a segment has the same threshold twice, so by is incomplete. Name every column that "
    "identifies a segment."
)
OBJECTIVE_EXISTS = "the input of choose has a column objective, which choose adds. Rename it."
NON_BOOLEAN_CONDITION = "{} must be a condition, which is true or false, but has the type {}."
AGGREGATE_EXPRESSION = "{} must depend on one row only, but it has an aggregate or a window."

_MAX_LISTED_COLUMNS = 30


class Error(ValueError):
    """An invalid argument, invalid data, or an engine's error. The message names the cause."""

    def __init__(self, message: str) -> None:
        super().__init__(redact_secrets(message))  # any argument may hold a secret by mistake


def require_columns(required: Iterable[str], available: Sequence[str]) -> None:
    """Raise `Error` for the first name in `required` that is not in `available`."""
    for name in required:
        if name not in available:
            listing = ", ".join(available)
            if len(available) > _MAX_LISTED_COLUMNS:
                most_similar = get_close_matches(name, available, _MAX_LISTED_COLUMNS, cutoff=0)
                listing = ", ".join([*most_similar, "..."])
            raise Error(f"there is no column <{name}>. The columns are: {listing}")


def extract_error(engine_error: Exception) -> Error | None:
    """Return the cmsql error inside `engine_error`, or None if it contains none."""
    # A message starts with a letter, unlike the SQL that builds it, which an engine may quote.
    pattern = f"(?s){MESSAGE_PREFIX}([a-z].*?){re.escape(MESSAGE_SUFFIX)}"
    match = re.search(pattern, str(engine_error))
    return Error(match[1]) if match else None
