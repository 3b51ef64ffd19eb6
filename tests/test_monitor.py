"""Statuses, messages and the config, from a file of rows to the result."""

import json
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import duckdb
import polars as pl
import pytest
from scipy import stats

import cmsql
from cmsql import monitoring
from cmsql.monitoring import periods
from cmsql.readers.paths import expand_pattern

MONDAY, SUNDAY = date(2026, 3, 2), date(2026, 3, 8)
FLOOR = {"measure": "sensitivity", "at_least": 0.8}
DROP = {"measure": "sensitivity", "max_drop": 0.05, "baseline": 2}
ROW_TYPES = {
    "tp": (1, 0.9),
    "fp": (0, 0.5),
    "fn": (1, 0.1),
    "tn": (0, 0.1),
    "unlabelled_flagged": (None, 0.9),
    "unlabelled_unflagged": (None, 0.1),
    "unscored": (1, None),
}
SCHEMA = {"region": pl.String, "day": pl.Date, "y": pl.Int64, "p": pl.Float64}


def get_week(offset):
    return MONDAY + timedelta(weeks=offset)


def make_rows(region, offset=0, **counts):
    """Return rows in the week `offset` weeks from the one that is checked."""
    day = None if offset is None else get_week(offset) + timedelta(2)
    return [
        (region, day, *ROW_TYPES[row_type])
        for row_type, count in counts.items()
        for _ in range(count)
    ]


def make_frame(*groups):
    return pl.DataFrame([row for group in groups for row in group], SCHEMA, orient="row")


def write_source(directory, *groups):
    make_frame(*groups).write_parquet(directory / "rows.parquet")


def write_config(directory, *checks, **changes):
    keys = {
        "source": "rows.parquet",
        "label": "y",
        "score": "p",
        "by": ["region"],
        "time": "day",
        "period": "week",
        "as_of": str(SUNDAY),
        "store": "store.duckdb",
    }
    tables = [
        "".join(
            f"{key} = {json.dumps(value)}\n" for key, value in table.items() if value is not None
        )
        for table in (keys | changes, *(checks or [FLOOR]))
    ]
    (directory / "monitor.toml").write_text("[[checks]]\n".join(tables))
    return directory / "monitor.toml"


def run_monitor(directory, *checks, **changes):
    return monitoring.run(write_config(directory, *checks, **changes))


def get_statuses(result):
    return dict(result.rows.select("region", "status").rows())


def test_each_status_with_its_numbers_and_sentence(tmp_path):
    write_source(
        tmp_path,
        make_rows("a", tp=95, fn=5),
        make_rows("b", tp=3, fn=2),
        make_rows("c", tn=7),
        make_rows(None, tp=81, fn=182),
    )
    result = run_monitor(tmp_path)
    assert result.rows.columns == [
        *("region", "grouped_by", "period", "measure", "check"),
        *("value", "low", "high", "status", "message"),
    ]
    first = result.rows.row(0)
    assert first[:6] == (None, "region", MONDAY, "sensitivity", "at_least", 81 / 263)
    assert first[6:8] == pytest.approx((0.2553, 0.3662), abs=5e-5)
    assert result.rows["status"].to_list() == ["breach", "inconclusive", "undefined", "ok"]
    assert result.rows.row(2)[5:8] == (None, None, None)
    when, limit = "in the week of 2026-03-02, sensitivity", "the limit of at least 80%"
    flagged = "positive rows were flagged at 0.5 or above"
    assert result.rows["message"].to_list() == [
        f"region = (missing): {when} was 30.8% (81 of 263 {flagged}), which breaks {limit}.",
        f"region = b: {when} was 60.0% (3 of 5 {flagged}), which is past {limit}, "
        "but that may be chance.",
        f"region = c: {when} is undefined: among 7 rows, there were no positives, "
        f"so {limit} is unchecked.",
        f"region = a: {when} was 95.0% (95 of 100 {flagged}), which is within {limit}.",
    ]
    assert (result.exit_status, result.notes) == (1, [])


