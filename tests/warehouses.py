"""Real SQL engines, started on loopback for the tests and the benchmark.

`START_FUNCTIONS[dialect]()` is a context manager that yields a `Warehouse`, and cleans up.
Drivers are imported on use, so one engine can run without the others installed.
"""

import os
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch
from uuid import uuid4

import polars as pl
from sqlglot import exp

HOST = "127.0.0.1"
TYPES = {
    pl.Boolean: "BOOLEAN",
    pl.Int8: "TINYINT",
    pl.Int16: "SMALLINT",
    pl.Int32: "INT",
    pl.Int64: "BIGINT",
    pl.Float32: "FLOAT",
    pl.Float64: "DOUBLE",
    pl.String: "TEXT",
    pl.Date: "DATE",
}


@dataclass
class Warehouse:
    dialect: str
    connection: object
    load_table: Callable[[str, pl.DataFrame], None]  # creates or replaces the named table
    url: str | None = None


def load_duckdb_table(connection, name: str, frame: pl.DataFrame) -> None:
    connection.register("staged", frame.to_arrow())
    connection.execute(
        f"CREATE OR REPLACE TABLE {_quote_identifier(name, 'duckdb')} AS FROM staged"
    )
    connection.unregister("staged")


@contextmanager
def start_duckdb() -> Iterator[Warehouse]:
    from duckdb import connect

    with connect() as connection:
        yield Warehouse("duckdb", connection, partial(load_duckdb_table, connection))


@contextmanager
def start_postgres(binaries: Path | None = None) -> Iterator[Warehouse]:
    import psycopg

    def load_table(name: str, frame: pl.DataFrame) -> None:
        table = _quote_identifier(name, "postgres")
        connection.execute(f"DROP TABLE IF EXISTS {table} CASCADE")
        connection.execute(f"CREATE TABLE {table} ({_render_columns(frame, 'postgres')})")
        with connection.cursor().copy(f"COPY {table} FROM STDIN (FORMAT csv)") as copy:
            for batch in frame.iter_slices(100_000):  # quoted, or a lone \. would end the data
                copy.write(batch.write_csv(include_header=False, quote_style="non_numeric"))
        connection.execute(f"ANALYZE {table}")

    binaries = binaries or Path(_run_command("pg_config", "--bindir").strip())
    port = _find_free_port()
    url = f"postgresql://postgres@{HOST}:{port}/postgres"
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    with _create_directory() as directory:
        if user:
            shutil.chown(directory, user)
        data = ["-D", directory / "data"]
        cluster = ["-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"]
        _run_command(binaries / "initdb", *data, *cluster, cwd=directory, user=user)
        server = [binaries / "postgres", *data, "-h", HOST, "-p", str(port), "-k", ""]
        with (
            _run_server(
                [*server, "--fsync=off", "--timezone=UTC"], directory, signal.SIGQUIT, user
            ) as wait_until_ready,
            wait_until_ready(lambda: psycopg.connect(url, autocommit=True)) as connection,
        ):
            yield Warehouse("postgres", connection, load_table, url)


@contextmanager
def start_redshift() -> Iterator[Warehouse]:
    """PostgreSQL 9.6: evidence for how Redshift types literals and numbers, not for it."""
    import psycopg

    class Cursor(psycopg.Cursor):
        def execute(self, sql, *arguments, **keywords):
            return super().execute(sql.replace("VARCHAR(MAX)", "VARCHAR"), *arguments, **keywords)

    if "REDSHIFT_PREFIX" not in os.environ:
        raise RuntimeError("Set REDSHIFT_PREFIX to a conda environment that holds PostgreSQL 9.6")
    with start_postgres(Path(os.environ["REDSHIFT_PREFIX"], "bin").resolve()) as postgres:
        postgres.connection.execute(Path(__file__).with_name("redshift_stand_in.sql").read_text())
        postgres.connection.cursor_factory = Cursor
        yield Warehouse("redshift", postgres.connection, postgres.load_table)


