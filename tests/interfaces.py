"""Every way to run cmsql, behind one set of methods, so that no shared test names an engine.

Each takes a polars frame with the label `y` and the score `s`, and returns a polars frame.
"""

from decimal import Decimal
from unittest.mock import patch
from uuid import uuid4

import duckdb
import polars as pl
import pytest
from click.testing import CliRunner
from helpers import assert_raises
from warehouses import load_duckdb_table

import cmsql
from cmsql import cli

COLUMN_ARGUMENTS = ("weight", "threshold_column")
# error() raises the first, and the cast that validates an argument raises the second.
DUCKDB_ERRORS = (duckdb.InvalidInputException, duckdb.ConversionException)
LAZY_POLARS_ERRORS = (cmsql.Error, pl.exceptions.InvalidOperationError)


class Interface:
    error_types = (cmsql.Error,)  # for an invalid argument or value
    binder_error_types = (cmsql.Error,)  # for a column that does not exist

    def assert_raises(self, *fragments):
        return assert_raises(*fragments, error_types=self.error_types)

    def assert_binder_raises(self, pattern):
        """Expect an error that, where no Python parses the SQL, is the engine's own."""
        return pytest.raises((*self.error_types, *self.binder_error_types), match=pattern)

    def get_stored_dtype(self, dtype):
        """Return the type that a column has once the engine stores it."""
        return dtype

    def evaluate(self, claims, label="y", score="s", **arguments):
        return self.run_operation("evaluate", claims, label, score, arguments)

    def auc(self, claims, label="y", score="s", **arguments):
        return self.run_operation("auc", claims, label, score, arguments)

    def choose(self, claims, maximize, subject_to=None, **arguments):
        """By default, pass the objective with the other arguments, as the CLI and dbt take it."""
        if "threshold_column" not in arguments:
            arguments = {"thresholds": [0.5], **arguments}
        arguments |= {"maximize": maximize, "subject_to": subject_to}
        return self.run_operation("choose", claims, "y", "s", arguments)


class Polars(Interface):
    def run_operation(self, operation, claims, label, score, arguments):
        return self.collect_plan(self.build_plan(operation, claims, label, score, arguments))

    def choose(self, claims, maximize, subject_to=None, **arguments):
        plan = self.build_plan("evaluate", claims, "y", "s", arguments).cm.choose(
            by=arguments.get("by", []),
            maximize=maximize,
            subject_to=subject_to,
        )
        return self.collect_plan(plan)

    def build_plan(self, operation, claims, label, score, arguments):
        return getattr(claims.cm, operation)(label, score, **arguments)

    def collect_plan(self, plan):
        return plan


class Streaming(Polars):
    error_types = LAZY_POLARS_ERRORS

    def __init__(self, directory):
        self.directory = directory

    def build_plan(self, operation, claims, *arguments):
        scan = pl.scan_parquet(write_parquet(claims, self.directory))
        return super().build_plan(operation, scan, *arguments)

    def collect_plan(self, plan):
        return plan.collect(engine="streaming")


class Macros(Interface):
    error_types = DUCKDB_ERRORS
    binder_error_types = (duckdb.BinderException,)

    def __init__(self):
        self.connection = duckdb.connect()
        cmsql.install(self.connection)

    def run_operation(self, operation, claims, label, score, arguments):
        return self.run_sql(render_macro_call(operation, label, score, arguments), claims)

    def choose(self, claims, maximize, subject_to=None, **arguments):
        by = render_literal(arguments.get("by", []))
        condition = f", subject_to := {subject_to}" if subject_to else ""
        return self.run_sql(
            f"WITH sweep AS ({render_macro_call('evaluate', 'y', 's', arguments)}) "
            f"FROM cm_choose(sweep, by := {by}, maximize := {maximize}{condition})",
            claims,
        )

    def run_sql(self, sql, claims):
        load_duckdb_table(self.connection, "claims", claims)
        return fetch_duckdb_frame(self.connection, sql)


class Queries(Interface):
    def __init__(self, warehouse):
        self.warehouse = warehouse

    def get_stored_dtype(self, dtype):
        widened = {pl.Float32: pl.Float64, pl.Int32: pl.Int64}
        return widened.get(dtype, dtype) if self.warehouse.dialect == "bigquery" else dtype

    def run_operation(self, operation, claims, label, score, arguments):
        query = getattr(cmsql, operation)("claims", label, score, **arguments)
        return self.collect_query(query, claims)

    def choose(self, claims, maximize, subject_to=None, **arguments):
        query = cmsql.evaluate("claims", "y", "s", **arguments)
        return self.collect_query(query.choose(maximize=maximize, subject_to=subject_to), claims)

    def collect_query(self, query, claims):
        self.warehouse.load_table("claims", claims)
        return query.collect(self.warehouse.connection, dialect=self.warehouse.dialect)


