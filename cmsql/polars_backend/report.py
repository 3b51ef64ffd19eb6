"""The result's columns, with their public names and types."""

import polars as pl

from cmsql.arithmetic import POLARS_ARITHMETIC
from cmsql.counts import CELLS, Counts
from cmsql.measures import compute_measures
from cmsql.operations.evaluate import EvaluateOptions
from cmsql.operations.schema import ResultSchema
from cmsql.polars_backend.columns import Expressions, to_expression


def report(frame: pl.LazyFrame, keys: list[str], schema: ResultSchema) -> pl.LazyFrame:
    renamed_keys = [pl.col(key).alias(name) for key, name in zip(keys, schema.by, strict=True)]
    return frame.select(*renamed_keys, *map(to_expression, schema.columns[len(keys) :]))


def compute_value_columns(counts: Expressions, options: EvaluateOptions) -> Expressions:
    """Return the columns from `n` on, given the row counts, the cells and perhaps `flagged`."""
    schema = options.schema
    values = counts | compute_measures(options.measures, cast_counts(counts), options.z_score)
    return {
        name: values[name].cast(pl.Int64) if name in schema.integer_columns else values[name]
        for name in schema.value_columns
    }


def cast_counts(counts: Expressions) -> Counts:
    """Return `counts` as doubles. Those that it lacks are None."""
    doubles = {name: count.cast(pl.Float64) for name, count in counts.items()}
    if "n" in doubles:
        doubles["scored"] = doubles["n"] + doubles["missing_label"]
    return Counts(POLARS_ARITHMETIC, *map(doubles.get, (*CELLS, "flagged", "scored")))
