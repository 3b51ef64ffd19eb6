"""The sample is what its script writes, and has what the docs rely on."""

import csv
import runpy
import shutil
from pathlib import Path

from cmsql import monitoring

SAMPLE = Path(__file__).parents[1] / "sample_data"


def test_the_script_reproduces_the_file(tmp_path):
    runpy.run_path(str(SAMPLE / "generate.py"))["write_claims"](tmp_path / "claims.csv")
    assert (tmp_path / "claims.csv").read_bytes() == (SAMPLE / "claims.csv").read_bytes()


def test_it_has_open_claims_missing_scores_and_a_region_with_nothing_flagged():
    rows = list(csv.DictReader((SAMPLE / "claims.csv").read_text().splitlines()))
    labels = {(row["status"], row["is_fraud"]) for row in rows}
    assert labels == {("fraud", "1"), ("ok", "0"), ("open", "")}
    assert any(not row["score"] for row in rows)
    assert max(float(row["score"] or 0) for row in rows if row["region"] == "islands") < 0.5


def test_the_monitor_finds_the_planted_decline_and_nothing_else(tmp_path):
    for name in ("claims.csv", "monitor.toml"):
        shutil.copy(SAMPLE / name, tmp_path)
    run = monitoring.run(tmp_path / "monitor.toml")
    breaches = run.rows.filter(status="breach").select("region", "line", "measure")
    assert breaches.rows() == [("north", "auto", "sensitivity")]
    assert (run.exit_status, run.notes) == (1, [])
    assert monitoring.run(tmp_path / "monitor.toml", "2026-11-30").exit_status == 0
