"""The commands, their options and what they print."""

import csv
import inspect
import io
import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import polars as pl
import pytest
from click.testing import CliRunner

import cmsql
from cmsql.cli import main
from cmsql.measures import MEASURES
from cmsql.operations.evaluate import EvaluateOptions
from cmsql.sql.duckdb_macros import generate_duckdb_macros

ROOT = Path(__file__).parent.parent
CLAIMS = "k,y,s\na,1,0.9\na,0,0.6\na,0,0.1\na,,0.7\nb,0,0.2\nb,,0.3\n,1,\n"
BASE = "claims.csv --label y --score s"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CMSQL_CONNECT", raising=False)
    Path("claims.csv").write_text(CLAIMS)


def run_command(line, status=0):
    result = CliRunner().invoke(main, shlex.split(line))
    assert result.exit_code == status, result.output
    return result


def fetch_rows(line):
    return json.loads(run_command(f"{line} --format json").stdout)


def test_the_table_shows_undefined_measures_and_totals():
    lines = run_command(
        f"evaluate {BASE} --by k --totals rollup --measures precision"
    ).stdout.splitlines()
    assert [line.split() for line in lines if not line.startswith("-")] == [
        ["k", "threshold", "n", "tp", "fp", "fn", "tn", "precision"],
        ["a", "0.5", "3", "1", "1", "0", "1", "0.5000"],
        ["b", "0.5", "1", "0", "0", "0", "1", "undefined"],
        ["(missing)", "0.5", "0", "0", "0", "0", "0", "undefined"],
        ["(all)", "0.5", "4", "1", "1", "0", "2", "0.5000"],
    ]


@pytest.mark.parametrize(
    "command",
    [
        "evaluate",
        "evaluate --by k --thresholds 0:1:0.1",
        "evaluate --by k --totals cube --thresholds all",
        "choose --by k --maximize accuracy --totals rollup",
        "auc --by k",
    ],
)
def test_each_missing_row_is_counted_once(command):
    assert (
        "Of 7 rows, 2 lacked a label and 1 lacked a score"
        in run_command(f"{command} {BASE}").stderr
    )


def test_label_coverage_does_not_add_a_column():
    result = run_command(f"evaluate {BASE} --noun claims --format csv")
    assert "2 of 3 (66.7%) flagged and 2 of 3 (66.7%) not flagged" in result.stderr
    assert result.stdout.splitlines()[0].split(",") == EvaluateOptions().schema.columns


@pytest.mark.parametrize("keys", [1, 5])
def test_a_wide_table_fits_and_keeps_every_number(keys):
    names = [f"key_{index}" for index in range(keys)]
    frame = pl.read_csv("claims.csv").with_columns(**dict.fromkeys(names, pl.lit("界x" * 40)))
    frame.write_csv("claims.csv")
    by = " ".join(f"--by {name}" for name in names)
    line = f"evaluate {BASE} {by} --measures {','.join(MEASURES)} --confidence 0.95"
    table = run_command(f"{line} --thresholds 0.30000000000000004").stdout
    assert max(len(text) + text.count("界") for text in table.splitlines()) <= 100
    [row] = fetch_rows(f"{line} --thresholds 0.30000000000000004")
    words = table.split()
    assert repr(row.pop("threshold")) in words
    for name, value in row.items():
        if isinstance(value, float):
            assert name in words
            assert f"{value:.4f}" in words


def test_a_long_table_shows_both_ends():
    result = run_command(f"evaluate {BASE} --thresholds 1:600:1")
    first_column = [line.split()[0] for line in result.stdout.splitlines()[2:]]
    assert first_column == [*map(str, range(1, 251)), "...", *map(str, range(351, 601))]
    assert "500 of 600 rows" in result.stderr


@pytest.mark.parametrize(
    ("argument", "thresholds"),
    [
        ("0.5,0.3", [0.3, 0.5]),
        ("0.25:0.35:0.05", [0.25, 0.3, 0.35]),
        ("-1 --thresholds 2", [-1, 2]),
        ("all", [0.1, 0.2, 0.6, 0.9, "Infinity"]),
    ],
)
def test_thresholds(argument, thresholds):
    assert [
        row["threshold"] for row in fetch_rows(f"evaluate {BASE} --thresholds {argument}")
    ] == thresholds


def test_every_format_holds_pythons_result():
    expected = cmsql.evaluate("claims.csv", "y", "s", by="k").collect()
    line = f"evaluate {BASE} --by k"
    assert fetch_rows(line) == expected.to_dicts()
    assert pl.read_csv(run_command(f"{line} --format csv").stdout_bytes).equals(expected)
    for suffix, read in {
        "csv": pl.read_csv,
        "json": pl.read_json,
        "parquet": pl.read_parquet,
    }.items():
        assert run_command(f"{line} --output out.{suffix}").stdout == ""
        assert read(f"out.{suffix}").equals(expected)


