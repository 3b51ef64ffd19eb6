"""SQL that parses a cell's text as a number, label or time, or raises an error that names it."""

import re
from collections.abc import Iterable
from typing import Literal

from cmsql import errors
from cmsql.labels import BOOLEAN_WORDS, Classes, parse_label_number
from cmsql.readers.duckdb_sql import quote_string

# What R, spreadsheets, database clients, pandas, SAS, Stata, SPSS and Weka write for no value.
MISSING_WORDS = (
    *("na", "n/a", "#n/a", "null", "nan", "\\n", "(null)", "[null]", "<null>", "<na>"),
    *(".", "?", "#null!"),
)
MISSING_NUMBER_WORDS = (
    *MISSING_WORDS,
    "none",
    "missing",
    "nat",
)  # among text, these may be classes

# The decimal mark of a column in one file: either mark, or a point that no value has shown.
type DecimalMark = Literal[".", ",", "unknown", "presumed point"]

INVALID_NUMBER = "the column <{}> has the value <{}>, which is not a number written like {}."
AMBIGUOUS_PERCENT = (
    "the column <{}> has the value <{}>, and a percentage could mean 85 or 0.85 for 85%. "
    "Save it as plain numbers."
)
AMBIGUOUS_NUMBER = (
    "the column <{}> has the value <{}>, which could have a decimal mark or a thousands "
    "separator. Save it with decimal points and no thousands separators."
)
INVALID_TIME = (
    "the column <{}> has the value <{}>, which is not a date, or lacks a four-digit year. "
    "Write it like 2026-01-31."
)
AMBIGUOUS_TIME = (
    "the column <{}> has dates such as <{}>, and nothing shows whether the day or the month "
    "comes first. Write them like 2026-01-31."
)

AMBIGUOUS_MARK = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"  # 1,234 is either 1.234 or 1234
GROUPED_NUMBER = "[-+]?[1-9]\\d{0,2}([, \u00a0\u202f]\\d{3})+(\\.\\d*)?"
NUMBER = r"[-+]?((0|[1-9][\d., ]*)?[.,]?\d*\d|0)(e[-+]?\d+)?|[-+]?inf(inity)?"

DAY_AND_MONTH = r"^(\d\d?)[-/.](\d\d?)[-/.]\d{4}"
DATE = (
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?[- ][a-z]{3,9}[- ]\d\d(\d\d)?"
    r"|[a-z]{3,9} \d\d?,? \d{4})([t ,].*)?"
)
ISO_TIME = r"\d{4}-\d\d-\d\d([T ][\d:.]+)?"
UTC_OFFSET = r" ?(Z|UTC|[-+]\d\d(:?\d\d)?)$"
ZONED_TIME = r"\d{4}-\d\d-\d\d[T ][\d:.]+" + UTC_OFFSET
DATE_FORMATS = (
    *("%Y/%m/%d", "%Y-%m-%d", "%Y.%m.%d", "%d-%b-%y", "%d %b %y"),
    *(
        template.format(month)
        for template in ("%d {} %Y", "%d-{}-%Y", "{} %d, %Y", "{} %d %Y")
        for month in ("%b", "%B")
    ),
)
TIME_FORMATS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")


def matches_pattern(cell: str, pattern: str) -> str:
    return f"regexp_full_match({cell}, {quote_string(pattern)}, 'i')"


def mask_missing(
    cell: str, words: Iterable[str] = MISSING_NUMBER_WORDS, exceptions: Iterable[str] = ()
) -> str:
    """Give NULL if the cell is one of `words` and not one of `exceptions`."""
    kept_words = {word.lower() for word in exceptions}
    listing = ", ".join(quote_string(word) for word in ("", *words) if word not in kept_words)
    return f"CASE WHEN lower({cell}) NOT IN ({listing}) THEN {cell} END"


def parse_number(
    cell: str, name: str, sample: set[str], mark: DecimalMark, rejects_booleans: bool
) -> str:
    with_point = _parse_decimal_point(cell)
    with_comma = _parse_decimal_point(f"translate({cell}, ',.', '.,')")
    is_ambiguous = matches_pattern(cell, AMBIGUOUS_MARK)
    with_either = f"if({is_ambiguous}, NULL, coalesce({with_point}, {with_comma}))"
    presumed = f"coalesce(TRY_CAST({cell} AS DOUBLE), if({is_ambiguous}, NULL, {with_point}))"
    value = {".": with_point, ",": with_comma, "unknown": with_either}.get(mark, presumed)
    # Among other numbers, N is more likely to mean a missing value than 0.
    if {text.lower() for text in sample} <= {*BOOLEAN_WORDS, *MISSING_NUMBER_WORDS, "0", "1"}:
        boolean = _parse_boolean(cell)
        rejected = f"if({boolean} IS NULL, NULL, {raise_error(errors.PREDICTED_CLASSES)})"
        value += f", {rejected if rejects_booleans else boolean}"
    example, name = quote_string("0,5" if mark == "," else "0.5"), quote_string(name)
    return f"""coalesce({value}, CASE
        WHEN {mask_missing(cell)} IS NULL THEN NULL
        WHEN {cell} LIKE '%\\%' ESCAPE '\\' THEN {raise_error(AMBIGUOUS_PERCENT, name, cell)}
        WHEN {is_ambiguous} THEN {raise_error(AMBIGUOUS_NUMBER, name, cell)}
        ELSE {raise_error(INVALID_NUMBER, name, cell, example)} END)"""


