"""Directories, containers, other tools' exports and frames as sources."""

import bz2
import gzip
import lzma
import uuid
import zipfile
from compression import zstd
from datetime import timedelta
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet
import pytest
import xlsxwriter
from helpers import assert_raises, get_cells, make_claims

import cmsql
from cmsql.readers import compression

CLAIMS = make_claims([1, 0, 1], [0.9, 0.6, 0.2], region=["east", "east", "west"])
EXPECTED = [("east", 1, 1, 0), ("west", 0, 0, 1)]
WRITERS = {
    "csv": pl.DataFrame.write_csv,
    "jsonl": pl.DataFrame.write_ndjson,
    "parquet": pl.DataFrame.write_parquet,
    "arrow": pl.DataFrame.write_ipc,
    "arrows": pl.DataFrame.write_ipc_stream,
    "xlsx": pl.DataFrame.write_excel,
}


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save_file(name, content=""):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, pl.DataFrame):
        WRITERS[path.suffix[1:]](content, path)
    else:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def evaluate_source(source, **arguments):
    return cmsql.evaluate(source, "y", "s", **arguments).collect()


def count_by_region(source, **arguments):
    return (
        evaluate_source(source, by="region", **arguments).select("region", "tp", "fp", "fn").rows()
    )


class TestDirectories:
    @pytest.mark.parametrize("source", ["region=all/p.parquet", "region=all", "*/p.parquet"])
    def test_a_path_never_overrides_a_column(self, source):
        save_file("region=all/p.parquet", CLAIMS)
        assert count_by_region(source) == EXPECTED

    @pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "arrow"])
    def test_only_directories_below_the_source_are_partitions(self, suffix):
        root = "region=all/year=1/t[1]"
        for (region,), rows in CLAIMS.group_by("region"):
            save_file(f"{root}/region={region}/month=9/part-0.{suffix}", rows.drop("region"))
        for source in root, f"region=all/year=1/*/**/*.{suffix}":
            assert count_by_region(source, where="month < 10") == EXPECTED
        with assert_raises("no column <year>"):
            evaluate_source(root, by="year")

    @pytest.mark.parametrize("suffix", ["csv", "parquet"])
    def test_partition_values_are_decoded(self, suffix):
        for value in "a%2Fb", "01", "__HIVE_DEFAULT_PARTITION__":
            save_file(f"t/k={value}/p.{suffix}", CLAIMS)
        assert evaluate_source("t", by="k")["k"].to_list() == ["01", "a/b", None]

    @pytest.mark.parametrize("source", ["t", "t/**", "t/**/*.parquet", "t/**/**/*.parquet"])
    def test_work_files_and_empty_parts_are_skipped(self, source):
        save_file("t/a/part-0.parquet", CLAIMS)
        for name in "_temporary/0/part-0.parquet", ".staging/part-0.parquet":
            save_file(f"t/{name}", CLAIMS)
        save_file("t/_SUCCESS", "{}")
        save_file("t/a/part-1.parquet")
        Path("t/latest").symlink_to("a")
        assert count_by_region(source) == EXPECTED

    @pytest.mark.parametrize("log", ["_delta_log/0.json", "metadata/v1.metadata.json", ".hoodie/a"])
    @pytest.mark.parametrize("source", ["t", "t/data/*.parquet"])
    def test_a_table_format_is_refused(self, source, log):
        save_file("t/data/part-0.parquet", CLAIMS)
        save_file(f"t/{log}", "{}")
        with assert_raises("Delta, Iceberg"):
            evaluate_source(source)

    def test_a_directory_needs_files_of_one_format(self):
        Path("t").mkdir()
        with assert_raises("has no data files"):
            evaluate_source("t")
        save_file("t/a.csv", CLAIMS)
        save_file("t/a.parquet", CLAIMS)
        with assert_raises("has CSV and Parquet files"):
            evaluate_source("t")

    def test_every_parquet_file_must_have_the_columns_in_where(self):
        save_file("t/1.parquet", CLAIMS)
        save_file("t/2.parquet", CLAIMS.select("y", "s", nested=pl.struct("region")))
        with assert_raises("2.parquet>, there is no column <region>"):
            evaluate_source("t/*.parquet", where="REGION = 'east'")
        assert evaluate_source("t/*.parquet", where="'region' <> ''")["n"].item() == 6

    @pytest.mark.parametrize("other", ["y;s;w\n1;1;2,5\n", 'y,s,w\n1,1,"2,5"\n'])
    def test_each_file_has_its_own_decimal_mark(self, other):
        save_file("t/2.csv", other)
        save_file("t/1.csv", 'y,s,w\n1,1,"1,234"\n1,1,0.25\n')
        assert evaluate_source("t/*.csv", weight="w")["tp"].item() == 1236.75
        save_file("t/1.csv", 'y,s,w\n1,1,"1,234"\n')
        with assert_raises("<1,234>, which could have a decimal mark"):
            evaluate_source("t/*.csv", weight="w")

    def test_each_layout_has_its_own_order_of_day_and_month(self):
        save_file("t/1.csv", "y,s,d\n1,1,01/31/2026\n")
        save_file("t/2.csv", "y;s;d\n1;1;01/02/2026\n")
        with assert_raises("day or the month"):
            evaluate_source("t/*.csv", where="month(d) = 1")


