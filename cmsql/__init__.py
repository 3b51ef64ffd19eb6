"""Evaluate a binary classifier where its data lives: DuckDB, polars or a warehouse.

`evaluate` and `auc` build a `Query` over a file, frame or table. Importing cmsql also adds the
namespace `.cm` to polars: see `FrameNamespace` and `ExprNamespace`. `install` loads the DuckDB
macros, and `monitor` runs the checks in a config file.

The examples use these names, with five synthetic rows:

    >>> import cmsql
    >>> import polars as pl
    >>> claims = pl.DataFrame(
    ...     {
    ...         "region": ["east", "east", "east", "west", "west"],
    ...         "is_fraud": [1, 1, 0, 1, 0],
    ...         "score": [0.9, 0.4, 0.6, 0.7, 0.1],
    ...     }
    ... )
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cmsql.errors import Error
from cmsql.explanations import explain
from cmsql.polars_backend import ExprNamespace, FrameNamespace, cm, from_counts
from cmsql.thresholds import grid

if TYPE_CHECKING:
    from cmsql.monitoring import monitor
    from cmsql.queries import Query, auc, evaluate, query
    from cmsql.sql.duckdb_macros import install

__all__ = [
    "Error",
    "ExprNamespace",
    "FrameNamespace",
    "Query",
    "auc",
    "cm",
    "evaluate",
    "explain",
    "from_counts",
    "grid",
    "install",
    "monitor",
    "query",
]

# Imported on first use, so that the polars namespaces do not load duckdb, sqlglot or SciPy.
_LAZY_MODULES = {
    "Query": "queries",
    "auc": "queries",
    "evaluate": "queries",
    "query": "queries",
    "install": "sql.duckdb_macros",
    "monitor": "monitoring",
}


def __dir__() -> list[str]:
    return sorted({*__all__, *(name for name in globals() if name.startswith("__"))})


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _LAZY_MODULES:
            raise AttributeError(f"module 'cmsql' has no attribute {name!r}")
        return getattr(import_module(f"cmsql.{_LAZY_MODULES[name]}"), name)