@contextmanager
def start_spark(master: str = "local[2]") -> Iterator[Warehouse]:
    from pyspark import SparkContext
    from pyspark.find_spark_home import _find_spark_home
    from pyspark.sql import SparkSession

    def load_table(name: str, frame: pl.DataFrame) -> None:
        table = session.read.parquet(_write_parquet(frame, directory))
        table.createOrReplaceTempView(_quote_identifier(name, "spark"))

    def stop_jvm() -> None:
        # It outlives `session.stop()`, and would pass its old settings to the next session.
        if gateway := SparkContext._gateway:
            gateway.shutdown()
            gateway.proc.communicate()
            SparkContext._gateway = SparkContext._jvm = None

    with _create_directory() as directory, ExitStack() as stack:
        # A local cluster keeps its executors' files under SPARK_HOME, so give it a temporary one.
        for part in ("bin", "jars", "python"):
            (directory / part).symlink_to(Path(_find_spark_home(), part))
        (directory / "RELEASE").touch()
        (directory / "conf").mkdir()
        (
            directory / "conf/log4j2.properties"
        ).write_text(  # with no appender, Spark supplies its own
            "appender.a.type=Null\nappender.a.name=a\nrootLogger=off, a\n"
        )
        settings = {
            "spark.master": master,
            "spark.driver.host": HOST,
            "spark.driver.memory": "2g",
            "spark.local.dir": str(directory),
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.adaptive.enabled": "false",  # replanning each stage dominates tiny queries
            "spark.sql.session.timeZone": "UTC",
            "spark.sql.shuffle.partitions": "2",
            "spark.sql.warehouse.dir": str(directory / "warehouse"),
        }
        stack.callback(stop_jvm)
        with patch.dict(os.environ, SPARK_HOME=str(directory), SPARK_LOCAL_IP=HOST):
            session = stack.enter_context(SparkSession.builder.config(map=settings).getOrCreate())
        yield Warehouse("spark", session, load_table)


@contextmanager
def start_clickhouse() -> Iterator[Warehouse]:
    from chdb import dbapi

    def load_table(name: str, frame: pl.DataFrame) -> None:
        table, columns = _quote_identifier(name, "clickhouse"), _render_columns(frame, "clickhouse")
        connection.query(f"CREATE OR REPLACE TABLE {table} ({columns}) ENGINE = Memory")
        connection.query(
            f"INSERT INTO {table} SELECT * FROM file('{_write_parquet(frame, directory)}')"
        )

    with (
        _create_directory() as directory,
        closing(dbapi.connect(str(directory / "data"))) as connection,
    ):
        connection.query("SET session_timezone = 'UTC'")
        yield Warehouse("clickhouse", connection, load_table)


@contextmanager
def start_trino() -> Iterator[Warehouse]:
    from trino import dbapi

    def run_statement(sql: str) -> None:
        connection.cursor().execute(sql).fetchall()

    def load_table(name: str, frame: pl.DataFrame) -> None:
        table = _quote_identifier(name, "trino")
        run_statement(f"DROP TABLE IF EXISTS {table}")
        run_statement(f"CREATE TABLE {table} ({_render_columns(frame, 'trino')})")
        for batch in frame.iter_slices(1000):
            run_statement(f"INSERT INTO {table} VALUES {_render_rows(batch, 'ROW', 'trino')}")

    if "TRINO_PREFIX" not in os.environ:
        raise RuntimeError("Set TRINO_PREFIX to a conda environment that holds trino-server")
    prefix, port = Path(os.environ["TRINO_PREFIX"]).resolve(), _find_free_port()
    home = prefix / "opt/trino-server"
    settings = {
        "node.environment": "test",
        "node.bind-ip": HOST,
        "node.internal-address": HOST,
        "http-server.http.port": port,
        "http-server.log.enabled": "false",
        "discovery.uri": f"http://{HOST}:{port}",
        "catalog.config-dir": "catalog",
        "query.max-memory-per-node": "4GB",
        "query.max-length": 10_000_000,
    }
    command = [prefix / "bin/java", "-Xmx8G", "-Djdk.attach.allowAttachSelf=true"]
    command += ["-Duser.timezone=UTC", *(f"-D{key}={value}" for key, value in settings.items())]
    command += ["-cp", home / "lib/*", "io.trino.server.TrinoServer"]
    connection = dbapi.connect(
        HOST, port, "user", catalog="memory", schema="default", timezone="UTC"
    )
    with _create_directory() as directory:
        (directory / "plugin").mkdir()  # loading all the plugins takes several times as long
        (directory / "plugin/memory").symlink_to(home / "plugin/memory")
        (directory / "catalog").mkdir()
        memory = "connector.name=memory\nmemory.max-data-per-node=2GB\n"
        (directory / "catalog/memory.properties").write_text(memory)
        with (
            _run_server(command, directory, signal.SIGKILL) as wait_until_ready,
            closing(connection),
        ):
            # The coordinator answers before it has a worker, so wait for a write to succeed.
            wait_until_ready(lambda: load_table("ready", pl.DataFrame({"ready": [True]})))
            run_statement("DROP TABLE ready")
            yield Warehouse(
                "trino", connection, load_table, f"trino://user@{HOST}:{port}/memory/default"
            )


