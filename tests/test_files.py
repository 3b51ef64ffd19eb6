"""Files as people save them, and the other sources that embedded DuckDB reads."""

import gzip
import json
import subprocess
import sys
from datetime import date

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import cmsql
from cmsql.segments import PeriodKey

CLEAN = "region,y,s,w\nnorth,1,0.9,1.5\nnorth,0,0.6,2\nsouth,1,0.2,4\nsouth,0,0.1,8\nsouth,,0.7,1\nsouth,1,,1\n"  # noqa: E501
COUNTS = ["n", "missing_label", "missing_score", "tp", "fp", "fn", "tn"]
EXPECTED = [("north", 2, 0, 0, 1.5, 2, 0, 0), ("south", 2, 1, 1, 0, 0, 4, 8)]
FRAME = pl.read_csv(CLEAN.encode())


@pytest.fixture
def save_file(tmp_path):
    def write_content(content, name="claims.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_content


def count_by_region(source, connection=None, **arguments):
    query = cmsql.evaluate(source, "y", "s", by="region", weight="w", **arguments)
    return query.collect(connection).select("region", *COUNTS).rows()


def count_cells(source, **arguments):
    return cmsql.evaluate(source, "y", "s", **arguments).collect().select(COUNTS).row(0)


def evaluate_by_key(source, **arguments):
    return cmsql.evaluate(source, "y", "s", by="k", **arguments).collect()


def list_periods(source, timezone="UTC"):
    query = cmsql.evaluate(source, "y", "s", by=[PeriodKey("period", "t", "day", timezone)])
    return query.collect()["period"].to_list()


def make_dated_csv(*times):
    return "t;y;s\n" + "".join(f"{time};1;1\n" for time in times)


SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
VARIANTS = {
    "clean": CLEAN,
    "semicolons and decimal commas": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "quoted decimal commas": "".join(
        '"' + line.replace(";", '","') + '"\n' for line in SEMICOLONS.splitlines()
    ),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line endings": CLEAN.replace("\n", "\r\n", 3),
    "no final newline": CLEAN.rstrip(),
    "empty lines": CLEAN.replace("\n", "\n\n"),
    "rows of separators": CLEAN.replace("\n", "\n, ,,\n"),
    "rows of spaces": CLEAN.replace("\n", "\n  \n"),
    "title": 'Claims by region, 2026\n"unclosed\n\n' + CLEAN,
    "title with another line ending": "Claims\n" + CLEAN.replace("\n", "\r\n"),
    "sep line": "sep=;\r\n" + SEMICOLONS,
    "line break in a name": CLEAN.replace("\n", ",x\r\n").replace(",x", ',"a\nb"', 1),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "spaces": CLEAN.replace(",", " , ").replace("\n", "\u00a0\n"),
    "upper-case names": CLEAN.replace("region,y,s,w", "Region,Y,S,W"),
    "label words": CLEAN.replace("h,1", "h,Yes", 1).replace("h,1", "h,TRUE", 1)
    .replace("h,1", "h,1.0").replace("h,0", "h,n", 1).replace("h,0", "h,false"),
    "words for missing": CLEAN.replace("h,,", "h,NA,").replace("1,,", "1,NULL,"),
    "NaN": CLEAN.replace("h,,", "h,NaN,").replace("1,,", "1,nan,"),
}  # fmt: skip


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_file_gives_the_clean_result_however_it_was_saved(save_file, variant):
    assert count_by_region(save_file(VARIANTS[variant])) == EXPECTED


@pytest.mark.parametrize("name", ["a.CSV", "a.txt", "a", "it's [1] é.csv"])
def test_a_file_may_have_any_name(save_file, name):
    save_file("region,y,s,w\n", "it's 1 é.csv")
    assert count_by_region(str(save_file(CLEAN, name))) == EXPECTED


def test_gzip_is_read_and_a_truncated_one_is_rejected(save_file):
    compressed = gzip.compress(SEMICOLONS.encode())
    assert count_by_region(save_file(compressed, "a.csv.gz")) == EXPECTED
    with pytest.raises(cmsql.Error, match="cannot read"):
        count_by_region(save_file(compressed[:-9], "a.csv.gz"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(save_file, encoding):
    path = save_file(("k,y,s\n" + "a,1,1\n" * 5000 + "Zürich €,1,1\n").encode(encoding))
    with pytest.raises(cmsql.Error, match=r"not UTF-8.*--encoding"):
        evaluate_by_key(path)
    assert evaluate_by_key(path, encoding=encoding)["k"].to_list() == ["Zürich €", "a"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("y,scor\n1,1\n", r"no column <s>.*The columns are: y, scor"),
        ("y,s,s\n1,1,0\n", "2 columns are named <s>"),
        ("y,s\n1,85%\n", "<85%>.*percentage"),
        ("y,s\n1,high\n", "<s> has the value <high>"),
        ("y,s\n1,0.5\n1,N\n", "<s> has the value <N>"),
        ("y,s\nmaybe,1\n", "<maybe>"),
        ("y,s\n0.1,1\n", r"<0\.1>"),
        ("y,s\n1,1\n1,0,5\n", "line 3 .* has 3 fields"),
        ("k,y,s\na,1,1\na,1\n", "line 3 .* has 2 fields"),
        ('y,s,k\n1,1,"a\n1,1,b\n', "quotes"),
        ('y,s\n1,"1,234"\n', "<1,234>.*thousands"),
        ("y;s\n1;1.234\n", r"<1\.234>.*thousands"),
    ],
)
def test_an_invalid_or_ambiguous_file_gets_its_cause(save_file, content, message):
    with pytest.raises(cmsql.Error, match=message):
        count_cells(save_file(content))


@pytest.mark.parametrize(
    ("weights", "total"),
    [
        ("1.234 0,5", 1234.5),
        ("1,234 0,5", 1.734),
        ("1,234 0.5", 1234.5),
        ("1.234.567,5", 1234567.5),
    ],
)
def test_a_column_shows_its_own_decimal_mark(save_file, weights, total):
    path = save_file("y;s;w\n" + "".join(f"1;1;{weight}\n" for weight in weights.split()))
    assert count_cells(path, weight="w")[3] == pytest.approx(total)


def test_a_value_that_is_irregular_late_in_the_file_is_neither_dropped_nor_rounded(save_file):
    regular_rows = "k,y,s\n" + "7,1,1\n" * 1_000_000
    result = evaluate_by_key(save_file(regular_rows + "07,1,0.4\n"))
    assert result.select("k", "tp", "fn").rows() == [("07", 0, 1), ("7", 1_000_000, 0)]
    with pytest.raises(cmsql.Error, match="<oops>"):
        count_cells(save_file(regular_rows + "7,1,oops\n"))


@pytest.mark.parametrize(
    ("codes", "expected"),
    [
        (["1", "01"], ["01", "1"]),
        (["NA", "EU", "", "NULL"], ["EU", "NA", "NULL", None]),
        (["10", "9", "-1", ""], [-1, 9, 10, None]),
        (["1.10", "1.1"], ["1.1", "1.10"]),
        (["1", "9" * 20], ["1", "9" * 20]),
        (["2026-01-31"], [date(2026, 1, 31)]),
        (["2026-02-30"], ["2026-02-30"]),
        (["true", "false"], [False, True]),
        (["true", "TRUE"], ["TRUE", "true"]),
    ],
)
def test_a_segment_is_typed_only_if_nothing_is_lost(save_file, codes, expected):
    path = save_file("k,y,s\n" + "".join(f"{code},1,1\n" for code in codes))
    assert evaluate_by_key(path)["k"].to_list() == expected


def test_a_monitors_segments_stay_text(save_file):
    by = [PeriodKey("period", "t", "day"), "k"]
    query = cmsql.evaluate(save_file("t,k,y,s\n2026-01-31,7,1,1\n"), "y", "s", by=by)
    assert query.collect()["k"].to_list() == ["7"]


@pytest.mark.parametrize(
    ("where", "n"),
    [
        ("year = 2026", 2),
        ("YEAR >= 999 -- all", 3),
        ("year // 10 = 202", 3),
        ("amount > 100", 1),
        ("amount * 2 > 200", 1),
        ("amount IS NULL", 1),
        ("code = '01'", 1),
        ("code LIKE '0%'", 1),
        ("day >= '2026-01-02'", 2),
        ("month(day) = 2", 1),
        ("audited", 2),
        ("s > 0.5 AND y = 1", 1),
    ],
)
def test_where_sees_typed_columns(save_file, where, n):
    path = save_file(
        "year;amount;code;day;audited;y;s\n2026;99,5;01;31/01/2026;Yes;yes;0,9\n"
        "2026;1.000,5;1;01/02/2026;no;no;0,9\n2025;NA;2;01/01/2025;Y;yes;0,1\n"
    )
    assert count_cells(path, where=where)[0] == n


def test_where_can_leave_out_an_invalid_value_and_names_one_that_it_needs(save_file):
    path = save_file("k,y,s\n1,1,0.9\nx,open,pending\n")
    assert count_cells(path, where="y <> 'open'") == (1, 0, 0, 1, 0, 0, 0)
    with pytest.raises(cmsql.Error, match="<k> has the value <x>"):
        count_cells(path, where="k > 0")
    with pytest.raises(cmsql.Error, match="no column <kk>"):
        count_cells(path, where="kk > 0")


def test_a_column_can_be_both_label_and_segment(save_file):
    result = cmsql.evaluate(save_file("y,s\nYes,1\nno,1\n"), "y", "s", by="y").collect()
    assert result.select("y", "tp", "fp").rows() == [("Yes", 1, 0), ("no", 0, 1)]


@pytest.mark.parametrize(
    "time",
    [
        "2026-01-31",
        "2026-01-31T23:59:59.5",
        "2026/01/31 10:00",
        "31/01/2026",
        "1/31/2026 3:04 PM",
        "31.01.2026 10:00:00",
        "31 Jan 2026",
        "31-JAN-26",
        "January 31, 2026",
        "20260131",
        "2026-02-01 01:00:00+02:00",
        "2026-01-31T23:00:00Z",
    ],
)
def test_times_in_common_formats(save_file, time):
    assert list_periods(save_file(make_dated_csv(time, "NA"))) == [date(2026, 1, 31), None]


def test_only_zoned_times_move_with_the_time_zone(save_file):
    path = save_file(make_dated_csv("2026-01-31T23:00:00Z", "2026-03-31 23:00:00"))
    assert list_periods(path, "Asia/Tokyo") == [date(2026, 2, 1), date(2026, 3, 31)]


def test_the_whole_column_decides_between_day_and_month(save_file):
    path = save_file(make_dated_csv(*["01/02/2026"] * 2000, "01/13/2026"))
    assert list_periods(path) == [date(2026, 1, 2), date(2026, 1, 13)]
    for times in (["01/02/2026"], ["13/01/2026", "01/13/2026"]):
        with pytest.raises(cmsql.Error, match="day or the month"):
            list_periods(save_file(make_dated_csv(*times)))
    with pytest.raises(cmsql.Error, match="<01/02/26>"):
        list_periods(save_file(make_dated_csv("01/02/26")))


def test_times_stored_as_text_are_read_in_any_source():
    assert list_periods(pl.DataFrame({"t": ["31 Jan 2026"], "y": [1], "s": [1]})) == [
        date(2026, 1, 31)
    ]


def test_json_lines_may_change_type_and_gain_keys_late(save_file):
    rows = [{"s": 1}] * 30_000 + [{"s": 0.4, "y": True}, {"s": "0.6", "Y": "no"}, {"y": 1}]
    path = save_file("\n".join(map(json.dumps, rows)), "a.jsonl")
    assert count_cells(path) == (2, 30_000, 1, 0, 1, 1, 0)
    assert count_by_region(save_file(FRAME.write_json(), "a.json")) == EXPECTED
    with pytest.raises(cmsql.Error, match="no column <s>"):
        count_cells(save_file('{"y": 1}', "a.jsonl"))


def test_a_glob_matches_columns_by_name(save_file, tmp_path):
    save_file(FRAME[:2].write_csv(), "1.csv")
    save_file(FRAME[2:].select("w", "s", "y", "region").write_csv(separator="\t"), "2.csv")
    assert count_by_region(f"{tmp_path}/*.csv") == EXPECTED
    save_file("region,y,w\n", "3.csv")
    with pytest.raises(cmsql.Error, match=r"3\.csv>, there is no column <s>"):
        count_by_region(f"{tmp_path}/*.csv")


def test_a_parquet_glob_neither_rounds_nor_invents_missing_values(tmp_path):
    pl.DataFrame({"y": [1], "s": [0]}).write_parquet(tmp_path / "1.parquet")
    pl.DataFrame({"s": [0.4], "y": [1]}).write_parquet(tmp_path / "2.parquet")
    assert count_cells(f"{tmp_path}/*.parquet", thresholds=[0.3]) == (2, 0, 0, 1, 0, 1, 0)
    pl.DataFrame({"y": [1]}).write_parquet(tmp_path / "3.parquet")
    with pytest.raises(cmsql.Error, match=r"3\.parquet>, there is no column <s>"):
        count_cells(f"{tmp_path}/*.parquet")
    FRAME.cast({"s": pl.Float32}).write_parquet(tmp_path / "3.parquet")
    with pytest.raises(cmsql.Error, match="float32 in some files"):
        count_cells(f"{tmp_path}/*.parquet")


def test_a_score_may_be_a_boolean(save_file):
    assert count_cells(save_file("y,s\n1,Yes\n1,false\n0,0\n0,NA\n")) == (3, 0, 1, 1, 0, 1, 1)


def test_named_classes_in_text(save_file):
    assert count_cells(save_file("y,s\nYes,1\nTRUE,1\nno,1\n0,0\n"), positive="y") == (
        4,
        0,
        0,
        2,
        1,
        0,
        1,
    )
    assert count_cells(save_file("y,s\n2,1\n2.0,1\n1,1\nNA,1\n"), positive=2) == (
        3,
        1,
        0,
        2,
        1,
        0,
        0,
    )
    assert count_cells(save_file("y,s\nNA,1\nEU,1\n"), positive="NA") == (2, 0, 0, 1, 1, 0, 0)


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ("fraud ok", {"positive": "xyz"}),
        ("fraud", {"positive": "Fraud"}),
        ("fraud ok open", {"positive": "frad", "negative": "ok"}),
        ("fraud ok open", {"positive": "fraud", "negative": "OK"}),
    ],
)
@pytest.mark.parametrize("operation", [cmsql.evaluate, cmsql.auc])
def test_a_mistyped_class_lists_the_labels_seen(save_file, operation, labels, classes):
    path = save_file("y,s\n" + "".join(f"{label},1\n" for label in labels.split()))
    listing = ", ".join(f"<{label}>" for label in labels.split())
    with pytest.raises(cmsql.Error, match=f"The labels seen are: {listing}$"):
        operation(path, "y", "s", **classes).collect()