class TestContainers:
    @pytest.mark.parametrize("suffix", WRITERS)
    def test_a_format_is_known_by_its_name_or_its_first_bytes(self, suffix):
        name = save_file(f"a.{suffix}", CLAIMS)
        assert count_by_region(name) == count_by_region(Path(name).rename("part-0")) == EXPECTED

    @pytest.mark.parametrize(("suffix", "module"), {"zst": zstd, "bz2": bz2, "xz": lzma}.items())
    def test_compressed_text(self, suffix, module):
        compressed = module.compress(CLAIMS.write_csv().encode())
        assert count_by_region(save_file(f"a.csv.{suffix}", compressed)) == EXPECTED
        with assert_raises("cannot read"):
            count_by_region(save_file(f"a.csv.{suffix}", compressed[:-5]))

    @pytest.mark.parametrize("suffix", ["xlsx", "arrow"])
    def test_a_corrupt_container_is_named(self, suffix):
        content = Path(save_file(f"a.{suffix}", CLAIMS)).read_bytes()
        with assert_raises(f"cannot read <a.{suffix}>"):
            evaluate_source(save_file(f"a.{suffix}", content[:-40]))

    def test_a_decompression_bomb_is_refused(self):
        save_file("a.csv.zst", zstd.compress(b"1,1\n" * 25_000_000) * 1000)  # 100 GB
        with assert_raises("more than both 1 GB and 200 times"):
            evaluate_source("a.csv.zst")

    def test_a_file_may_exceed_one_of_the_two_limits(self, monkeypatch):
        repetitive = save_file("a.csv.gz", gzip.compress(b"y,s\n" + b"1,1\n" * 100_000))
        assert evaluate_source(repetitive)["n"].item() == 100_000
        monkeypatch.setattr(compression, "MAX_EXPANDED_BYTES", 10)
        assert count_by_region(save_file("b.csv.gz", gzip.compress(CLAIMS.write_csv().encode())))
        with zipfile.ZipFile(save_file("a.xlsx", CLAIMS), "a", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("padding", bytes(10**7))
        for name in repetitive, "a.xlsx":
            with assert_raises("200 times its size"):
                evaluate_source(name)

    def test_a_workbook_may_have_a_title_and_other_sheets(self):
        def write_workbook(*data_sheets):
            with xlsxwriter.Workbook("a.xlsx") as workbook:
                workbook.add_worksheet("Notes").write(0, 0, "Synthetic claims")
                for name in data_sheets:
                    sheet = workbook.add_worksheet(name)
                    sheet.write(0, 0, "Audit")
                    for index, row in enumerate([("y", "s"), (True, 0.4999999999999), (0, 0.5)]):
                        sheet.write_row(2 + index, 1, row)

        write_workbook("January")
        assert get_cells(evaluate_source("a.xlsx")) == [(0, 1, 1, 0)]
        write_workbook("January", "February")
        with assert_raises("several sheets: January, February"):
            evaluate_source("a.xlsx")

    def test_merged_cells_and_errors_in_a_workbook(self):
        with xlsxwriter.Workbook("a.xlsx") as workbook:
            sheet = workbook.add_worksheet()
            for index, row in enumerate([CLAIMS.columns, *CLAIMS.rows(), ("none", 1)]):
                sheet.write_row(index, 0, row)
            sheet.merge_range("A2:A3", "east")
            sheet.write_formula("C5", "=1/0", value="#DIV/0!")
        assert count_by_region("a.xlsx", where="region <> 'none'") == EXPECTED
        with assert_raises("<#DIV/0!>", "line 5 of <a.xlsx>"):
            count_by_region("a.xlsx")


class TestExports:
    @pytest.mark.parametrize("delimiter", [" ", "\t", ","])
    def test_r_writes_row_names_with_no_header(self, delimiter):
        text = '"region" "y" "s"\n"1" "east" 1 0.9\n"2" "east" 0 0.6\n"3" "west" TRUE 0.2\n'
        assert count_by_region(save_file("a.txt", text.replace(" ", delimiter))) == EXPECTED

    @pytest.mark.parametrize("first_name", ['"",', ""])
    def test_r_writes_na_without_quotes(self, first_name):
        save_file("a.csv", first_name + '"region","y","s"\n"1","NA",1,0.9\n"2",NA,0,0.6\n')
        assert count_by_region("a.csv") == [("NA", 1, 0, 0), (None, 0, 1, 0)]

    def test_decimal_commas_are_not_taken_for_row_names(self):
        with assert_raises("line 2", "has 4 fields"):
            evaluate_source(save_file("a.csv", "id,y,s\n1,1,0,9\n2,0,0,1\n"))

    def test_a_title_is_not_taken_for_a_header_with_spaces(self):
        assert (
            count_by_region(save_file("a.csv", "y and s by region\n" + CLAIMS.write_csv()))
            == EXPECTED
        )

    @pytest.mark.parametrize("marker", [r"\N", "(null)", "<NA>", "None", ".", "?", "#NULL!"])
    def test_markers_of_a_missing_value(self, marker):
        result = evaluate_source(save_file("a.csv", f"y,s\n1,0.9\n{marker},0.9\n1,{marker}\n"))
        assert result.select("n", "missing_label", "missing_score").row(0) == (1, 1, 1)

    def test_only_mysqls_marker_is_a_missing_segment(self):
        save_file("a.tsv", "region\ty\ts\n\\N\t1\t1\n?\t1\t1\n")
        assert count_by_region("a.tsv") == [("?", 1, 0, 0), (None, 1, 0, 0)]

    def test_none_may_be_a_class(self):
        save_file("a.csv", "y,s\nHigh,1\nNone,0\n")
        assert get_cells(evaluate_source("a.csv", positive="High")) == [(1, 0, 0, 1)]

    @pytest.mark.parametrize("last_row", ["Total,3,2.5", "Total,1,0.9", "Grand Total,,1.7"])
    def test_a_row_of_totals_is_an_error_with_its_line(self, last_row):
        save_file("a.csv", f"Audit\n{CLAIMS.write_csv()}{last_row}\n")
        with assert_raises("line 6 of <a.csv>"):
            evaluate_source("a.csv")
        assert count_by_region("a.csv", where="region NOT LIKE '%Total'") == EXPECTED

    def test_a_segment_may_be_named_total(self):
        save_file("a.csv", "k,y,s\n" + "Shell,1,1\n" * 2000 + "Total,1,1\n" * 2)
        assert evaluate_source("a.csv")["n"].item() == 2002

    def test_dates_are_never_ordered_as_text(self):
        save_file("a.csv", "y,s,d\n1,1,31/01/2026\n1,1,02/02/2026\n")
        with pytest.raises(cmsql.Error, match="01/02/2026"):
            evaluate_source("a.csv", where="d >= '01/02/2026'")

    @pytest.mark.parametrize("row", ["a,3,0.5", "a,1,high"])
    def test_an_invalid_value_is_located(self, row):
        with assert_raises("line 3 of <a.csv>"):
            evaluate_source(save_file("a.csv", f"k,y,s\nhigh,1,3\n{row}\nb,1,1\n"))

    def test_predicted_classes_are_not_taken_for_a_score(self):
        save_file("a.csv", "y,s\nno,no\nno,no\nyes,yes\n")
        with assert_raises("may hold predicted classes"):
            evaluate_source("a.csv", positive="no")
        assert get_cells(evaluate_source("a.csv", positive="yes")) == [(1, 0, 0, 2)]

    def test_numbers_and_a_word_for_missing(self):
        save_file("a.csv", "y,s\nYes,1\n0.0,1\nopen,1\n")
        result = evaluate_source("a.csv", missing="open")
        assert result.select("tp", "fp", "missing_label").row(0) == (1, 1, 1)

    @pytest.mark.parametrize("ending", [",", ",\n", ""])
    def test_a_truncated_json_array_is_an_error(self, ending):
        with assert_raises("is truncated"):
            evaluate_source(save_file("a.json", '[{"y": 1, "s": 1}' + ending))


class TestFrames:
    def test_an_object_column_is_typed_from_all_its_values(self):
        scores = pd.Series([0] * 5000, dtype=object)
        scores[[1001, 2002, 3003]] = 0.4
        frame = pd.DataFrame({"y": (scores > 0).astype(int), "s": scores})
        assert evaluate_source(frame, thresholds=[0.3])["tp"].item() == 3

    def test_pandas_types_are_read_as_they_print(self):
        frame = pd.DataFrame({"y": pd.Categorical([1, 0, None]), "s": [0.9, 0.1, 0.5], 7: [1j] * 3})
        frame["age"] = pd.cut([120, 30, 0], [5, 40, 100, 200])
        frame["month"] = pd.period_range("2026-01", periods=3, freq="M")
        frame["code"] = [1, "a", None]
        assert get_cells(evaluate_source(frame)) == [(1, 0, 0, 1)]
        for key, expected in {
            "age": ["(5, 40]", "(100, 200]", None],
            "month": ["2026-01", "2026-02", "2026-03"],
            "code": ["1", "a", None],
        }.items():
            assert evaluate_source(frame, by=key)[key].to_list() == expected

    def test_an_unused_column_is_not_converted(self):
        frame = CLAIMS.with_columns(other=pl.Series([object()] * 3, dtype=pl.Object))
        table = CLAIMS.to_arrow().append_column("other", pa.array([1, 2, 3], pa.decimal256(60)))
        assert count_by_region(frame) == count_by_region(table) == EXPECTED

    def test_where_may_match_columns_by_a_pattern(self):
        frame = CLAIMS.with_columns(score_2=pl.Series([1, 0, 1]))
        assert evaluate_source(frame, where="COLUMNS('^s.*') > 0")["n"].item() == 2

    def test_a_dataset_is_read(self):
        assert count_by_region(pyarrow.dataset.dataset(save_file("a.parquet", CLAIMS))) == EXPECTED

    def test_a_reader_is_not_read_twice(self):
        reader = CLAIMS.to_arrow().to_reader()
        assert count_by_region(reader) == EXPECTED
        with assert_raises("can be read once"):
            count_by_region(reader)


@pytest.mark.parametrize("arguments", [{"score": "s"}, {"score": "y", "where": "s > 0"}], ids=str)
@pytest.mark.parametrize("source", ["pandas", "arrow", "a.parquet", "a.csv", "a.jsonl", "join"])
def test_a_name_that_two_columns_have_is_an_error(source, arguments):
    table = pa.table([[1], [0.9], [0.1]], names=["y", "s", "s"])
    pyarrow.parquet.write_table(table, "a.parquet")
    save_file("a.csv", "y,s,s\n1,0.9,0.1\n")
    save_file("a.jsonl", '{"y": 1, "s": 0.9, "s": 0.1}')
    sources = {
        "pandas": pd.DataFrame([[1, 0.9, 0.1]], columns=table.column_names),
        "arrow": table,
        "join": cmsql.query("SELECT * FROM (SELECT 1 AS y, 0.9 AS s), (SELECT 0.1 AS s)"),
    }
    with assert_raises("2 columns are named <s>"):
        cmsql.evaluate(sources.get(source, source), "y", **arguments).collect()
    assert cmsql.evaluate(sources.get(source, source), "y", "y").collect()["tp"].item() == 1


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (f"'{uuid.UUID(int=1)}'::UUID", [str(uuid.UUID(int=1))]),
        ("INTERVAL 10 DAY), (INTERVAL 9 DAY", ["9 days", "10 days"]),
        ("'10:00:00+02'::TIMETZ", ["10:00:00+02"]),
        (f"{10**30 + 1}::HUGEINT", [10**30 + 1]),
    ],
)
def test_a_segment_keeps_its_value(values, expected):
    source = cmsql.query(f"SELECT k, 1 AS y, 1 AS s FROM (VALUES ({values})) AS t(k)")
    assert evaluate_source(source, by="k")["k"].to_list() == expected