def test_an_empty_result():
    line = f"evaluate {BASE} --by k --where false"
    assert fetch_rows(line) == []
    assert len(list(csv.reader(io.StringIO(run_command(f"{line} --format csv").stdout)))) == 1
    assert run_command(line).stdout.split()[:2] == ["k", "threshold"]


def test_choose_and_auc():
    line = f"choose {BASE} --by k --maximize precision --subject-to 'recall >= 1'"
    assert [row["threshold"] for row in fetch_rows(line)] == [0.9, None, None]
    assert run_command(line).stdout.splitlines()[3].split()[:3] == ["b", "none", "-"]
    assert [row["roc_auc"] for row in fetch_rows(f"auc {BASE} --by k")] == [1, None, None]


def test_explanations_stay_out_of_csv():
    sentence = "Of the 2 claims flagged at 0.5 or above"
    assert sentence in run_command(f"evaluate {BASE} --explain --noun claims").stdout
    result = run_command(f"evaluate {BASE} --explain --noun claims --format csv")
    assert sentence in result.stderr
    assert len(result.stdout.splitlines()) == 2


def test_a_plot_is_saved():
    run_command(f"evaluate {BASE} --thresholds all --plot roc.svg --plot-kind roc")
    assert "ROC curve" in Path("roc.svg").read_text()


def test_a_database_by_option_or_environment(monkeypatch):
    with duckdb.connect("w.duckdb") as connection:
        connection.execute("CREATE TABLE claims AS FROM 'claims.csv'")
    expected = fetch_rows(f"evaluate {BASE}")
    assert fetch_rows("evaluate claims --connect w.duckdb --label y --score s") == expected
    monkeypatch.setenv("CMSQL_CONNECT", "w.duckdb")
    assert fetch_rows("evaluate --query 'FROM claims' --label y --score s") == expected
    monkeypatch.setenv("CMSQL_CONNECT", "absent.duckdb")
    assert fetch_rows(f"evaluate {BASE}") == expected


def test_sql_and_macros_are_printed():
    output = run_command("evaluate a.claims --label y --score s --sql bigquery").stdout
    assert output == cmsql.evaluate("a.claims", "y", "s").sql("bigquery") + "\n"
    assert run_command("macros").stdout == generate_duckdb_macros()


def test_monitor_reports_a_breach_and_keeps_its_inputs():
    for name in ("claims.csv", "monitor.toml"):
        shutil.copy(ROOT / "sample_data" / name, name)
    result = run_command(
        "monitor monitor.toml --as-of 2026-12-31 --format json --report r.html", status=1
    )
    assert json.loads(result.stdout)[0]["status"] == "breach"
    assert "<html" in Path("r.html").read_text()
    table = run_command("monitor monitor.toml --as-of 2026-12-31", status=1).stdout.splitlines()
    assert table[2].startswith("breach")
    assert max(map(len, table)) <= 100
    assert "is an input" in run_command("monitor monitor.toml --report claims.csv", status=2).stderr
    assert Path("claims.csv").read_bytes() == (ROOT / "sample_data/claims.csv").read_bytes()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("evaluate nope.csv --label y --score s", "no file <nope.csv>"),
        ("evaluate --label y --score s", "SOURCE"),
        ("evaluate claims.csv --label k --score s", "<a>"),
        ("evaluate claims --connect no.duckdb --label y --score s", "no DuckDB database"),
        (f"evaluate {BASE} --by region", "no column <region>"),
        (f"evaluate {BASE} --thresholds 50%", "<50%>"),
        (f"evaluate {BASE} --thresholds nan", "finite"),
        (f"evaluate {BASE} --thresholds 0:1:1e-9", "at most"),
        (f"evaluate {BASE} --measures precison", "precision"),
        (f"evaluate {BASE} --where 'k ='", "where must be"),
        (f"evaluate {BASE} --where 'nope(k)'", "nope"),
        (f"evaluate {BASE} --encoding nope", "no encoding"),
        (f"evaluate {BASE} --output out.xlsx", r"\.parquet"),
        (f"evaluate {BASE} --output out.csv --format json", "as json"),
        (f"evaluate {BASE} --output no/out.csv", "no directory"),
        (f"evaluate {BASE} --sql oracle", "bigquery"),
        (f"evaluate {BASE} --explain --thresholds 1:600:1", "at most 500"),
        ("monitor nope.toml", "nope.toml"),
    ],
)
def test_a_failure_is_one_line_and_status_2(line, message):
    result = run_command(line, status=2)
    assert result.stdout == ""
    assert re.fullmatch(f"Error: (?!unexpected).*{message}.*\n", result.stderr)


def test_each_python_argument_is_an_option():
    for name in ("evaluate", "auc"):
        parameters = set(inspect.signature(getattr(cmsql, name)).parameters)
        assert parameters <= {option.name for option in main.commands[name].params}


