"""Interruptions, closed pipes, failed writes and hostile text, mostly with real processes."""

import csv
import io
import json
import os
import pty
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

import duckdb
import polars as pl
import pytest
import sqlglot
from click.testing import CliRunner

import cmsql
from cmsql.cli import main
from cmsql.output import formats

COMMAND = [sys.executable, "-m", "cmsql"]
COLUMNS = ["--label", "y", "--score", "s"]
LONG_QUERY = ["--query", "SELECT i % 2 AS y, i % 10 / 10 AS s FROM range(1000000000000) AS t(i)"]


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CMSQL_CONNECT", raising=False)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("TERM", "xterm")
    Path("claims.csv").write_text("y,s\n1,0.9\n0,0.1\n")


def run_evaluate(*arguments, label="y"):
    return CliRunner().invoke(main, ["evaluate", "--label", label, "--score", "s", *arguments])


def list_files():
    return sorted(path.name for path in Path().iterdir())


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_long_query_shows_progress_and_stops_at_once(signal_number):
    Path("out.csv").write_text("before")
    pty_reader, pty_writer = pty.openpty()
    process = subprocess.Popen(
        [*COMMAND, "evaluate", *LONG_QUERY, *COLUMNS, "--output", "out.csv"],
        stderr=pty_writer,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        output = b""
        while b"Working" not in output:
            assert select.select([pty_reader], [], [], 60)[0]
            output += os.read(pty_reader, 1000)
        signal_time = time.monotonic()
        process.send_signal(signal_number)
        status = process.wait(20)
    finally:
        process.kill()
        os.close(pty_reader)
        os.close(pty_writer)
    assert time.monotonic() - signal_time < 3
    assert Path("out.csv").read_text() == "before"
    if signal_number != signal.SIGKILL:
        assert status == 128 + signal_number
        assert list_files() == ["claims.csv", "out.csv"]


@pytest.mark.parametrize("output_format", ["table", "csv", "json"])
def test_a_closed_pipe_is_quiet(output_format):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*COMMAND, "evaluate", "claims.csv", *COLUMNS, "--format", output_format]
    process = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, timeout=60)
    os.close(writer)
    assert (process.returncode, process.stderr) == (0, b"")


def test_a_write_that_fails_halfway_keeps_the_old_file(monkeypatch):
    def write_until_disk_is_full(result):
        yield "half"
        raise OSError(28, "No space left on device")

    Path("out.csv").write_text("before")
    monkeypatch.setitem(formats.TEXT_FORMATS, "csv", write_until_disk_is_full)
    result = run_evaluate("claims.csv", "--output", "out.csv")
    assert result.exit_code == 2
    assert "cannot write <out.csv>: No space left" in result.stderr
    assert Path("out.csv").read_text() == "before"
    assert list_files() == ["claims.csv", "out.csv"]


def test_a_replaced_file_keeps_its_permissions_and_links():
    Path("real.csv").touch(0o600)
    Path("out.csv").symlink_to("real.csv")
    assert run_evaluate("claims.csv", "--output", "out.csv").exit_code == 0
    assert Path("real.csv").read_text().startswith("threshold,")
    assert Path("real.csv").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "arguments",
    [
        ["claims.csv", "--output", "./claims.csv"],
        ["claims.csv", "--output", "link.csv"],
        ["claims.csv", "--output", "hard.csv"],
        ["cl*.csv", "--output", "claims.csv"],
        ["cl*.csv", "--output", "clean.csv"],
        ["--query", "FROM 'claims.csv'", "--output", "claims.csv"],
        ["--query", "FROM claims.csv", "--output", "claims.csv"],
        ["t", "--connect", "db", "--output", "db", "--format", "csv"],
    ],
)
def test_output_never_replaces_an_input(arguments):
    Path("link.csv").symlink_to("claims.csv")
    Path("hard.csv").hardlink_to("claims.csv")
    duckdb.connect("db").execute("CREATE TABLE t AS FROM 'claims.csv'").close()
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run_evaluate(*arguments)
    assert result.exit_code == 2
    assert "is an input" in result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_result_is_written_completely_across_batches(monkeypatch):
    monkeypatch.setattr(formats, "BATCH_ROW_COUNT", 1000)
    sweep = ["--query", "SELECT i % 2 AS y, i AS s FROM range(5000) AS t(i)", "--thresholds", "all"]
    for name in ("out.csv", "out.json"):
        assert run_evaluate(*sweep, "--output", name).exit_code == 0
    assert pl.read_csv("out.csv")["threshold"].to_list() == [*range(5000), float("inf")]
    written = json.loads(Path("out.json").read_text())
    assert [row["threshold"] for row in written] == [*range(5000), "Infinity"]


