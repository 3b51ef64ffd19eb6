"""The HTML report, as text and in a browser."""

import html
import json
import os
import re
import subprocess

import pytest
from test_monitor import DROP, FLOOR, make_rows, run_monitor, write_config, write_source

import cmsql
from cmsql.monitoring import Unchecked, report

MARKUP = "</td></svg>\"><img src=x onerror='document.title=1'><script>document.title=2</script>"

# Appended to a copy of the report, to record how the browser rendered it.
PROBE = """<script>addEventListener("load", () => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const shown = () => all("#all tbody tr").filter((row) => row.offsetHeight).length;
  const seen = {
    title: document.title,
    heading: all("h3")[0].textContent,
    images: all("img").length,
    requests: performance.getEntriesByType("resource").length,
    charts: all("svg").filter((svg) => svg.getBoundingClientRect().height > 100).length,
    overflows: document.documentElement.scrollWidth > innerWidth,
    rows: shown(),
  };
  Object.assign(all("#filter")[0], {value: "R99"}).dispatchEvent(new Event("input"));
  document.body.textContent = JSON.stringify({...seen, filtered: shown()});
});</script>"""


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """1,000 segments, the worst of them named in markup."""
    directory = tmp_path_factory.mktemp("report")
    steady = [make_rows(f"r{number}", lag, tp=9, fn=1) for number in range(999) for lag in (-1, 0)]
    write_source(
        directory,
        *steady,
        make_rows(MARKUP, -1, tp=90),
        make_rows(MARKUP, tp=11, fp=22, fn=133, tn=44),
    )
    return report.render_report(run_monitor(directory, FLOOR, DROP))


def test_the_verdict_comes_first_and_every_segment_follows(page):
    assert re.search("<body>\\s*<header[^>]*>\\s*<h1>2 breaches in the week of 2026-03-02", page)
    matrix = re.search('<table class="matrix".*?</table>', page, re.DOTALL)[0]
    assert re.findall("<td>(.*?)</td>", matrix) == ["11", "133", "22", "44"]
    assert page.partition("<tbody>")[2].count("<tr>") == 1_000
    assert len(page) < 2_000_000


def test_a_chart_has_the_value_interval_and_limit_of_each_period(page):
    chart = page.partition("<svg")[2].partition("</svg>")[0]
    assert "day: 2026-02-23; value: 100.0" in chart
    assert re.search(r"day: 2026-03-02; value: 7\.6\d*%", chart)
    assert re.search(r"day: 2026-03-02; low: 4\.3\d*%; high: 0\.131", chart)
    assert "limit: 80.0" in chart
    assert "day: 2026-03-02; limit: 95.0" in chart
    assert re.search(r"labelled: 100\.0*%; key: unflagged", chart)
    assert "needed: 80.0" in chart


def test_names_stay_text_and_nothing_is_fetched(page):
    assert "<img" not in page
    assert page.count("<script>") == 1
    assert not re.search(r'<[^>]* (src|href)="(?!#)|url\((?!#)|@import', page)


def test_an_unchecked_run_still_writes_its_report(tmp_path):
    write_source(tmp_path)
    with pytest.raises(Unchecked):
        cmsql.monitor(write_config(tmp_path), report=tmp_path / "report.html")
    assert "<h1>Could not check" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("name", ["rows.parquet", "monitor.toml", "store.duckdb"])
def test_a_report_never_overwrites_an_input(tmp_path, name):
    write_source(tmp_path, make_rows("a", tp=1))
    with pytest.raises(cmsql.Error, match=name):
        cmsql.monitor(write_config(tmp_path), report=tmp_path / name)
    assert run_monitor(tmp_path).rows["value"].to_list() == [1]


@pytest.mark.browser
def test_it_works_in_chromium(page, tmp_path):
    (tmp_path / "report.html").write_text(page + PROBE, encoding="utf-8")
    command = [
        *("chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
        *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
        f"--user-data-dir={tmp_path / 'profile'}",
        *("--window-size=1280,900", "--dump-dom", (tmp_path / "report.html").as_uri()),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    assert json.loads(html.unescape(re.search("<body>(.*)</body>", dom)[1])) == {
        "title": "2 breaches in the week of 2026-03-02: monitor.toml",
        "heading": f"region = {MARKUP}",
        "images": 0,
        "requests": 0,
        "charts": report.MAX_CHARTED_SEGMENTS,
        "overflows": False,
        "rows": 1_000,
        "filtered": 10,
    }