def parse_label(cell: str, classes: Classes) -> str:
    comma_integer = f"TRY_CAST(regexp_replace({cell}, ',0?0$', '') AS DOUBLE)"
    number = f"coalesce(TRY_CAST({cell} AS DOUBLE), {_parse_boolean(cell)}, {comma_integer})"
    if classes.positive is None:
        error = raise_error(errors.INVALID_LABEL, cell)
        return f"coalesce({number}, if({mask_missing(cell)} IS NULL, NULL, {error}))"
    text = mask_missing(cell, MISSING_WORDS, classes.named_labels)
    positive, negative, missing = (
        {parse_label_number(label): label for label in labels or ()}
        for labels in (classes.positive, classes.negative, classes.missing)
    )
    missing.pop(None, None)
    labels = positive | negative | missing
    if None in labels or len(labels) < len(positive) + len(negative) + len(missing):
        return text
    # The classes are numbers or booleans, so Yes, TRUE and 1.0 are one value.
    uses_words = classes.positive[0].lower() in BOOLEAN_WORDS
    labels = {0.0: "no" if uses_words else "0", 1.0: "yes" if uses_words else "1"} | labels
    cases = " ".join(f"WHEN '{key}' THEN {quote_string(label)}" for key, label in labels.items())
    other_label = f"coalesce(CAST({number} AS VARCHAR), {cell})"
    return f"CASE WHEN {text} IS NOT NULL THEN CASE {number} {cases} ELSE {other_label} END END"


def parse_time(cell: str, name: str, date_order: str | None, timezone: str | None) -> str:
    """Give a TIMESTAMP in `timezone`, or with None a TIMESTAMPTZ.

    `date_order`, "%d{0}%m" or "%m{0}%d", starts a date with the year last.
    """
    year_last = [f"{date_order}{{0}}%Y".format(mark) for mark in "/.-" if date_order]
    formats = ", ".join(
        quote_string(date + time) for time in TIME_FORMATS for date in (*DATE_FORMATS, *year_last)
    )
    instant = f"TRY_CAST(regexp_replace({cell}, {quote_string(UTC_OFFSET)}, '\\1') AS TIMESTAMPTZ)"
    error = raise_error(INVALID_TIME, quote_string(name), cell)
    return f"""coalesce(CASE
        WHEN {matches_pattern(cell, ISO_TIME)} THEN TRY_CAST({cell} AS TIMESTAMP)
        WHEN {matches_pattern(cell, ISO_TIME + UTC_OFFSET)}
            THEN {f"timezone({quote_string(timezone)}, {instant})" if timezone else instant}
        WHEN {matches_pattern(cell, DATE)} THEN try_strptime({cell}, [{formats}])
        WHEN {matches_pattern(cell, "(19|20)[0-9]{6}")} THEN try_strptime({cell}, '%Y%m%d') END,
        if({mask_missing(cell)} IS NULL, NULL, {error}))"""


def detect_decimal_mark(sample: Iterable[str], has_semicolons: bool = False) -> DecimalMark:
    numbers = [text for text in sample if re.fullmatch(r"[-+]?[\d.,\s]+([eE][-+]?\d+)?", text)]
    has_commas = any("," in text for text in numbers)
    decimal_marks = set()
    for text in numbers:
        marks = re.findall("[.,]", text)
        if marks and text != "." and not re.fullmatch(AMBIGUOUS_MARK, text):
            is_repeated = marks.count(marks[-1]) > 1
            decimal_marks.add({".": ",", ",": "."}[marks[-1]] if is_repeated else marks[-1])
            if not has_commas and not is_repeated:
                break  # no other value can show a comma
    if len(decimal_marks) == 1:
        return "." if "." in decimal_marks else ","
    return "unknown" if has_semicolons or has_commas else "presumed point"


def _parse_decimal_point(cell: str) -> str:
    ascii_text = f"replace({cell}, '\u2212', '-')"
    ungrouped = f"regexp_replace({ascii_text}, '[^-0-9.]', '', 'g')"
    normalized = f"if({matches_pattern(ascii_text, GROUPED_NUMBER)}, {ungrouped}, {ascii_text})"
    return f"coalesce(TRY_CAST({cell} AS DOUBLE), TRY_CAST({normalized} AS DOUBLE))"


def _parse_boolean(cell: str) -> str:
    cases = " ".join(f"WHEN '{word}' THEN {value}" for word, value in BOOLEAN_WORDS.items())
    return f"CASE lower({cell}) {cases} END"


def raise_error(message: str, *values: str) -> str:
    template = quote_string(errors.MESSAGE_PREFIX + message + errors.MESSAGE_SUFFIX)
    arguments = "".join(f", left({value}, 100)" for value in values)
    return f"error(format({template}{arguments}))"
