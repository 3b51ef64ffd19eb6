"""The history: late labels, retention, other configs, and killed or concurrent processes."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import duckdb
import polars as pl
import pytest
from test_monitor import (
    DROP,
    get_week,
    make_frame,
    make_rows,
    run_monitor,
    write_config,
    write_source,
)

import cmsql
from cmsql import monitoring
from cmsql.monitoring import config, report, store
from cmsql.monitoring.source import Source


def query_store(directory, sql):
    with duckdb.connect(directory / "store.duckdb") as database:
        return database.execute(sql).fetchall()


def get_tp_by_week(directory):
    """Return the latest tp of each week, by its offset from the checked one."""
    actual = query_store(directory, "SELECT period, sum(tp) FROM counts GROUP BY period")
    return {(period - get_week(0)).days // 7: tp for period, tp in actual}


def make_weeks(offsets, **counts):
    return [row for offset in offsets for row in make_rows("a", offset, **counts)]


def test_late_labels_replace_the_latest_and_keep_the_earlier(tmp_path):
    write_source(
        tmp_path,
        make_rows("a", -1, tn=2),
        make_rows("a", tp=1, unlabelled_flagged=2),
        make_rows(None, fn=1),
    )
    run_monitor(tmp_path, totals="rollup")
    write_source(tmp_path, make_rows("a", -1, tn=2), make_rows("a", tp=3), make_rows("b", fn=1))
    run_monitor(tmp_path, totals="rollup")
    assert query_store(tmp_path, "FROM counts ORDER BY ALL") == [
        (get_week(-1), "a", 2, 0, 0, 0, 0, 0, 2, 0),
        (get_week(0), "a", 3, 0, 0, 3, 0, 0, 0, 3),
        (get_week(0), "b", 1, 0, 0, 0, 0, 1, 0, 0),
    ]
    history = "SELECT period, tp FROM counts_history WHERE region = 'a' ORDER BY counted_at, period"
    assert query_store(tmp_path, history) == [(get_week(-1), 0), (get_week(0), 1), (get_week(0), 3)]
    run_monitor(tmp_path, as_of=str(get_week(0)))
    assert get_tp_by_week(tmp_path) == {-1: 0, 0: 3}


def test_restate_recounts_its_window_and_what_was_missed(tmp_path):
    write_source(tmp_path, make_weeks(range(-4, 2), tp=1))
    run_monitor(tmp_path, restate=2)
    write_source(tmp_path, make_weeks(range(-4, 2), tp=2), make_rows("a", None, tp=1))
    assert "1 row with no day" in run_monitor(tmp_path, restate=2).notes[0]
    assert get_tp_by_week(tmp_path) == {-4: 1, -3: 1, -2: 1, -1: 2, 0: 2, 1: 2}
    write_source(tmp_path, make_weeks(range(-4, 6), tp=3))
    assert run_monitor(tmp_path, restate=2, as_of=str(get_week(6))).notes == []
    assert get_tp_by_week(tmp_path) == {-4: 1, -3: 1, -2: 1, -1: 2} | dict.fromkeys(range(6), 3)


def test_rows_that_age_out_never_erase_history(tmp_path):
    very_old_row = make_rows("a", -900, tp=1)
    write_source(tmp_path, very_old_row, make_weeks(range(-3, 1), tp=10))
    first = run_monitor(tmp_path, DROP)
    write_source(tmp_path, very_old_row, make_rows("a", -2, tp=4), make_weeks([-1, 0], tp=10))
    second = run_monitor(tmp_path, DROP)
    assert get_tp_by_week(tmp_path) == {-900: 1, -3: 10, -2: 10, -1: 10, 0: 10}
    assert second.rows.equals(first.rows)
    assert second.notes == [
        "The source has shrunk in 2 weeks: the week of 2026-02-16 from 10 rows to 4, the week of "
        "2026-02-09 from 10 rows to 0. Their rows seem to have aged out of the source, so the "
        "stored counts stand."
    ]
    write_source(tmp_path)
    assert "shrunk in 5 weeks" in run_monitor(tmp_path).notes[0]
    assert len(get_tp_by_week(tmp_path)) == 5


def test_a_correction_is_taken_and_reported(tmp_path):
    write_source(tmp_path, make_weeks([-1, 0], tp=10), make_rows("twice", tp=5))
    run_monitor(tmp_path)
    write_source(tmp_path, make_weeks([-1, 0], tp=10))
    assert "2026-03-02 from 15 rows to 10. The new counts stand" in run_monitor(tmp_path).notes[0]
    assert get_tp_by_week(tmp_path) == {-1: 10, 0: 10}
    assert query_store(tmp_path, "SELECT tp FROM counts_history WHERE region = 'twice'") == [(5,)]


@pytest.mark.parametrize(
    "change",
    [
        {"source": "other.parquet"},
        {"where": "p > 0"},
        {"label": "y2"},
        {"score": "p2"},
        {"threshold": 0.4},
        {"threshold_column": "p"},
        {"positive": 0},
        {"by": []},
        {"time": "day2"},
        {"period": "day"},
        {"timezone": "Asia/Tokyo"},
        {"encoding": "latin-1"},
    ],
)
def test_a_config_that_counts_differently_is_rejected(tmp_path, change):
    write_source(tmp_path, make_rows("a", tp=1))
    run_monitor(tmp_path)
    before = (tmp_path / "store.duckdb").read_bytes()
    with pytest.raises(cmsql.Error, match=f"different .*{next(iter(change))}.* a new file"):
        run_monitor(tmp_path, **change)
    assert (tmp_path / "store.duckdb").read_bytes() == before


def test_what_leaves_the_counts_alone_may_change(tmp_path):
    (tmp_path / "old").mkdir()
    make_frame(make_rows("a", tp=1)).with_columns(line=1).write_parquet(
        tmp_path / "old/rows.parquet"
    )
    run_monitor(tmp_path / "old", by=["region", "line"])
    moved = (tmp_path / "old").rename(tmp_path / "new")
    keys = {"by": ["line", "region"], "totals": "cube", "source": "./rows.parquet"}
    result = run_monitor(moved, DROP, threshold=0.5, restate=9, min_labelled=0.1, **keys)
    assert result.rows.row(0)[:3] == (1, "a", "line,region")
    assert query_store(moved, "SELECT count(*) FROM counts_history") == [(1,)]


def test_a_source_that_moved_can_be_adopted(tmp_path):
    write_source(tmp_path, make_rows("a", tp=1))
    run_monitor(tmp_path)
    (tmp_path / "rows.parquet").rename(tmp_path / "moved.parquet")
    query_store(tmp_path, "DELETE FROM cmsql_settings WHERE key = 'source'")
    assert run_monitor(tmp_path, source="moved.parquet").exit_status == 0
    with pytest.raises(cmsql.Error, match="different source"):
        run_monitor(tmp_path)


def test_a_by_column_may_change_its_type_only_if_no_segment_changes(tmp_path):
    def run_with_region(region):
        make_frame(make_rows("", tp=1)).with_columns(region=region).write_parquet(
            tmp_path / "rows.parquet"
        )
        return run_monitor(tmp_path).rows["region"].to_list()

    assert run_with_region(pl.lit(1, pl.Int32)) == run_with_region(pl.lit(1, pl.Int64)) == [1]
    with pytest.raises(cmsql.Error, match="<region> is Int32 in the store, but now String"):
        run_with_region(pl.lit("01"))


def serialize_settings(directory, connect):
    loaded = config.load_config(write_config(directory, source="claims", connect=connect))
    return Source(loaded, directory).serialize_settings(directory / "store.duckdb")


def test_a_new_password_is_the_same_source_and_a_new_database_is_not(tmp_path, monkeypatch):
    monkeypatch.setenv("CMSQL_URL", "postgresql+psycopg://me:a/b?c@d@db.invalid/claims?token=1")
    first = serialize_settings(tmp_path, "${CMSQL_URL}")
    assert first == serialize_settings(tmp_path, "postgresql://you:new@db.invalid/claims?token=2")
    assert first != serialize_settings(tmp_path, "postgresql://me:new@db.invalid/staging")
    assert first != serialize_settings(
        tmp_path, "postgresql://me:new@db.invalid/claims?schema=staging"
    )


def test_no_secret_reaches_the_store_the_report_or_the_output(tmp_path):
    write_source(tmp_path, make_rows("a", tp=1))
    secret = "hunter2"
    keys = {"source": None, "where": f"region <> '{secret}'"}
    result = run_monitor(
        tmp_path, query=f"SELECT *, '{secret}' AS token FROM 'rows.parquet'", **keys
    )
    with pytest.raises(cmsql.Error, match="different query") as rejected:
        run_monitor(tmp_path, query="FROM 'rows.parquet'", **keys)
    with pytest.raises(cmsql.Error, match="neither a URL nor") as mistyped:
        run_monitor(
            tmp_path, source="claims", connect=f"host=db password={secret}", store="new.duckdb"
        )
    stored = query_store(tmp_path, "FROM cmsql_settings")
    for text in (
        stored,
        result.rows.rows(),
        report.render_report(result),
        rejected.value,
        mistyped.value,
    ):
        assert secret not in str(text)
    assert secret.encode() not in (tmp_path / "store.duckdb").read_bytes()


# Never edit this: it is what the stores that people already have contain.
FORMAT_1 = """
CREATE TABLE cmsql_store (format_version INTEGER NOT NULL, last_ended DATE);
INSERT INTO cmsql_store VALUES (1, '2026-03-02');
CREATE TABLE cmsql_settings (key VARCHAR NOT NULL, value VARCHAR NOT NULL);
INSERT INTO cmsql_settings VALUES
  ('source',
   'sha256:2e909a1e03c5fe1cee073c7c3499ea7e6d436822beaeb2d498be23d3e8d83335'),
  ('query',
   'sha256:74234e98afe7498fb5daf1f36ac2d78acc339464f950703b8c019892f982b90b'),
  ('connect',
   'sha256:74234e98afe7498fb5daf1f36ac2d78acc339464f950703b8c019892f982b90b'),
  ('where',
   'sha256:74234e98afe7498fb5daf1f36ac2d78acc339464f950703b8c019892f982b90b'),
  ('encoding', 'null'),
  ('label', '"y"'),
  ('positive', 'null'),
  ('negative', 'null'),
  ('score', '"p"'),
  ('threshold', '0.5'),
  ('threshold_column', 'null'),
  ('by', '["region"]'),
  ('time', '"day"'),
  ('period', '"week"'),
  ('timezone', '"UTC"');
