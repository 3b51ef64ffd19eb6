"""The operations that a formula needs besides the operators, which every back end overloads."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import polars as pl

type Value = Any  # a number, a polars expression or a sqlglot expression


class Arithmetic(NamedTuple):
    divide: Callable[[Value, Value], Value]  # NULL where the denominator is zero
    sqrt: Callable[[Value], Value]


PYTHON_ARITHMETIC = Arithmetic(
    divide=lambda numerator, denominator: numerator / denominator if denominator else None,
    sqrt=math.sqrt,
)
POLARS_ARITHMETIC = Arithmetic(
    divide=lambda numerator, denominator: numerator / pl.when(denominator != 0).then(denominator),
    sqrt=pl.Expr.sqrt,
)
