"""The dbt package as an interface: dbt renders each call, and the warehouse runs the result."""

import json
import math
import os
import re
import shutil
import subprocess
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch
from urllib.parse import urlsplit

import duckdb
import polars as pl
from interfaces import (
    COLUMN_ARGUMENTS,
    DUCKDB_ERRORS,
    Aggregates,
    fetch_duckdb_frame,
    quote_identifier,
)

import cmsql

PACKAGE_DIRECTORY = Path(__file__).parents[1] / "macros/dbt"
COMPILER_MESSAGE = re.compile(r"cmsql: (.*)")


class Dbt(Aggregates):
    def __init__(self, warehouse, directory, project_macros=""):
        self.warehouse, self.project_directory = warehouse, directory / "dbt/example"
        ignored = shutil.ignore_patterns("dbt_packages", "target")
        shutil.copytree(PACKAGE_DIRECTORY, directory / "dbt", ignore=ignored)
        (self.project_directory / "macros").mkdir()
        (self.project_directory / "macros/overrides.sql").write_text(project_macros)
        if warehouse.dialect == "duckdb":
            self.error_types = (cmsql.Error, *DUCKDB_ERRORS)
            self.binder_error_types = (duckdb.BinderException,)
        else:
            from psycopg import errors

            self.error_types = (cmsql.Error, errors.InvalidTextRepresentation)
            self.binder_error_types = (errors.ProgrammingError,)

    def run_operation(self, operation, claims, label, score, arguments):
        columns = f"{quote_identifier(label)!r}, {quote_identifier(score)!r}"
        call = f"cmsql.{operation}('claims', {columns}{render_named_arguments(arguments)})"
        return self.run_sql(f"{{{{ {call} }}}}", claims)

    def group_and_aggregate(self, claims, threshold, by, measure, arguments):
        call = f"cmsql.{measure}('y', 's', {threshold!r}{render_named_arguments(arguments)})"
        columns = ", ".join([*by, f"{{{{ {call} }}}} AS {quote_identifier(measure)}"])
        sql = f"SELECT {columns} FROM claims GROUP BY {', '.join(by) or '()'}"
        return self.run_sql(sql, claims)

    def run_sql(self, jinja, claims):
        self.warehouse.load_table("claims", claims)
        connection, sql = self.warehouse.connection, self.render_jinja(jinja)
        if self.warehouse.dialect == "duckdb":
            return fetch_duckdb_frame(connection, sql)
        with connection.execute(sql) as cursor:
            dtypes = {"int8": pl.Int64, "int4": pl.Int32, "float8": pl.Float64}
            schema = [(each.name, dtypes.get(each.type_display)) for each in cursor.description]
            return pl.DataFrame(cursor.fetchall(), schema, orient="row", infer_schema_length=None)


class Dbt1(Dbt):
    def __init__(self, warehouse, directory, project_macros=""):
        from dbt.cli.main import dbtRunner

        super().__init__(warehouse, directory, project_macros)
        self._runner = dbtRunner()
        self.invoke_command("deps")
        self._runner = dbtRunner(manifest=self.invoke_command("parse"))

    def render_jinja(self, jinja):
        options = ["--no-populate-cache", "--no-write-json"]
        [result] = self.invoke_command("compile", "--inline", jinja, *options).results
        return result.node.compiled_code

    def invoke_command(self, *arguments):
        from dbt_common.exceptions import CompilationError

        port = urlsplit(self.warehouse.url or "").port
        environment = {"DO_NOT_TRACK": "1", "PGHOST": "127.0.0.1", "PGPORT": str(port)}
        environment |= {"PGUSER": "postgres", "PGDATABASE": "postgres"}
        with chdir(self.project_directory), patch.dict(os.environ, environment):
            outcome = self._runner.invoke(
                [*arguments, "--target", self.warehouse.dialect, "--log-level", "none"]
            )
        if outcome.exception:
            error = outcome.exception.__context__ or outcome.exception  # --inline wraps the cause
            if isinstance(error, CompilationError) and (match := COMPILER_MESSAGE.match(error.msg)):
                raise cmsql.Error(match[1]) from error
            raise error
        return outcome.result


class Dbt2(Dbt):
    """The program at $DBT2. `dbt parse` needs no driver, and a model prints what it renders."""

    def __init__(self, warehouse, directory, project_macros=""):
        super().__init__(warehouse, directory, project_macros)
        self.invoke_command("deps")

    def render_jinja(self, jinja):
        model = "{% set sql %}" + jinja + "{% endset %}{{ print('SQL=' ~ tojson(sql)) }}SELECT 1"
        (self.project_directory / "models/rendered.sql").write_text(model, encoding="utf-8")
        return json.loads(re.search("SQL=(.*)", self.invoke_command("parse"))[1])

    def invoke_command(self, command):
        process = subprocess.run(
            [os.environ["DBT2"], command],
            cwd=self.project_directory,
            env=os.environ | {"DO_NOT_TRACK": "1", "NO_COLOR": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if process.returncode:
            match = COMPILER_MESSAGE.search(process.stdout)
            raise cmsql.Error(match[1]) if match else RuntimeError(process.stdout)
        return process.stdout


def render_named_arguments(arguments):
    return "".join(
        f", {name}={render_literal(quote_identifier(value) if name in COLUMN_ARGUMENTS else value)}"
        for name, value in arguments.items()
    )


def render_literal(value):
    if isinstance(value, list):
        return f"[{', '.join(map(render_literal, value))}]"
    if isinstance(value, float) and not math.isfinite(value):
        return f"var('unset', '{value}') | float"  # Jinja cannot compile it as a constant
    return repr(value)