def test_a_duration_in_a_frame_is_a_segment():
    durations = [timedelta(hours=1), timedelta(days=45), None]
    result = evaluate_source(CLAIMS.with_columns(k=pl.Series(durations)), by="k")
    assert result["k"].to_list() == durations


@pytest.mark.parametrize("interface", ["macro", "printed SQL"])
class TestFilesInSql:
    @pytest.fixture
    def count_cells(self, interface, macros):
        def run_sql(source, key):
            sql = f"FROM cm_evaluate('{source}', y, s, by := ['{key}'], thresholds := 0.3)"
            if interface != "macro":
                sql = cmsql.evaluate(source, "y", "s", by=key, thresholds=0.3).sql()
            return macros.connection.execute(f"SELECT {key}, tp FROM ({sql})").fetchall()

        return run_sql

    @pytest.mark.parametrize("suffix", ["csv", "jsonl"])
    def test_a_late_fraction_is_not_rounded(self, count_cells, suffix):
        row = {"csv": "{},{}\n", "jsonl": '{{"y": {}, "s": {}}}\n'}[suffix]
        header = "y,s\n" if suffix == "csv" else ""
        save_file(f"z.{suffix}", header + row.format(0, 0) * 30_000 + row.format(1, 0.4) * 10)
        assert count_cells(f"z.{suffix}", "y") == [(0, 0), (1, 10)]

    @pytest.mark.parametrize("source", ["region=all/p.parquet", "region=all/*.parquet"])
    def test_a_path_does_not_override_a_column(self, count_cells, source):
        save_file("region=all/p.parquet", CLAIMS)
        assert count_cells(source, "region") == [("east", 1), ("west", 0)]

    def test_a_glob_reads_only_a_tables_data(self, count_cells, macros):
        for directory in "k=1", "_temporary/k=1":
            save_file(f"_t/{directory}/p.parquet", CLAIMS)
        assert count_cells("_t/**/*.parquet", "k") == [(1, 1)]
        save_file("_t/_delta_log/0.json")
        with macros.assert_raises("Delta"):
            count_cells("_t/**/*.parquet", "k")

    def test_a_glob_does_not_round(self, count_cells, macros):
        save_file("t/1.parquet", make_claims([0], [0]))
        save_file("t/2.parquet", make_claims([1], [0.4]))
        with macros.assert_raises("<s> has different numeric types"):
            count_cells("t/*.parquet", "y")


@pytest.mark.parametrize("source", ["claims", "a.csv", "missing_table"])
def test_an_error_leaves_a_duckdb_transaction_usable(source):
    save_file("a.csv", "y,s\n1,high\n")
    connection = duckdb.connect()
    connection.execute("BEGIN; CREATE TABLE claims AS SELECT 2 AS y, 1 AS s")
    with pytest.raises(cmsql.Error, match=r"<2>|<high>|missing_table"):
        cmsql.evaluate(source, "y", "s").collect(connection)
    assert cmsql.evaluate("claims", "y", "s", positive=2).collect(connection)["tp"].item() == 1
    with pytest.raises(duckdb.InvalidInputException):  # the caller's own errors are as before
        connection.execute("SELECT error('x')").fetchall()
