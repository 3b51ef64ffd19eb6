"""Keeps text from the data from acting as a command in a terminal or a spreadsheet."""

import re

import polars as pl

# Control characters, and the bidirectional marks that reorder text.
_CONTROL_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_FORMULA_START = r"^(\s*[-+=@]|[\t\r])"
_SIGNED_NUMBER = r"^[-+][0-9.]+$"


def escape_control_characters(text: str, allowed: str = "") -> str:
    def escape_match(match: re.Match[str]) -> str:
        return match[0] if match[0] in allowed else ascii(match[0])[1:-1]

    return _CONTROL_CHARACTER.sub(escape_match, text)


def escape_formula(text: pl.Expr) -> pl.Expr:
    """Prefix an apostrophe to text that a spreadsheet would evaluate."""
    is_formula = text.str.contains(_FORMULA_START) & ~text.str.contains(_SIGNED_NUMBER)
    return pl.when(is_formula).then(pl.lit("'") + text).otherwise(text).name.keep()