CREATE TABLE cmsql_counts (
  period DATE, region VARCHAR, n BIGINT, missing_label BIGINT, missing_score BIGINT,
  tp BIGINT, fp BIGINT, fn BIGINT, tn BIGINT, flagged BIGINT, counted_at TIMESTAMP);
INSERT INTO cmsql_counts VALUES
  ('2026-02-23', 'a', 5, 95, 0, 5, 0, 0, 0, 90, '2026-03-02 06:00:00'),
  ('2026-02-23', 'a', 100, 0, 0, 90, 0, 10, 0, 90, '2026-03-09 06:00:00'),
  ('2026-02-23', NULL, 10, 5, 6, 1, 2, 3, 4, 7, '2026-03-09 06:00:00');
CREATE VIEW counts_history AS SELECT * FROM cmsql_counts;
CREATE VIEW counts AS
  SELECT * EXCLUDE (counted_at) FROM cmsql_counts
  SEMI JOIN (SELECT period, max(counted_at) AS counted_at FROM cmsql_counts GROUP BY period) latest
  USING (period, counted_at);
"""


def test_a_store_of_format_1_opens_whole(tmp_path):
    query_store(tmp_path, FORMAT_1)
    before = query_store(tmp_path, "FROM counts_history")
    write_source(tmp_path, make_rows("a", tp=10, fn=90))
    result = run_monitor(tmp_path, DROP, restate=3)
    assert result.rows.select("region", "status").rows() == [("a", "breach"), (None, "undefined")]
    assert "a baseline of 90.0% (90 of 100)" in result.rows["message"][0]
    assert query_store(tmp_path, "FROM counts_history WHERE period = '2026-02-23'") == before
    assert get_tp_by_week(tmp_path) == {-1: 91, 0: 10}


def test_a_new_store_has_format_1_in_a_file_that_duckdb_1_4_reads(tmp_path):
    (tmp_path / "frozen").mkdir()
    query_store(tmp_path / "frozen", FORMAT_1)
    write_source(tmp_path, make_rows("a", tp=1))
    run_monitor(tmp_path)
    columns = "SELECT table_name, column_name, data_type FROM information_schema.columns"
    for sql in (f"{columns} ORDER BY ALL", "FROM cmsql_store", "FROM cmsql_settings ORDER BY ALL"):
        assert query_store(tmp_path, sql) == query_store(tmp_path / "frozen", sql)
    tags = "SELECT tags['storage_version'] FROM duckdb_databases() WHERE NOT internal"
    assert query_store(tmp_path, tags) == [("v1.4.0+",)]


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        (FORMAT_1 + "UPDATE cmsql_store SET format_version = 2", "format version 2.*Upgrade cmsql"),
        ("CREATE TABLE counts AS SELECT 1", "is not a monitor store"),
    ],
    ids=["newer", "foreign"],
)
def test_a_newer_store_or_another_database_is_left_alone(tmp_path, sql, message):
    query_store(tmp_path, sql)
    before = (tmp_path / "store.duckdb").read_bytes()
    write_source(tmp_path, make_rows("a", tp=1))
    with pytest.raises(cmsql.Error, match=message):
        run_monitor(tmp_path)
    assert (tmp_path / "store.duckdb").read_bytes() == before


@pytest.mark.parametrize("name", ["rows.parquet", "monitor.toml", ".", "rows.parquet/store.duckdb"])
def test_a_store_that_is_some_other_file_is_rejected(tmp_path, name):
    write_source(tmp_path, make_rows("a", tp=1))
    with pytest.raises(cmsql.Error, match="store"):
        run_monitor(tmp_path, store=name)
    assert pl.read_parquet(tmp_path / "rows.parquet").height == 1


def test_a_clock_that_went_back_hides_nothing(tmp_path):
    write_source(tmp_path, make_rows("a", tp=1))
    run_monitor(tmp_path)
    query_store(tmp_path, f"UPDATE cmsql_counts SET counted_at = '{datetime(2999, 1, 1)}'")
    write_source(tmp_path, make_rows("a", tp=2))
    run_monitor(tmp_path)
    assert get_tp_by_week(tmp_path) == {0: 2}


def test_a_slow_run_never_replaces_newer_counts(tmp_path, monkeypatch):
    count = Source.count_periods

    def count_then_run_again(source, since):
        counted = count(source, since)
        monkeypatch.undo()
        write_source(tmp_path, make_rows("a", tp=1, fn=1))
        run_monitor(tmp_path)
        return counted

    write_source(tmp_path, make_rows("a", tp=1))
    monkeypatch.setattr(Source, "count_periods", count_then_run_again)
    assert run_monitor(tmp_path).rows["value"].to_list() == [0.5]
    assert query_store(tmp_path, "SELECT fn FROM counts") == [(1,)]


# Each process imports, prints a line and waits for one, so that the test controls when it runs.
WORKER = """
import sys
from cmsql import monitoring
print(flush=True)
input()
print(monitoring.run(sys.argv[1]).rows.write_csv())
"""


def start_workers(*paths):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    workers = [subprocess.Popen([sys.executable, "-c", WORKER, path], **pipes) for path in paths]
    for worker in workers:
        worker.stdout.readline()
    return workers


def release_workers(*workers):
    for worker in workers:
        print(file=worker.stdin, flush=True)


def finish_workers(*workers):
    release_workers(*workers)
    outputs = [worker.communicate(timeout=120)[0] for worker in workers]
    assert [worker.returncode for worker in workers] == [0] * len(workers)
    return outputs


def write_large_source(directory, label):
    """Write one row for each of 200 segments in 100 weeks."""
    duckdb.execute(
        f"COPY (SELECT 'r' || i % 200 AS region, "
        f"DATE '{get_week(0)}' - (i // 200 * 7)::INT AS day, "
        f"{label} AS y, 0.9 AS p FROM range(20000) AS r(i)) TO '{directory}/rows.parquet'"
    )
    return write_config(directory)


def test_running_twice_changes_nothing(tmp_path):
    first, second = start_workers(*[write_large_source(tmp_path, 1)] * 2)
    outputs, before = finish_workers(first), (tmp_path / "store.duckdb").read_bytes()
    assert finish_workers(second) == outputs
    assert (tmp_path / "store.duckdb").read_bytes() == before


def test_runs_at_once_all_finish_and_count_once(tmp_path):
    assert len(set(finish_workers(*start_workers(*[write_large_source(tmp_path, 1)] * 3)))) == 1
    assert query_store(tmp_path, "SELECT count(*), sum(tp) FROM counts_history") == [
        (20_000, 20_000)
    ]
    with ThreadPoolExecutor() as pool:
        list(pool.map(monitoring.run, [write_large_source(tmp_path, 0)] * 3))
    assert query_store(tmp_path, "SELECT count(*), sum(fp) FROM counts_history") == [
        (40_000, 20_000)
    ]


def test_a_run_waits_for_the_store_until_a_timeout(tmp_path, monkeypatch):
    write_source(tmp_path, make_rows("a", tp=1))
    run_monitor(tmp_path)
    hold = "import duckdb, sys; held = duckdb.connect(sys.argv[1]); print(flush=True); input()"
    command = [sys.executable, "-c", hold, tmp_path / "store.duckdb"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        monkeypatch.setattr(store, "LOCK_TIMEOUT_SECONDS", 0.2)
        with pytest.raises(cmsql.Error, match="another program has held the store"):
            run_monitor(tmp_path)
        holder.communicate(b"\n")


def list_files(directory):
    return {entry.name for entry in os.scandir(directory)}


@pytest.mark.parametrize("delay", [0, 0.004, 0.02])
@pytest.mark.parametrize("first", [True, False], ids=["creating", "adding"])
def test_a_run_killed_while_it_writes_leaves_the_store_whole(tmp_path, first, delay):
    if not first:
        monitoring.run(write_large_source(tmp_path, 0))
    (worker,) = start_workers(write_large_source(tmp_path, 1))
    before = list_files(tmp_path)
    release_workers(worker)
    while (
        list_files(tmp_path) == before and worker.poll() is None
    ):  # until a temporary file or log appears
        pass
    time.sleep(delay)
    worker.kill()
    worker.communicate()
    if not first:
        totals = query_store(tmp_path, "SELECT sum(tp), sum(fp) FROM counts")
        assert totals in ([(0, 20_000)], [(20_000, 0)])
    monitoring.run(tmp_path / "monitor.toml")
    stored = query_store(tmp_path, "SELECT sum(tp), sum(fp) FROM counts_history")
    assert stored == [(20_000, 0 if first else 20_000)]
