"""The same data gives the same result in every format, under any time zone, for any `where`."""

import os
import subprocess
import sys
from datetime import UTC, date, datetime
from random import Random

import duckdb
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cmsql

ZONED_TIMES = [
    datetime(2025, 12, 31, 22, tzinfo=UTC),
    datetime(2026, 1, 1, 2, tzinfo=UTC),
    datetime(2026, 1, 1, 9, tzinfo=UTC),
]
DOMAINS = {
    "y": [0, 1],
    "s": [0.1, 0.5, 0.1 + 0.2, 1.0, 1e-7],
    "w": [1.234, 2.0, 1000.5],
    "code": ["01", "1", "A7"],
    "ver": ["1.10", "1.1", "2.0"],
    "flag": ["Y", "y", "N"],
    "count": [9, 10, -1],
    "audited": [True, False],
    "day": [date(2026, 1, 31), date(2026, 2, 1)],
    "local": [datetime(2026, 1, 1, 8, 30), datetime(2026, 1, 1, 10)],
    "zoned": ZONED_TIMES,
}
CONDITIONS = [
    "zoned >= '2026-01-01T10:00:00+02:00'",
    "zoned >= '2026-01-01'",
    "zoned < TIMESTAMPTZ '2026-01-01 05:00:00+02'",
    "hour(zoned) = 2",
    "local >= '2026-01-01 09:00'",
    "CAST(local AS DATE) < day",
    "day + 1 = DATE '2026-02-01'",
    "strftime(day, '%m') = '02'",
    "coalesce(ver, '') = '1.10'",
    "ver IN ('1.1', '2')",
    "length(ver) = 4",
    "ver || code = '1.101'",
    "lower(flag) = 'y'",
    "upper(flag) = flag",
    "code LIKE '0%'",
    "count > 9",
    "count >= '10'",
    "count // 2 = 4",
    "count < w",
    "w BETWEEN 1.2 AND 2",
    "s > 0.3",
    "audited",
    "audited = 'true'",
    "coalesce(audited, false) = (y = 1)",
    "ver IS NULL",
]


def list_sources(claims, directory):
    paths = {
        suffix: directory / f"a.{suffix}" for suffix in ("csv", "json", "parquet", "arrow", "xlsx")
    }
    claims.write_csv(paths["csv"])
    claims.write_json(paths["json"])
    claims.write_parquet(paths["parquet"])
    claims.write_ipc(paths["arrow"])
    # A workbook has no type for a time with a zone, and XlsxWriter keeps 16 digits of a number.
    claims.with_columns(
        pl.col("zoned").dt.to_string("%+"), pl.col("s").cast(pl.String)
    ).write_excel(paths["xlsx"])
    frame = claims.to_pandas(use_pyarrow_extension_array=True)
    frame.to_csv(directory / "pandas.csv")
    return [*paths.values(), directory / "pandas.csv", frame, claims, claims.to_arrow()]


def draw_claims(random, row_count=30):
    def draw_column(name):
        domain = DOMAINS[name] if name == "w" else [*DOMAINS[name], None]
        return [*DOMAINS[name], *random.choices(domain, k=row_count)][:row_count]

    return pl.DataFrame({name: draw_column(name) for name in DOMAINS})


def assert_same_results(claims, sources, **arguments):
    """The reference is DuckDB's own filter on the typed rows, counted in polars."""
    with duckdb.connect() as connection:
        connection.execute("SET TimeZone = 'UTC'").register("claims", claims.to_arrow())
        rows = pl.DataFrame(connection.sql(f"FROM claims WHERE {arguments['where']}"))
    expected = rows.cm.evaluate("y", "s", **arguments | {"where": None})
    for source in sources:
        result = cmsql.evaluate(source, "y", "s", **arguments).collect()
        assert result.rows() == [pytest.approx(row) for row in expected.rows()], source


@pytest.fixture(scope="module")
def saved_claims(tmp_path_factory):
    claims = draw_claims(Random(1))
    return claims, list_sources(claims, tmp_path_factory.mktemp("formats"))


@pytest.mark.parametrize("where", CONDITIONS)
def test_a_condition_selects_the_same_rows_in_a_text_file(saved_claims, where):
    claims, sources = saved_claims
    assert_same_results(claims, sources[:1], where=where)


@given(
    random=st.randoms(use_true_random=True),
    key=st.sampled_from(["code", "ver", "flag", "count", "audited", "day"]),
)
def test_every_format_gives_the_same_result(tmp_path_factory, random, key):
    claims = draw_claims(random)
    where = random.choice(["({}) OR ({})", "({}) AND NOT ({})"]).format(
        *random.sample(CONDITIONS, 2)
    )
    sources = list_sources(claims, tmp_path_factory.mktemp("formats"))
    assert_same_results(claims, sources, where=where, by=key, weight="w", thresholds=[0.3, 0.5])


@pytest.mark.parametrize("timezone", ["Asia/Tokyo", "America/New_York"])
def test_a_result_does_not_depend_on_the_machines_time_zone(tmp_path, timezone):
    claims = pl.DataFrame({"at": ZONED_TIMES, "y": 1, "s": 1})
    claims.write_parquet(tmp_path / "a.parquet")
    claims.write_csv(tmp_path / "a.csv")
    script = """
import cmsql, polars as pl
for source in "a.parquet", "a.csv", pl.read_parquet("a.parquet"):
    print(cmsql.evaluate(source, "y", "s", where="\\"at\\" >= '2026-01-01'").collect()["n"].item())
"""
    environment = os.environ | {"TZ": timezone, "LC_ALL": "th_TH.UTF-8"}
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment)
    assert output.split() == [b"2"] * 3
