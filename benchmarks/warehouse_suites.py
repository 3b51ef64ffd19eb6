"""The warehouse SQL on real engines, started on loopback as in the tests."""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import polars as pl
import warehouses

import cmsql
from benchmarks import baselines, data, file_suites
from benchmarks.data import GRID
from benchmarks.timing import (
    HEADER,
    format_duration,
    format_overhead,
    format_speedup,
    run_benchmark,
)

ENGINES = ("postgres", "spark", "clickhouse", "trino")
ROW_COUNT = 5_000_000


def benchmark_warehouse(name):
    yield HEADER
    with warehouses.START_FUNCTIONS[name]() as warehouse:
        connection = warehouse.connection

        def prepare_sql(text):
            if name == "spark":
                return lambda: connection.sql(text).collect()

            def fetch_rows():
                with closing(connection.cursor()) as cursor:
                    cursor.execute(text)
                    return cursor.fetchall()

            return fetch_rows

        if (
            name == "trino"
        ):  # loading it takes one INSERT per thousand rows, so it generates its own
            prepare_sql(_TRINO_CLAIMS)()
        else:
            warehouse.load_table("claims", data.generate_claims(ROW_COUNT).drop("w"))
        warehouse.load_table("thresholds", pl.DataFrame({"t": GRID}))
        query = cmsql.evaluate("claims", "y", "s", by="g", thresholds=GRID)
        # Summed in the engine, so that fetching millions of rows is not timed.
        sweep = baselines.render_running_sums("claims")
        running_sums = f"SELECT MAX(tp + fp), MIN(tp + fp) FROM ({sweep}) AS sweep"
        times, results = run_benchmark(
            cmsql_query=lambda: query.collect(connection),
            printed=prepare_sql(query.sql(name)),
            bare=prepare_sql(baselines.render_bare_group_by("claims")),
            running_sums=prepare_sql(running_sums),
            cross=prepare_sql(baselines.render_cross_join("claims", "thresholds")),
        )
        baselines.assert_cells_equal(
            results["cmsql_query"], [list(map(int, row)) for row in results["cross"]]
        )
        assert results["cmsql_query"].rows() == list(map(tuple, results["printed"]))
        assert results["running_sums"][0][0] == results["cmsql_query"]["n"].max()
        yield format_speedup(name, times["cmsql_query"], "cross join", times["cross"], 10)
        yield format_speedup(name, times["cmsql_query"], "running sums", times["running_sums"], 2)
        yield format_overhead(name, times["cmsql_query"], "bare GROUP BY", times["bare"], 2)
        yield format_overhead(
            f"{name}, printed SQL", times["printed"], "bare GROUP BY", times["bare"], 2
        )


_TRINO_CLAIMS = f"""
    CREATE TABLE claims AS
    SELECT format('segment %02d', random(50)) AS g, y,
        1 / (1 + exp(1.5 - 2 * y - inverse_normal_cdf(0, 1, greatest(random(), 1e-9)))) AS s
    FROM (
        SELECT CAST(random() < 0.1 AS INTEGER) AS y
        FROM UNNEST(sequence(1, {ROW_COUNT // 1000})) CROSS JOIN UNNEST(sequence(1, 1000))
    )"""


def benchmark_cluster():
    yield "Rows", "Executors", "Time", "Most records in a shuffle", "Counts"
    with (
        TemporaryDirectory() as directory,
        warehouses.start_spark("local-cluster[2,1,2048]") as warehouse,
    ):
        session, path = (
            warehouse.connection,
            file_suites.write_claims(Path(directory, "claims.parquet"), 10 * ROW_COUNT),
        )
        session.read.parquet(str(path)).createOrReplaceTempView("claims")
        arguments = {"label": "y", "score": "s", "by": "g", "thresholds": GRID}
        query = cmsql.evaluate("claims", **arguments)
        times, results = run_benchmark(spark=lambda: query.collect(session))
        assert results["spark"].equals(cmsql.evaluate(path, **arguments).collect(duckdb.connect()))

        status, java = session._jsc.sc().statusStore(), session._jvm
        no_quantiles = session.sparkContext._gateway.new_array(java.double, 0)
        stages = status.stageList(None, False, False, no_quantiles, java.java.util.ArrayList())
        shuffled = max(stages.apply(index).shuffleWriteRecords() for index in range(stages.size()))
        executors = status.executorList(True)
        active_executor_count = sum(
            executors.apply(index).completedTasks() > 0 for index in range(executors.size())
        )
        rows = results["spark"].filter(threshold=0)["n"].sum()
        yield (
            f"{rows:,}",
            str(active_executor_count),
            format_duration(times["spark"]),
            f"{shuffled:,}",
            "equal to DuckDB's",
        )