@contextmanager
def start_bigquery() -> Iterator[Warehouse]:
    """ZetaSQL's reference evaluator: evidence for the dialect, not for the service."""
    from zetasql import types
    from zetasql.api.table_content import create_table_content
    from zetasql.core import ZetaSqlLocalService

    language = types.LanguageOptions.maximum_features()
    language.product_mode = types.ProductMode.PRODUCT_EXTERNAL
    language.reserved_keywords = ["QUALIFY"]
    options = types.AnalyzerOptions(language_options=language, default_timezone="UTC")
    functions = types.ZetaSQLBuiltinFunctionOptions(language_options=language)
    response = type(types.EvaluateQueryResponse().to_proto())
    tables, contents = {}, {}

    def evaluate_query(sql: str):
        # Tables are sent with each query, so send only those that it may reference.
        used = [name for name in tables if _quote_identifier(name, "bigquery")[1:-1] in sql]
        catalog = types.SimpleCatalog(
            name="test", table=[tables[name] for name in used], builtin_function_options=functions
        )
        request = types.EvaluateQueryRequest(
            sql=sql,
            options=options,
            simple_catalog=catalog,
            table_content={name: contents[name] for name in used},
        )
        # The response stays a protobuf, as the library's own classes lose a TIMESTAMP.
        return ZetaSqlLocalService.get_instance().wasm_client.call_grpc_func(
            "ZetaSqlLocalService_EvaluateQuery", request.to_proto(), response
        )

    def load_table(name: str, frame: pl.DataFrame) -> None:
        # Selecting literals makes the evaluator encode the values itself.
        rows = _render_rows(frame, "STRUCT", "bigquery")
        array = f"ARRAY<STRUCT<{_render_columns(frame, 'bigquery')}>>[{rows}]"
        result = evaluate_query(f"SELECT * FROM UNNEST({array})")
        columns = [
            types.SimpleColumn(name=column.name, type=types.Type.from_proto(column.type))
            for column in result.prepared.columns
        ]
        tables[name] = types.SimpleTable(name=name, column=columns)
        contents[name] = result.content if frame.height else create_table_content([])

    yield Warehouse("bigquery", ZetaSQL(evaluate_query), load_table)


START_FUNCTIONS: dict[str, Callable[..., AbstractContextManager[Warehouse]]] = {
    "duckdb": start_duckdb,
    "postgres": start_postgres,
    "redshift": start_redshift,
    "spark": start_spark,
    "clickhouse": start_clickhouse,
    "trino": start_trino,
    "bigquery": start_bigquery,
}


@dataclass
class ZetaSQL:
    """Just enough DB-API, as both connection and cursor."""

    evaluate: Callable
    description: list[tuple[str, str]] | None = None

    def cursor(self) -> ZetaSQL:
        return ZetaSQL(self.evaluate)

    def execute(self, sql: str) -> None:
        result = self.evaluate(sql)
        self.description = [(c.name, _get_zetasql_type(c.type)) for c in result.prepared.columns]
        self.rows = [
            tuple(map(_decode_zetasql_value, row.cell)) for row in result.content.table_data.row
        ]

    def fetchall(self) -> list[tuple]:
        return self.rows

    def close(self) -> None:
        pass


def _get_zetasql_type(proto) -> str:
    from zetasql.types import TypeKind

    return TypeKind(proto.type_kind).name.removeprefix("TYPE_").replace("DOUBLE", "FLOAT64")


