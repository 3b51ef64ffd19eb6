"""Whole processes on Parquet files, with their peak memory."""

import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import polars as pl

import cmsql
from benchmarks import baselines, data
from benchmarks.timing import (
    HEADER,
    format_duration,
    format_overhead,
    format_speedup,
    format_target,
    run_benchmark,
)

SAMPLE = Path(__file__).parents[1] / "sample_data/claims.csv"
FIRST_DAY, WEEK_COUNT, ROWS_PER_FILE = date(2025, 1, 6), 104, 10_000_000
CONFIG = """
source = "claims.parquet"
label = "y"
score = "s"
by = ["g"]
time = "day"
period = "week"
restate = 12
store = "store.duckdb"

[[checks]]
measure = "sensitivity"
at_least = 0.1
"""
# A child's own ru_maxrss starts from its parent's, so a fresh process does the measuring.
MEASURE_PEAK_MEMORY = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)"
)


def write_claims(path, rows, segments=50):
    """Write a Parquet file that is sorted by day."""
    with TemporaryDirectory(dir=path.parent) as directory:
        for first in range(0, rows, ROWS_PER_FILE):
            days = (pl.int_range(pl.len(), dtype=pl.Int64) + first) * (WEEK_COUNT * 7) // rows
            part = data.generate_claims(min(ROWS_PER_FILE, rows), segments, seed=first).drop("w")
            part = part.with_columns(day=(pl.lit(FIRST_DAY) + pl.duration(days=days)).cast(pl.Date))
            part.write_parquet(Path(directory, f"{first:012}.parquet"))
        pl.scan_parquet(Path(directory, "*.parquet")).sink_parquet(path)
    return path


def prepare_python(*arguments):
    """Return a function that runs Python, and returns its peak memory in MB."""
    command = [sys.executable, "-c", MEASURE_PEAK_MEMORY, sys.executable, *map(str, arguments)]
    return lambda: int(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout) // 10**6


def benchmark_parquet():
    yield "Work", "1M rows", "10M rows", "100M rows", "Target"
    with TemporaryDirectory() as name:
        directory, rows = Path(name), {}
        for size in 1_000_000, ROWS_PER_FILE, 10 * ROWS_PER_FILE:
            path = write_claims(directory / "claims.parquet", size)
            times, peaks = run_benchmark(**_prepare_processes(path, directory))
            cmsql_query, *others = (
                pl.read_parquet(directory / f"{each}.parquet")
                for each in ("evaluate", "macro", "polars")
            )
            assert all(map(cmsql_query.equals, others))
            for work, duration in times.items():
                rows.setdefault(work, []).append((duration, peaks[work]))
        for work, cells in rows.items():
            target = (
                format_target("under 500 MB", cells[-1][1] < 500)
                if work == "`cmsql evaluate`"
                else ""
            )
            yield (
                work,
                *(f"{format_duration(duration)}, {peak} MB" for duration, peak in cells),
                target,
            )
        yield "Exact sweep, DuckDB held to 2 GB", "", "", _time_spilling_sweep(path, directory), ""


def benchmark_start_up():
    yield HEADER
    settings = {"check": True, "capture_output": True}
    command = [
        "-m",
        "cmsql",
        "evaluate",
        SAMPLE,
        "--label=is_fraud",
        "--score=score",
        "--by=region",
    ]
    times, _ = run_benchmark(
        cmsql_query=lambda: subprocess.run([sys.executable, *command], **settings),
        bare=lambda: subprocess.run([sys.executable, "-c", "import duckdb, polars"], **settings),
    )
    yield format_overhead(
        "`cmsql evaluate` on the sample",
        times["cmsql_query"],
        "importing duckdb and polars",
        times["bare"],
        2,
    )


