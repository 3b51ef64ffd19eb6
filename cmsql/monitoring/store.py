"""The history: one DuckDB file that holds each period's counts every time they changed."""

import json
import os
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import duckdb
import polars as pl

from cmsql.errors import Error
from cmsql.monitoring.backfill import find_row_losses, select_changed_periods

FORMAT_VERSION = 1
LOCK_TIMEOUT_SECONDS = 60
CREATE_SCHEMA = f"""
CREATE TABLE cmsql_store (format_version INTEGER NOT NULL, last_ended DATE);
INSERT INTO cmsql_store VALUES ({FORMAT_VERSION}, NULL);
CREATE TABLE cmsql_settings (key VARCHAR NOT NULL, value VARCHAR NOT NULL);
CREATE TABLE cmsql_counts AS SELECT *, NULL::TIMESTAMP AS counted_at FROM incoming LIMIT 0;
CREATE VIEW counts_history AS SELECT * FROM cmsql_counts;
CREATE VIEW counts AS
  SELECT * EXCLUDE (counted_at) FROM cmsql_counts
  SEMI JOIN (SELECT period, max(counted_at) AS counted_at FROM cmsql_counts GROUP BY period) latest
  USING (period, counted_at);
"""
NEW_STORE_ADVICE = "or set store to a new file, which starts a new history."

type Settings = Mapping[str, str]

# DuckDB's file lock excludes other processes, but not other threads.
_thread_lock = threading.Lock()


class State(NamedTuple):
    last_ended: date | None  # in the previous run
    counted_at: datetime  # the timestamp for the next counts


class Recorded(NamedTuple):
    counts: pl.DataFrame  # the latest, for every period
    row_losses: pl.DataFrame  # see find_row_losses


def read_state(path: Path, settings: Settings) -> State:
    now = datetime.now(UTC).replace(tzinfo=None)
    if path.exists():
        with _open_store(path) as store:
            if _is_initialized(store, path, settings):
                [(last_ended, latest)] = store.execute(
                    "SELECT last_ended, (SELECT max(counted_at) FROM cmsql_counts) FROM cmsql_store"
                ).fetchall()
                # A clock that was set back must not hide new counts behind old ones.
                return State(last_ended, max(now, (latest or now) + timedelta(microseconds=1)))
    return State(None, now)


def record_counts(
    path: Path, settings: Settings, recounted: pl.DataFrame, since: date | None, state: State
) -> Recorded:
    """Add the periods that changed, in one transaction. `recounted` starts at `since`."""
    with _open_store(path) as store:
        store.begin()
        if not _is_initialized(store, path, settings):
            if recounted.is_empty():  # an empty result may not reveal the types of the by columns
                return Recorded(recounted, find_row_losses(recounted, recounted))
            store.register("incoming", recounted.__arrow_c_stream__())
            store.execute(CREATE_SCHEMA)
        stored = pl.DataFrame(store.sql("FROM counts"))
        recounted = _cast_to_stored_types(stored, recounted)
        # A run that began after this one may have finished before it.
        newer_periods_query = "SELECT DISTINCT period FROM cmsql_counts WHERE counted_at >= ?"
        newer_periods = pl.DataFrame(store.sql(newer_periods_query, params=[state.counted_at]))[
            "period"
        ]
        is_recounted = (pl.col("period") >= (since or date.min)) & ~pl.col("period").is_in(
            newer_periods.implode()
        )
        row_losses = find_row_losses(stored.filter(is_recounted), recounted.filter(is_recounted))
        changed = select_changed_periods(
            stored.filter(is_recounted), recounted.filter(is_recounted), row_losses
        )
        if changed.height:
            store.register("incoming", changed.__arrow_c_stream__())
            store.execute("INSERT INTO cmsql_counts SELECT *, ? FROM incoming", [state.counted_at])
        store.execute(
            "UPDATE cmsql_store SET last_ended = $1 WHERE last_ended IS DISTINCT FROM $1",
            [state.last_ended],
        )
        store.execute(
            "INSERT INTO cmsql_settings FROM (SELECT unnest(?) AS key, unnest(?)) "
            "WHERE key NOT IN (SELECT key FROM cmsql_settings)",
            [list(settings), list(settings.values())],
        )
        store.commit()
    return Recorded(pl.concat([stored.join(changed, on="period", how="anti"), changed]), row_losses)