@pytest.mark.parametrize(
    ("measure", "value"),
    [
        ("specificity", 160 / 180),
        ("precision", 18 / 38),
        ("accuracy", 178 / 200),
        ("npv", 160 / 162),
        ("fnr", 2 / 20),
        ("prevalence", 20 / 200),
        ("flag_rate", 41 / 207),
        ("missing_label_rate", 7 / 212),
        ("missing_score_rate", 5 / 212),
    ],
)
def test_values_and_upper_limits(tmp_path, measure, value):
    counts = {"tp": 18, "fp": 20, "fn": 2, "tn": 160}
    write_source(
        tmp_path, make_rows("a", **counts, unlabelled_flagged=3, unlabelled_unflagged=4, unscored=5)
    )
    checks = [{"measure": measure, "at_most": limit} for limit in (1, 0)]
    actual = run_monitor(tmp_path, *checks).rows
    assert actual.select("value", "status").rows() == [(value, "breach"), (value, "ok")]


def test_the_correction_spans_all_checks_but_not_the_undefined(tmp_path):
    assert 0.025 < stats.binom.cdf(5, 10, 0.8) < 0.05
    write_source(tmp_path, make_rows("a", tp=5, fn=5), make_rows("b", tn=1))
    assert get_statuses(run_monitor(tmp_path)) == {"a": "breach", "b": "undefined"}
    both = run_monitor(tmp_path, FLOOR, {"measure": "precision", "at_least": 0.1})
    assert "breach" not in both.rows["status"]
    assert both.exit_status == 0


def test_a_drop_is_against_the_pooled_periods_just_before(tmp_path):
    write_source(
        tmp_path,
        make_rows("fell", -3, fn=900),
        make_rows("fell", -2, tp=290, fn=10),
        make_rows("fell", -1, tp=70, fn=30),
        make_rows("fell", tp=60, fn=40),
        make_rows("fell", 1, tp=900),
        make_rows("noisy", -1, tp=4),
        make_rows("noisy", tp=60, fn=40),
        make_rows("steady", -1, tp=900, fn=100),
        make_rows("steady", tp=900, fn=100),
        make_rows("new", tp=1),
        make_rows("unlabelled", -1, tp=90, unlabelled_unflagged=50),
        make_rows("unlabelled", tp=5, fn=50),
        make_rows("future", 1, tp=1),
    )
    result = run_monitor(tmp_path, DROP)
    assert get_statuses(result) == {
        "fell": "breach",
        "noisy": "inconclusive",
        "new": "undefined",
        "unlabelled": "undefined",
        "steady": "ok",
    }
    messages = dict(result.rows.select("region", "message").rows())
    assert messages["fell"].endswith(
        "against a baseline of 90.0% (360 of 400), which breaks the limit of at most "
        "5 points below the 2 weeks before."
    )
    assert "no baseline" in messages["new"]
    assert "too few labels on the baseline's unflagged rows" in messages["unlabelled"]


def test_labels_are_needed_only_on_the_sides_that_a_measure_uses(tmp_path):
    write_source(
        tmp_path,
        make_rows("a", tp=70, fp=10, unlabelled_flagged=20, tn=1, unlabelled_unflagged=400),
    )
    names = ["sensitivity", "specificity", "accuracy", "npv", "precision", "flag_rate"]
    result = run_monitor(tmp_path, *({"measure": name, "at_least": 0.1} for name in names))
    assert result.rows.select("measure", "status").rows() == [
        *((name, "undefined") for name in names[:4]),
        *((name, "ok") for name in names[4:]),
    ]
    assert result.rows["value"][0] is None
    assert "labels cover only 1 of 401 unflagged rows" in result.rows["message"][0]
    assert (result.exit_status, len(result.notes)) == (2, 4)
    assert run_monitor(tmp_path, min_labelled=0).rows["value"].to_list() == [1]


