"""The operations as data: one module each, with an options class and a result schema."""

import polars as pl

from cmsql import errors
from cmsql.operations.auc import AucOptions
from cmsql.operations.choose import ChooseOptions
from cmsql.operations.evaluate import EvaluateOptions
from cmsql.operations.options import Options
from cmsql.operations.schema import ResultSchema

# `infer_schema` takes the first match, so an operation precedes any that it extends.
OPERATIONS: tuple[type[Options], ...] = (ChooseOptions, EvaluateOptions, AucOptions)


def infer_schema(result: pl.DataFrame) -> ResultSchema:
    """Return the schema of `result`, which any interface may have computed."""
    if not isinstance(result, pl.DataFrame):
        raise errors.Error(
            f"expected a result as a polars DataFrame, but got {type(result).__name__}. "
            "Call collect() on a query or LazyFrame, or pl() on a DuckDB relation."
        )
    for operation in OPERATIONS:
        if schema := operation.base_schema.match_result(result):
            return schema
    raise errors.Error(
        "expected a result of evaluate, choose or auc, with its segment, threshold and "
        f"count columns in their order, but the columns are: {', '.join(result.columns)}"
    )