def test_text_cannot_control_the_terminal():
    texts = ["\x1b[2Jred", "[bold]x[/]", ":smile:", "a\u202eb", "\x9b1m"]
    pl.DataFrame({"\x1b]k": texts, "y": 1, "s": 1}).write_parquet("odd.parquet")
    success_output = run_evaluate("odd.parquet", "--by", "\x1b]k", "--explain").output
    error_output = run_evaluate("odd.parquet", "--positive", "x", label="\x1b]k").output
    for output in (success_output, error_output):
        assert output.replace("\n", "").isprintable()
        for text in (r"\x1b[2Jred", "[bold]x[/]", ":smile:", r"a\u202eb"):
            assert text in output


def test_text_is_no_formula_in_csv():
    texts = ["\tx", " =1", "+a", "-2+3", "-5", "=1+1", "@SUM(A1)", "a=b"]
    pl.DataFrame({"=k": texts, "y": 1, "s": -1}).write_parquet("odd.parquet")
    output = run_evaluate(
        "odd.parquet", "--by", "=k", "--thresholds", "-1", "--format", "csv"
    ).stdout
    header, *rows = csv.reader(io.StringIO(output))
    assert header[0] == "'=k"
    assert [row[0] for row in rows] == [
        text if text in ("-5", "a=b") else f"'{text}" for text in texts
    ]
    assert {row[1] for row in rows} == {"-1.0"}


@pytest.mark.parametrize("name", ["odd.csv", "odd.jsonl"])
def test_text_is_no_sql(name):
    key, label, positive = 'k"); DROP TABLE t; --', "^y'{}/~$", "it's \\ {0}"
    frame = pl.DataFrame({key: "a'b", label: [positive, "no"], "s": 1})
    (frame.write_csv if name.endswith("csv") else frame.write_ndjson)(name)
    result = run_evaluate(
        name, "--by", key, "--positive", positive, "--format", "json", label=label
    )
    [row] = json.loads(result.stdout)
    assert (row[key], row["tp"], row["fp"]) == ("a'b", 1, 1)


@pytest.mark.parametrize("weight", [None, "w"])
def test_a_duckdb_sweep_groups_once_as_two_large_groupings_cannot_spill(weight):
    sweep = cmsql.evaluate("claims", "y", "s", thresholds="all", weight=weight)
    assert len(list(sqlglot.parse_one(sweep.sql(), "duckdb").find_all(sqlglot.exp.Group))) == 1


def test_a_sweep_larger_than_memory_spills_and_finishes(tmp_path):
    rows = cmsql.query("SELECT i % 2 AS y, i AS s FROM range(3000000) AS t(i)")
    sweep = cmsql.evaluate(rows, "y", "s", thresholds="all").sql()
    settings = {"memory_limit": "200MB", "threads": 2, "temp_directory": str(tmp_path)}
    with duckdb.connect(config=settings) as connection:
        summary = connection.execute(f"SELECT count(*), max(tp) FROM ({sweep})").fetchall()
    assert summary == [(3_000_001, 1_500_000)]