def test_a_breach_takes_precedence_over_a_check_that_is_undefined_everywhere(tmp_path):
    write_source(tmp_path, make_rows("a", fn=50))
    result = run_monitor(tmp_path, {"measure": "precision", "at_least": 0.5}, FLOOR)
    assert result.exit_status == 1
    assert "precision (at least 50%) is undefined in every segment" in result.notes[0]


def test_a_vanished_segment_is_undefined(tmp_path):
    write_source(tmp_path, make_rows("gone", -40, tp=9), make_rows("here", tp=99))
    result = run_monitor(tmp_path, {"measure": "missing_label_rate", "at_most": 0.1})
    assert get_statuses(result) == {"gone": "undefined", "here": "ok"}
    assert "had rows in earlier periods" in result.rows["message"][0]


@pytest.mark.parametrize("by", [[], ["region"]])
@pytest.mark.parametrize(
    "source_rows",
    [[], make_rows("a", -1, tp=9), make_rows("a", 1, tp=9), make_rows("a", None, tp=9)],
)
def test_a_period_with_no_rows_is_never_success(tmp_path, source_rows, by):
    write_source(tmp_path, source_rows)
    result = run_monitor(tmp_path, FLOOR, DROP, by=by)
    assert result.exit_status == 2
    assert "no rows in the week of 2026-03-02" in result.notes[-1]


def test_python_callers_get_notes_as_warnings_and_an_unchecked_run_as_an_error(tmp_path):
    write_source(tmp_path, make_rows("a", tp=99), make_rows("a", None, tp=2, unscored=1))
    with pytest.warns(monitoring.Note, match="3 rows with no day"):
        assert cmsql.monitor(write_config(tmp_path))["value"].to_list() == [1]
    with pytest.raises(monitoring.Unchecked, match="Nothing was checked") as raised:
        cmsql.monitor(write_config(tmp_path), as_of=get_week(2))
    assert raised.value.rows["status"].to_list() == ["undefined"]


def test_totals_are_checked_and_never_look_like_a_null_segment(tmp_path):
    claims = make_frame(make_rows("a", tp=1, fn=1), make_rows(None, tp=3, fn=1)).with_columns(
        segment=7
    )
    claims.write_parquet(tmp_path / "rows.parquet")
    actual = run_monitor(tmp_path, by=["region", "segment"], totals="margins").rows
    assert {row[:3]: (row[6], row[-1].partition(":")[0]) for row in actual.rows()} == {
        ("a", None, "region"): (1 / 2, "region = a"),
        (None, None, "region"): (3 / 4, "region = (missing)"),
        (None, 7, "segment"): (4 / 6, "segment = 7"),
        (None, None, ""): (4 / 6, "All rows"),
    }
    assert actual["segment"].dtype == pl.Int32


@pytest.mark.parametrize("name", ["*", "^g$", 'a"b', "rows"])
def test_a_by_column_may_have_any_name(tmp_path, name):
    make_frame(make_rows("a", tp=1)).rename({"region": name}).write_parquet(
        tmp_path / "rows.parquet"
    )
    actual = run_monitor(tmp_path, by=[name], totals="rollup").rows
    assert [row[:2] for row in actual.rows()] == [("a", name), (None, "")]


def test_the_arguments_of_evaluate_apply(tmp_path):
    (tmp_path / "rows.csv").write_text(
        "region,day,y,p,cut\n01,2026-03-02,fraud,0.3,0.3\n01,2026-03-08,fraud,0.6,0.7\n"
        "01,2026-03-08,open,0.9,0.5\n1,2026-03-03,fraud,0.1,0.1\nx,2026-03-03,ok,0.1,0.1\n"
    )
    keys = {"positive": "fraud", "negative": "ok", "where": "region <> 'x'", "min_labelled": 0}
    keys |= {"source": "rows.csv", "threshold_column": "cut"}
    with pytest.raises(cmsql.Error, match="no row has the negative value <ok>"):
        run_monitor(tmp_path, **keys)
    actual = run_monitor(tmp_path, missing=["open", "new"], **keys).rows
    assert actual.select("region", "value").rows() == [("01", 0.5), ("1", 1)]


