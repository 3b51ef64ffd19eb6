"""Frames to test with, and assertions that distinguish NULL, NaN and 0."""

import math
import re
from contextlib import contextmanager

import polars as pl
import pytest

import cmsql

NAN, INF = math.nan, math.inf

# A message starts with a letter, unlike the SQL that builds it, which an engine may quote.
DELIMITED_MESSAGE = re.compile(r"(?s)cmsql: ([a-z].*?) \[cmsql\]")
ENGINE_ERROR_PREFIXES = ("DuckDB: ", "polars: ", "warehouse error: ")


def make_claims(y, s, **columns):
    return pl.DataFrame({**columns, "y": y, "s": s}, strict=False)


def make_claims_from_cells(tp, fp, fn, tn):
    labels = [1] * tp + [0] * fp + [1] * fn + [0] * tn
    return make_claims(labels, [0.9] * (tp + fp) + [0.1] * (fn + tn))


def get_cells(result):
    return result.select("tp", "fp", "fn", "tn").rows()


def assert_rows(result, expected_rows):
    """Compare names, order, types and values. Only sums and ratios may differ by rounding."""
    assert result.height == len(expected_rows)
    for actual, expected in zip(result.iter_rows(named=True), expected_rows, strict=True):
        assert list(actual) == list(expected)
        for name, value in expected.items():
            is_inexact = isinstance(value, float) and name != "threshold" and value != 0
            approximation = pytest.approx(value, rel=1e-9, abs=1e-12) if is_inexact else value
            if name.endswith(("_low", "_high")) or name in ("youden_j", "mcc", "roc_auc"):
                approximation = None if value is None else pytest.approx(value, abs=1e-9)
            assert type(actual[name]) is type(value), (name, actual, expected)
            assert actual[name] == approximation, (name, actual, expected)


@contextmanager
def assert_raises(*fragments, error_types=cmsql.Error):
    """Expect one of `error_types`, with a message that cmsql wrote and that has the `fragments`."""
    with pytest.raises(error_types) as caught:
        yield
    message = str(caught.value)
    if isinstance(caught.value, cmsql.Error):
        assert not message.startswith(ENGINE_ERROR_PREFIXES), message
    else:
        match = DELIMITED_MESSAGE.search(message)
        assert match, message
        message = match[1]
    for fragment in fragments:
        assert fragment in message