def _decode_zetasql_value(cell) -> object:
    if not (field := cell.WhichOneof("value")):
        return None
    value = getattr(cell, field)
    match field.removesuffix("_value"):
        case "numeric" | "bignumeric" as type_name:
            digits = int.from_bytes(value, "little", signed=True)
            return Decimal(f"{digits}e-{9 if type_name == 'numeric' else 38}")
        case "date":
            return date(1970, 1, 1) + timedelta(days=value)
        case "timestamp":
            return value.ToDatetime(UTC)
        case "datetime":  # year, month, day, hour, minute and second, packed as (shift, width)
            layout = (26, 14), (22, 4), (17, 5), (12, 5), (6, 6), (0, 6)
            packed = value.bit_field_datetime_seconds
            return datetime(
                *((packed >> shift) % 2**width for shift, width in layout), value.nanos // 1000
            )
        case "array":
            return [_decode_zetasql_value(element) for element in value.element]
    return value


def _quote_identifier(name: str, dialect: str) -> str:
    return exp.to_identifier(name, quoted=True).sql(dialect)


def _render_type(dtype: pl.DataType, dialect: str) -> str:
    match dtype, dialect:
        case pl.Decimal(), "bigquery":  # casts and structs take no precision
            return (
                "NUMERIC"
                if dtype.scale <= 9 and dtype.precision - dtype.scale <= 29
                else "BIGNUMERIC"
            )
        case pl.Decimal(), _:
            name = f"DECIMAL({dtype.precision}, {dtype.scale})"
        case pl.Datetime(), "bigquery":
            return "TIMESTAMP" if dtype.time_zone else "DATETIME"
        case pl.Datetime(), "clickhouse":
            return f"Nullable(DateTime64{(6, 'UTC') if dtype.time_zone else '(6)'})"
        case pl.Datetime(), _:
            name = "TIMESTAMPTZ(6)" if dtype.time_zone else "TIMESTAMP(6)"
        case pl.Date(), "clickhouse":  # plain Date starts in 1970
            return "Nullable(Date32)"
        case _:
            name = TYPES[dtype.base_type()]
    return exp.DataType.build(name).sql(dialect)


def _render_columns(frame: pl.DataFrame, dialect: str) -> str:
    return ", ".join(
        f"{_quote_identifier(c, dialect)} {_render_type(t, dialect)}"
        for c, t in frame.schema.items()
    )


def _render_rows(frame: pl.DataFrame, constructor: str, dialect: str) -> str:
    """Rows of values cast from text, which is exact where numeric literals are not."""

    def cast_literal(value: object, type_name: str) -> str:
        text = f"{value:f}" if isinstance(value, Decimal) else str(value)
        if isinstance(value, float):
            text = text.replace("inf", "Infinity").replace("nan", "NaN")
        literal = "NULL" if value is None else exp.Literal.string(text).sql(dialect)
        return f"CAST({literal} AS {type_name})"

    types = [_render_type(dtype, dialect) for dtype in frame.dtypes]
    rows = (", ".join(map(cast_literal, row, types, strict=True)) for row in frame.rows())
    return ", ".join(f"{constructor}({row})" for row in rows)


def _write_parquet(frame: pl.DataFrame, directory: Path) -> str:
    path = str(
        directory / f"{uuid4().hex}.parquet"
    )  # a new name each time, as engines cache by path
    micros = pl.selectors.datetime().dt.cast_time_unit("us")  # Spark cannot read nanoseconds
    frame.with_columns(micros).write_parquet(path)
    return path


@contextmanager
def _create_directory() -> Iterator[Path]:
    with TemporaryDirectory(prefix="cmsql-") as directory:
        yield Path(directory)


def _find_free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return probe.getsockname()[1]


def _run_command(*command: str | Path, **options) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    if result.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{result.stderr}")
    return result.stdout


@contextmanager
def _run_server(
    command: list, directory: Path, stop_signal: int, user: str | None = None
) -> Iterator[Callable]:
    """Run a server, and yield a function that retries an action until the server is up."""

    def wait_until_ready(action: Callable):
        deadline = time.monotonic() + 180
        while True:
            try:
                return action()
            except Exception as error:
                if process.poll() is not None or time.monotonic() > deadline:
                    tail = log.read_text()[-4000:]
                    raise RuntimeError(f"{command[0]} did not start:\n{tail}") from error
                time.sleep(0.1)

    log = directory / "server.log"
    with log.open("w") as out:
        process = subprocess.Popen(command, cwd=directory, user=user, stdout=out, stderr=out)
    try:
        yield wait_until_ready
    finally:
        process.send_signal(stop_signal)
        process.wait()