@pytest.mark.parametrize(("label", "positive"), [("ok", "fraud"), ("unpaid", "paid"), ("C2", "C1")])
def test_data_may_have_no_positives(save_file, label, positive):
    assert count_cells(save_file(f"y,s\n{label},0\n"), positive=positive) == (1, 0, 0, 0, 0, 0, 1)


@pytest.mark.parametrize(
    "frame",
    [FRAME, FRAME.lazy(), pd.DataFrame(FRAME.to_dict(as_series=False)), pa.table(FRAME)],
    ids=["polars", "lazy", "pandas", "arrow"],
)
def test_frames_leave_nothing_in_a_callers_connection(frame):
    connection = duckdb.connect()
    assert count_by_region(frame, connection, where="w < 100") == EXPECTED
    with pytest.raises(cmsql.Error, match="no column <nope>"):
        cmsql.evaluate(frame, "nope", "s").collect(connection)
    assert connection.sql("SHOW ALL TABLES").fetchall() == []


@pytest.mark.parametrize("rows", ["", "1,0.9,\n"])
@pytest.mark.parametrize(
    "where", ["d >= DATE '2026-03-01'", "year(d) = 2026", "d * 2 > 1", "lower(d) = 'a'", "d"]
)
def test_a_column_with_no_values_suits_any_condition(save_file, rows, where):
    assert count_cells(save_file(f"y,s,d\n{rows}"), where=where) == (0, 0, 0, 0, 0, 0, 0)


