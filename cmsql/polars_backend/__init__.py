"""The polars `.cm` namespaces. Everything is native and lazy: no Python runs per row or group.

A module that implements a stage has the name of that stage in `macros/dbt/macros/stages`.
"""

from typing import Any, overload

import polars as pl

from cmsql.arguments import require_type
from cmsql.polars_backend.expr_namespace import ExprNamespace, from_counts
from cmsql.polars_backend.frame_namespace import FrameNamespace

__all__ = ["ExprNamespace", "FrameNamespace", "cm", "from_counts"]


@overload
def cm(subject: pl.Expr) -> ExprNamespace: ...
@overload
def cm[Frame: (pl.DataFrame, pl.LazyFrame)](subject: Frame) -> FrameNamespace[Frame]: ...
def cm(subject: Any) -> Any:
    """Return `subject.cm` in a form that type checkers understand.

    Args:
        subject: A polars expression, DataFrame or LazyFrame.

    Returns:
        An `ExprNamespace` for an expression, and a `FrameNamespace` for a frame.

    Example:
        >>> cmsql.cm(claims).evaluate("is_fraud", "score")["tp"].item()
        2
    """
    description = "a polars expression, DataFrame or LazyFrame"
    require_type(subject, pl.Expr | pl.DataFrame | pl.LazyFrame, "subject", description)
    return subject.cm