def test_missing_and_a_list_of_one_label_keep_a_store(tmp_path):
    write_source(tmp_path, make_rows("a", tp=9, fn=1, tn=1))
    expected = run_monitor(tmp_path, positive=1, negative=0).rows
    assert run_monitor(tmp_path, positive=[1], negative=[0], missing=-1).rows.equals(expected)
    with pytest.raises(cmsql.Error, match="positive"):
        run_monitor(tmp_path, positive=[1, 2], negative=0)


def test_a_source_directory_is_relative_to_the_config(tmp_path):
    (tmp_path / "parts/region=a").mkdir(parents=True)
    rows = make_frame(make_rows("a", tp=9, fn=1)).drop("region")
    rows.write_parquet(tmp_path / "parts/region=a/0.parquet")
    assert run_monitor(tmp_path, source="parts").rows.select("region", "value").row(0) == ("a", 0.9)


@pytest.mark.parametrize(
    ("keys", "file"),
    [
        ({"source": "*.parquet"}, "rows.parquet"),
        ({"source": None, "query": "SELECT * FROM 'rows.parquet'"}, "rows.parquet"),
        ({"source": "claims", "connect": "claims.duckdb"}, "claims.duckdb"),
        ({"source": "claims", "connect": "${CMSQL_DATABASE}"}, "claims.duckdb"),
    ],
)
def test_paths_are_relative_to_the_config(tmp_path, monkeypatch, keys, file):
    directory = tmp_path / "job [1]"
    directory.mkdir()
    write_source(directory, make_rows("meant", tp=1))
    write_source(tmp_path, make_rows("decoy", tp=1))
    with duckdb.connect(directory / "claims.duckdb") as database:
        database.register("meant", make_frame(make_rows("meant", tp=1)).__arrow_c_stream__())
        database.execute("CREATE TABLE claims AS FROM meant")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CMSQL_DATABASE", "claims.duckdb")
    result = monitoring.run(write_config(directory, **keys).relative_to(tmp_path))
    assert result.rows["region"].to_list() == ["meant"]
    protected = [path for pattern in result.input_paths for path in expand_pattern(pattern)]
    assert protected == [directory / name for name in ("monitor.toml", file, "store.duckdb")]


@pytest.mark.parametrize(
    ("unit", "as_of", "expected"),
    [
        ("day", "2024-02-29", "2024-02-29"),
        ("week", "2027-01-03", "2026-12-28"),
        ("week", "2027-01-02", "2026-12-21"),
        ("month", "2024-02-28", "2024-01-01"),
        ("month", "2024-02-29", "2024-02-01"),
        ("quarter", "2026-12-31", "2026-10-01"),
        ("quarter", "2026-03-30", "2025-10-01"),
    ],
)
def test_the_last_period_that_ended(unit, as_of, expected):
    assert str(periods.get_last_ended(date.fromisoformat(as_of), unit)) == expected


def test_lag_and_as_of_pick_the_period(tmp_path):
    write_source(tmp_path, *(make_rows("a", -lag, tp=1, fn=lag) for lag in range(4)))
    path = write_config(tmp_path, lag=1)
    assert monitoring.run(path).rows.select("period", "value").row(0) == (get_week(-1), 1 / 2)
    for as_of in ("2026-03-07", date(2026, 3, 7), datetime(2026, 3, 7, 12)):
        assert monitoring.run(path, as_of).rows["period"][0] == get_week(-2)
    with pytest.raises(cmsql.Error, match="as_of must be a date such as"):
        monitoring.run(path, "3/7/2026")