def test_polars_keys_keep_their_type_and_order():
    sizes = pl.Series(["large", "small"], dtype=pl.Enum(["small", "large"]))
    result = evaluate_by_key(pl.DataFrame({"k": sizes, "y": None, "s": 1}))
    assert result["k"].dtype == sizes.dtype
    assert result.select("k", "missing_label").rows() == [("small", 1), ("large", 1)]


def test_names_that_differ_only_in_case_stay_apart(save_file, tmp_path):
    frame = pl.DataFrame({"y": [1], "S": [0.1], "s": [0.9]})
    frame.write_parquet(tmp_path / "a.parquet")
    for source in (frame, tmp_path / "a.parquet", save_file(frame.write_csv())):
        assert count_cells(source) == (1, 0, 0, 1, 0, 0, 0)


@pytest.mark.xfail(duckdb.__version__.startswith("1.4."), reason="DuckDB 1.4 imports it itself")
def test_pyarrow_is_not_needed():
    script = (
        "import sys; sys.modules['pyarrow'] = sys.modules['pandas'] = None\n"
        "import cmsql, polars as pl\n"
        "print(cmsql.evaluate(pl.LazyFrame({'y': [1], 's': [1]}), 'y', 's').collect()['tp'][0])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1\n"


def test_a_callers_transaction_is_not_committed():
    connection = duckdb.connect()
    connection.execute("BEGIN; CREATE TABLE claims AS SELECT 'a' AS region, 1 y, 1 s, 2 w")
    assert count_by_region("claims", connection) == [("a", 1, 0, 0, 2, 0, 0, 0)]
    connection.execute("ROLLBACK")
    with pytest.raises(cmsql.Error, match="claims does not exist"):
        count_by_region("claims", connection)


def test_a_database_is_only_read(save_file, tmp_path):
    database = tmp_path / "my claims.duckdb"
    with pytest.raises(cmsql.Error, match="no DuckDB database"):
        count_by_region("claims", database)
    assert not database.exists()
    with duckdb.connect(database) as connection:
        connection.execute(f"CREATE SCHEMA a; CREATE TABLE a.claims AS FROM '{save_file(CLEAN)}'")
        connection.execute("CREATE SEQUENCE ids")
    before = database.read_bytes()
    assert count_by_region("a.claims", str(database)) == EXPECTED
    assert count_by_region(cmsql.query("SELECT * FROM a.claims;"), database) == EXPECTED
    with pytest.raises(cmsql.Error, match="read-only"):
        count_by_region("a.claims", database, where="nextval('ids') > 0")
    assert database.read_bytes() == before


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("nope.csv", "no file <nope.csv>"),
        ("nope/*.parquet", "no file"),
        (7, "int"),
    ],
)
def test_a_missing_source_is_named(source, message):
    with pytest.raises(cmsql.Error, match=message):
        count_cells(source)