def _prepare_processes(path, directory):
    def prepare_cli(operation, *options):
        inputs = [
            path,
            "--label=y",
            "--score=s",
            "--by=g",
            f"--output={directory / operation}.parquet",
        ]
        return prepare_python("-m", "cmsql", operation, *inputs, *options)

    bare_query = baselines.render_bare_group_by(repr(str(path)))
    call = f"cm_evaluate('{path}', y, s, by := ['g'], thresholds := cm_grid(0, 1, 0.01))"
    grid, floor = "--thresholds=0:1:0.01", "--subject-to=sensitivity >= 0.85"
    return {
        "DuckDB's bare GROUP BY": prepare_python(
            "-c",
            f"import duckdb; duckdb.sql({bare_query!r}).fetchall()",
        ),
        "`cm_evaluate`": prepare_python(
            "-c",
            "import cmsql, duckdb; c = duckdb.connect(); cmsql.install(c);"
            f"c.sql({'FROM ' + call!r}).write_parquet('{directory}/macro.parquet')",
        ),
        "`.cm.evaluate`, streaming": prepare_python(
            "-c",
            f"import cmsql, polars as pl; pl.scan_parquet('{path}').cm.evaluate('y', 's', by='g',"
            f"thresholds=cmsql.grid(0, 1, 0.01)).sink_parquet('{directory}/polars.parquet')",
        ),
        "`cmsql evaluate`": prepare_cli("evaluate", grid),
        "`cmsql choose` on the grid": prepare_cli("choose", grid, "--maximize=precision", floor),
        "`cmsql auc`": prepare_cli("auc"),
    }


def _time_spilling_sweep(path, directory):
    sweep = cmsql.evaluate(path, "y", "s", by="g", thresholds="all").sql()
    settings = {"memory_limit": "2GB", "temp_directory": str(directory / "spill")}
    with duckdb.connect(config=settings) as connection:
        copy = f"COPY ({sweep}) TO '{directory}/sweep.parquet'"
        times, rows = run_benchmark(sweep=lambda: connection.execute(copy).fetchone()[0])
    return f"{format_duration(times['sweep'])}, {rows['sweep']:,} rows"


def benchmark_monitor():
    yield HEADER
    with TemporaryDirectory() as name:
        directory, as_of = Path(name), FIRST_DAY + timedelta(WEEK_COUNT * 7 - 1)
        config, store = directory / "monitor.toml", directory / "store.duckdb"
        config.write_text(CONFIG)

        def run_first_time():
            store.unlink(missing_ok=True)
            return cmsql.monitor(config, as_of)

        def read_stored_counts():
            with duckdb.connect(store, read_only=True) as connection:
                return connection.sql("FROM counts ORDER BY period, g").pl()

        path = write_claims(directory / "claims.parquet", 10 * ROWS_PER_FILE, 200)
        weekly = (
            "SELECT date_trunc('week', day) AS week, g, sum(s), sum(y), count(*) AS n"
            f" FROM '{path}' GROUP BY ALL"
        )
        times, results = run_benchmark(
            first=run_first_time,
            again=lambda: cmsql.monitor(config, as_of),
            bare=lambda: duckdb.sql(weekly).pl(),
        )
        assert results["first"].equals(results["again"])
        assert read_stored_counts()["n"].equals(results["bare"].sort("week", "g")["n"])
        yield format_overhead(
            "First run, 100M rows", times["first"], "bare GROUP BY", times["bare"], 2
        )
        yield format_overhead(
            "Next run, `restate = 12`", times["again"], "the first", times["first"], 0.25
        )
        store.unlink()
        peak = prepare_python("-m", "cmsql", "monitor", config, f"--as-of={as_of}")()
        yield (
            "First run, peak memory",
            f"{peak} MB",
            "",
            "",
            "",
            format_target("under 1 GB", peak < 1000),
        )

        claims = pl.read_parquet(write_claims(path, 1_000_000, 200))
        times, results = run_benchmark(
            first=run_first_time, fairlearn=lambda: _run_fairlearn(claims)
        )
        sensitivity = read_stored_counts().select(
            cmsql.from_counts().struct.field("sensitivity").fill_null(0)
        )
        assert sensitivity.to_series().to_list() == results["fairlearn"].dropna().to_list()
        yield format_speedup(
            "First run, 1M rows", times["first"], "fairlearn", times["fairlearn"], 20
        )


def _run_fairlearn(claims):
    from fairlearn.metrics import MetricFrame, true_positive_rate

    groups = claims.select(pl.col("day").dt.truncate("1w").cast(pl.String), "g").to_pandas()
    inputs = {"y_true": claims["y"].to_numpy(), "y_pred": (claims["s"] >= 0.5).cast(int).to_numpy()}
    return MetricFrame(metrics=true_positive_rate, sensitive_features=groups, **inputs).by_group