def test_the_manual_matches_the_help():
    manual = (ROOT / "docs/shell.md").read_text()
    documented = dict(
        re.findall(r"^\| `(--[\w-]+)[^`]*` \| [^|]* \| (.*) \|$", manual, re.MULTILINE)
    )
    help_texts = {}
    for name, command in main.commands.items():
        page = "".join(run_command(f"{name} --help").stdout.split())
        for option in command.params:
            if option.opts[0].startswith("--"):
                assert "".join(option.help.split()) in page
                help_texts[option.opts[0]] = option.help
    assert {name: text.replace("`", "") for name, text in documented.items()} == help_texts


def test_a_plain_run_imports_no_slow_library_that_it_does_not_need():
    code = (
        "import atexit, sys; from cmsql.cli import main; "
        "atexit.register(lambda: print({'sqlglot', 'scipy', 'altair'} & set(sys.modules))); "
        f"main({['evaluate', *BASE.split()]})"
    )
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert output.splitlines()[-1] == "set()"


def test_repeated_conditions_are_all_applied():
    [row] = fetch_rows(
        f"""evaluate {BASE} --where "k = 'a' OR k = 'b' -- both" --where 's < 0.5'"""
    )
    assert (row["n"], row["missing_label"]) == (2, 1)
    [row] = fetch_rows(f"choose {BASE} --maximize fp --subject-to 'fp < 2' --subject-to 'tp > 0'")
    assert row["fp"] == 1
    arguments = f"choose {BASE} --maximize tp --subject-to 'tp > 0' --subject-to 0.85"
    assert "must be a condition" in run_command(arguments, 2).stderr


@pytest.mark.parametrize("option", ["--score s", "--weight s", "--totals cube", "--noun claims"])
def test_any_other_repeated_option_is_an_error(option):
    assert f"{option.split()[0]} is given" in run_command(f"auc {BASE} {option} {option}", 2).stderr


def test_a_comma_in_by_gets_a_hint():
    assert "repeat the option: --by k --by y" in run_command(f"evaluate {BASE} --by k,y", 2).stderr


@pytest.mark.parametrize(
    ("options", "note"),
    [
        ("--where 's > 0.5'", "flags every row: the scores range from 0.6 to 0.9."),
        ("--where 's < 0.5' --by k", "flags no row: the scores range from 0.1 to 0.3."),
        ("--where 's > 0.5' --thresholds 0.5", None),
        ("--where 's > 1'", None),
        ("--by k", None),
    ],
)
def test_an_unsuitable_default_threshold_gets_a_note(options, note):
    notes = run_command(f"evaluate {BASE} {options}").stderr
    assert note in notes if note else "default threshold" not in notes


@pytest.mark.parametrize("write", [pl.DataFrame.write_csv, pl.DataFrame.write_parquet])
def test_the_source_may_be_standard_input(write):
    write(pl.read_csv("claims.csv"), content := io.BytesIO())
    arguments = ["evaluate", "-", "--label=y", "--format=json", "--where=s > 0.5"]
    result = CliRunner().invoke(main, [*arguments, "--score=s"], content.getvalue())
    assert json.loads(result.stdout) == fetch_rows(f"evaluate {BASE} --where 's > 0.5'")
    result = CliRunner().invoke(main, [*arguments, "--score=z"], content.getvalue())
    assert "in <standard input>, there is no column <z>" in result.stderr


def test_an_output_cannot_join_a_source_directory():
    Path("parts/a").mkdir(parents=True)
    shutil.copy("claims.csv", "parts/a")
    result = run_command("evaluate parts --label y --score s --output parts/a/result.csv", 2)
    assert "is an input of this run" in result.stderr


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("'00000000-0000-0000-0000-000000000001'::UUID", "00000000-0000-0000-0000-000000000001"),
        ("INTERVAL 1 MONTH", "1 month"),
        (f"{10**30 + 1}::HUGEINT", str(10**30 + 1)),
    ],
)
@pytest.mark.parametrize("output_format", ["csv", "json"])
def test_a_segment_is_printed_as_the_engine_prints_it(value, expected, output_format):
    options = f"--label y --score s --by k --format {output_format}"
    assert expected in run_command(f'auc --query "SELECT {value} k, 1 y, 1 s" {options}').stdout


def test_a_panic_is_not_taken_for_a_breach(monkeypatch):
    def raise_panic(*_arguments):
        raise pl.exceptions.PanicException("index out of bounds")

    monkeypatch.setattr("cmsql.cli.commands.run_query", raise_panic)
    assert "unexpected PanicException" in run_command(f"evaluate {BASE}", 2).stderr


@pytest.mark.parametrize(
    "secret",
    ["postgresql://me:hunter2@127.0.0.1/db", "host=127.0.0.1 password=hunter2"],
)
def test_a_secret_in_any_option_is_not_echoed(secret):
    options = [option.opts[0] for option in main.commands["evaluate"].params[1:]]
    for option in *options, "--nonsense", "":
        arguments = ["evaluate", "claims.csv", "--score=s", *filter(None, [option]), secret]
        result = CliRunner().invoke(main, arguments + ["--label=y"] * (option != "--label"))
        assert result.exit_code == 2, option
        assert "hunter2" not in result.output, option
