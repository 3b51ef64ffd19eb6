"""Every `python`, `sql` and `sh` block of a page runs, in order, in a copy of the samples.

A `text` block straight after a `python` or `sh` block is what that block prints.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

import cmsql

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?ms)^```(python|sql|sh)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text())], ids=lambda p: p.name
)
def test_examples_run(page, tmp_path, monkeypatch, capsys):
    for directory in "sample_data", "macros", "docs":
        shutil.copytree(
            ROOT / directory, tmp_path / directory, ignore=shutil.ignore_patterns("*.duckdb")
        )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names, connection = {}, duckdb.connect()
    cmsql.install(connection)
    for language, code, expected in BLOCK.findall(page.read_text()):
        if language == "sql":
            for statement in connection.extract_statements(code):
                connection.execute(statement).fetchall()
            continue
        if language == "python":
            exec(code, names)
            output = capsys.readouterr().out
        else:
            output = subprocess.check_output(["bash", "-ec", code], text=True)
        assert not expected or output == expected


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_have_a_target(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