class UnprobedQueries(Queries):
    """The text of `query.sql`, which is compiled without the type of the score."""

    def collect_query(self, query, claims):
        with patch("cmsql.execution.warehouses.compile_type_probe", return_value=None):
            return super().collect_query(query, claims)


class Cli(Interface):
    def __init__(self, directory):
        self.directory = directory

    def run_operation(self, operation, claims, label, score, arguments):
        output_path = self.directory / "result.parquet"
        command = [operation, write_parquet(claims, self.directory), f"--output={output_path}"]
        for name, value in {"label": label, "score": score, **arguments}.items():
            values = value if isinstance(value, list) else [] if value is None else [value]
            command += [f"--{name.replace('_', '-')}={each}" for each in values]
        result = CliRunner().invoke(cli.main, command)
        if result.exit_code:
            message = result.stderr.partition("Error: ")[2]
            assert result.exit_code == 2
            assert not message.startswith("unexpected"), message
            raise cmsql.Error(message)
        return pl.read_parquet(output_path)


class Aggregates(Interface):
    def aggregate(self, claims, threshold=0.5, by=(), measure=None, **arguments):
        """Run the aggregate named `measure`, or by default the one that gives a struct."""
        result = self.group_and_aggregate(claims, threshold, list(by), measure, arguments)
        return result.sort(by, nulls_last=True) if by else result


class PolarsAggregates(Aggregates):
    error_types = LAZY_POLARS_ERRORS

    def group_and_aggregate(self, claims, threshold, by, measure, arguments):
        value = getattr(pl.col("y").cm, measure or "measures")("s", threshold, **arguments)
        value = value if measure else value.struct.unnest()
        return claims.group_by(by).agg(value) if by else claims.select(value)


class MacroAggregates(Macros, Aggregates):
    def group_and_aggregate(self, claims, threshold, by, measure, arguments):
        render_threshold = quote_identifier if isinstance(threshold, str) else render_literal
        parameters = f"y, s, {render_threshold(threshold)}{render_named_arguments(arguments)}"
        call = f"cm_{measure or 'measures'}({parameters})"
        keys = list(map(quote_identifier, by))
        columns = ", ".join([*keys, f'{call} AS "{measure}"' if measure else f"unnest({call})"])
        sql = f"SELECT {columns} FROM claims GROUP BY {', '.join(keys) or '()'}"
        return self.run_sql(sql, claims)


class StoredAggregates(MacroAggregates):
    """The macros as a later connection finds them, in a file of an early storage format."""

    def __init__(self, directory):
        config = {"storage_compatibility_version": "v1.0.0"}
        with duckdb.connect(directory / "macros.duckdb", config=config) as connection:
            cmsql.install(connection, persist=True)
        self.connection = duckdb.connect(directory / "macros.duckdb")


def fetch_duckdb_frame(connection, sql):
    """Run the query to completion first, so that an error keeps DuckDB's exception type."""
    return pl.DataFrame(connection.sql(sql).to_arrow_table())


def write_parquet(frame, directory):
    path = str(directory / f"{uuid4().hex}.parquet")
    frame.write_parquet(path)
    return path


def quote_identifier(name):
    return '"' + name.replace('"', '""') + '"'


def render_literal(value):
    if isinstance(value, list):
        return f"[{', '.join(map(render_literal, value))}]"
    if isinstance(value, dict):
        return f"MAP {value}"
    if isinstance(value, float):
        return f"'{value!r}'::DOUBLE"
    if isinstance(value, bool | int | Decimal):
        return str(value)
    return "NULL" if value is None else "'" + value.replace("'", "''") + "'"


def render_named_arguments(arguments):
    return "".join(
        f", {name} := {(quote_identifier if name in COLUMN_ARGUMENTS else render_literal)(value)}"
        for name, value in arguments.items()
    )


def render_macro_call(operation, label, score, arguments):
    columns = f"{quote_identifier(label)}, {quote_identifier(score)}"
    return f"FROM cm_{operation}('claims', {columns}{render_named_arguments(arguments)})"