@contextmanager
def _open_store(path: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    try:
        with _thread_lock, _connect_store(path) as store:
            yield store
    except OSError as error:
        raise Error(f"cannot create the store {path}: {error.strerror}.") from None
    except duckdb.Error as error:
        raise Error(
            f"cannot use the store {path}. Fix the cause, {NEW_STORE_ADVICE} {error}"
        ) from None


def _connect_store(path: Path) -> duckdb.DuckDBPyConnection:
    if not path.exists():
        # DuckDB writes a new file in steps. A link adds it atomically, and replaces nothing.
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".cmsql-", dir=path.parent) as directory:
            temporary_path = Path(directory, "store.duckdb")
            duckdb.connect(
                temporary_path, config={"storage_compatibility_version": "v1.4.0"}
            ).close()
            with suppress(FileExistsError):
                os.link(temporary_path, path)
    deadline = time.monotonic() + LOCK_TIMEOUT_SECONDS
    while True:
        try:
            return duckdb.connect(path)
        except duckdb.IOException as error:
            if not any(text in str(error) for text in ("Conflicting lock", "already open")):
                raise
            if time.monotonic() > deadline:
                raise Error(
                    f"another program has held the store {path} for {LOCK_TIMEOUT_SECONDS} "
                    f"seconds. Close it and run again. {error}"
                ) from None
            time.sleep(0.05)


def _is_initialized(store: duckdb.DuckDBPyConnection, path: Path, settings: Settings) -> bool:
    """Return False for an empty database. Raise `Error` if it does not match `settings`."""
    tables = {name for (name,) in store.execute("SELECT table_name FROM duckdb_tables").fetchall()}
    # DuckDB opens a CSV or Parquet file as a database with only views.
    if not tables and not store.execute("SHOW ALL TABLES").fetchall():
        return False
    if "cmsql_store" not in tables:
        raise Error(f"{path} holds other data and is not a monitor store. Set store to a new file.")
    [(version,)] = store.execute("SELECT format_version FROM cmsql_store").fetchall()
    if version > FORMAT_VERSION:
        raise Error(
            f"the store {path} has format version {version}, and this cmsql reads version "
            f"{FORMAT_VERSION}. Upgrade cmsql, {NEW_STORE_ADVICE}"
        )
    changed_keys = [
        key if value.startswith("sha256:") else f"{key} (was {_format_setting(value)})"
        for key, value in store.execute("SELECT key, value FROM cmsql_settings").fetchall()
        if settings.get(key) != value
    ]
    if changed_keys:
        raise Error(
            f"the store {path} was counted with a different {', '.join(changed_keys)}, so the "
            f"counts cannot be mixed. Change the config back, {NEW_STORE_ADVICE}"
        )
    return True


def _format_setting(value: str) -> str:
    return "not set" if json.loads(value) is None else value


def _cast_to_stored_types(stored: pl.DataFrame, recounted: pl.DataFrame) -> pl.DataFrame:
    """Return `recounted` in the store's column order and types, if the casts are lossless."""
    columns = []
    for name, dtype in stored.schema.items():
        values = recounted.get_column(name)
        cast = values.cast(dtype, strict=False)
        if values.dtype != dtype and not cast.cast(values.dtype, strict=False).equals(values):
            raise Error(
                f"the by column <{name}> is {dtype} in the store, but now {values.dtype} "
                f"with values that do not fit. Cast it back in the source, {NEW_STORE_ADVICE}"
            )
        columns.append(cast)
    return pl.DataFrame(columns)