def test_today_has_not_ended(tmp_path):
    write_source(tmp_path, make_rows("a", -999, tp=1))
    zone = "Pacific/Kiritimati"
    before = datetime.now(ZoneInfo(zone)).date()
    period = run_monitor(tmp_path, period="day", as_of=None, timezone=zone).rows["period"][0]
    assert period + timedelta(1) in (before, datetime.now(ZoneInfo(zone)).date())


@pytest.mark.parametrize(("zone", "status"), [(None, 0), ("Asia/Tokyo", 2)])
def test_zoned_times_fall_in_the_periods_of_the_timezone(tmp_path, zone, status):
    late_sunday = datetime(2026, 3, 8, 20, tzinfo=ZoneInfo("UTC"))
    make_frame(make_rows("a", tp=99)).with_columns(day=late_sunday).write_parquet(
        tmp_path / "rows.parquet"
    )
    assert run_monitor(tmp_path, timezone=zone).exit_status == status


@pytest.mark.parametrize(
    ("check", "keys", "message"),
    [
        (FLOOR, {"treshold": 0.5}, "no key <treshold>. The keys are: source, query"),
        (
            {"measure": "npv", "atleast": 0.5},
            {},
            "no key <atleast>. The keys are: measure, at_least",
        ),
        (FLOOR | {"lag": 1}, {}, "<lag> is inside a check. Move it above"),
        (FLOOR, {"at_least": 0.5}, "<at_least> is outside a check"),
        (FLOOR, {"weight": "amount"}, "weighted monitoring is out of scope"),
        (FLOOR, {"store": None}, "<store> is missing. Add it."),
        (FLOOR, {"period": "weekly"}, "period: Invalid enum value 'weekly'. Write \"day\""),
        (FLOOR, {"lag": -1}, "lag: Expected `int` >= 0"),
        (FLOOR, {"lag": 10**9}, "outside the range of dates"),
        (FLOOR | {"at_least": 85}, {}, "at_least: Expected `float` <= 1.0. Write a share"),
        (FLOOR | {"at_most": 0.9}, {}, "checks[0]: give each [[checks]] exactly one of"),
        (FLOOR | {"measure": "sensitivty"}, {}, "<sensitivty>. Checks take sensitivity"),
        (FLOOR | {"measure": "f1"}, {}, "must be a plain proportion"),
        (DROP | {"baseline": None}, {}, "max_drop and baseline go together"),
        (DROP, {"lag": 1, "restate": 3}, "Raise it to 4 or more"),
        (FLOOR, {"query": "SELECT 1"}, "exactly one of source"),
        (FLOOR, {"threshold": 0.5, "threshold_column": "p"}, "threshold or threshold_column"),
        (FLOOR, {"timezone": "Paris"}, "timezone must be a name such as"),
        (FLOOR, {"totals": "all"}, "totals must be rollup, cube or margins"),
        (FLOOR, {"by": ["Status"]}, "<Status> is named twice, or has the name of a result"),
        (FLOOR, {"time": "dya"}, "no column <dya>"),
        (FLOOR, {"source": "nothing.csv"}, "no file"),
    ],
)
def test_an_invalid_config_names_the_key_and_the_fix(tmp_path, check, keys, message):
    write_source(tmp_path, make_rows("a", tp=1))
    with pytest.raises(cmsql.Error) as raised:
        run_monitor(tmp_path, check, **keys)
    assert message in str(raised.value)
    assert not (tmp_path / "store.duckdb").exists()


def test_a_config_that_is_absent_or_not_toml(tmp_path):
    with pytest.raises(cmsql.Error, match="cannot read the config"):
        monitoring.run(tmp_path / "monitor.toml")
    (tmp_path / "monitor.toml").write_text("label: y")
    with pytest.raises(cmsql.Error, match=r"must be TOML.*line 1"):
        monitoring.run(tmp_path / "monitor.toml")
