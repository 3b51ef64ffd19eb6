"""The types and limits of arguments."""

import subprocess
import sys
from datetime import date

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import assert_raises, get_cells, make_claims
from interfaces import Cli

import cmsql
from cmsql import plots

CLAIMS = make_claims([1, 1, 0, 0], [0.9, 0.2, 0.6, 0.1], g=list("aabb"))
URL = "postgresql://me:hunter2@127.0.0.1/db"


def test_thresholds_may_be_one_number(engine):
    assert engine.evaluate(CLAIMS, thresholds=0.15).select("threshold", "tp").rows() == [(0.15, 2)]


@pytest.mark.parametrize(
    ("arguments", "fragment"),
    [
        ({"thresholds": {1: 0.2, 2: 0.3}}, "thresholds must be"),
        ({"positive": {1: 1}}, "positive must be a label or a list"),
        ({"positive": [1, None]}, "positive must be a label or a list"),
        ({"positive": 1, "negative": [[0]]}, "negative must be a label or a list"),
        ({"positive": []}, "positive is an empty list"),
    ],
    ids=str,
)
def test_an_argument_of_another_type_is_rejected(engine, arguments, fragment):
    if isinstance(engine, Cli):
        pytest.skip("its arguments are all text")
    with engine.assert_raises(fragment):
        engine.evaluate(CLAIMS, **arguments)


def test_measures_have_aliases(engine):
    result = engine.evaluate(CLAIMS, thresholds=[0.15], measures=["tpr", "tnr", "ppv"])
    assert result.select("tpr", "tnr", "ppv").row(0) == (1, 0.5, 2 / 3)


def test_a_text_score_is_rejected(engine):
    with engine.assert_raises("the score has the", "Cast it first"):
        engine.evaluate(make_claims([1, 0], ["0.9", "0.1"]))


def test_a_result_that_is_too_large_is_refused(engine, request):
    if "bigquery" in request.node.name:
        pytest.skip("its evaluator takes minutes for 10,000 thresholds")
    claims = pl.select(g=pl.int_range(5001), y=1, s=0.5)
    with engine.assert_raises("at most 50000000", "5001 segments and 10001 thresholds"):
        engine.evaluate(claims, by=["g"], thresholds=cmsql.grid(0, 1, 0.0001))


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the peak memory as Linux reports it")
@pytest.mark.parametrize("call", ["claims.cm.evaluate({})", "cmsql.evaluate(claims, {}).collect()"])
def test_the_refusal_needs_little_memory(call):
    """The result would have ten billion rows."""
    script = f"""
import re, cmsql, polars as pl
claims = pl.select(g=pl.int_range(100_000), y=1, s=0.5)
try:
    {call.format("'y', 's', by='g', thresholds=cmsql.grid(0, 1, 0.00001)")}
except cmsql.Error as error:
    print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1], error)
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120)
    assert "100000 segments and 100001 thresholds" in output
    assert int(output.split()[0]) < 1_000_000  # kilobytes


@pytest.mark.parametrize(
    "collection", [tuple, set, np.array, pl.Series, pd.Series, iter], ids=lambda each: each.__name__
)
def test_a_list_may_be_any_collection(collection):
    result = CLAIMS.cm.evaluate(
        "y", "s", by=collection(["g"]), thresholds=collection([0.15]), positive=collection([True])
    )
    assert get_cells(result) == [(2, 0, 0, 0), (0, 1, 0, 1)]


@pytest.mark.parametrize("build", [cmsql.evaluate, lambda rows, **kw: rows.cm.evaluate(**kw)])
@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("label", 1),
        ("score", ["s"]),
        ("weight", 2),
        ("threshold_column", 0.5),
        ("by", {"g": 1}),
        ("by", {"g", "y"}),
        ("by", 7),
        ("thresholds", b"\x01"),
        ("thresholds", pd.DataFrame({0: [0.5]})),
        ("thresholds", "0.5"),
        ("positive", b"a"),
        ("missing", pl.col("y")),
        ("measures", {"f1": True}),
        ("totals", ["cube"]),
        ("confidence", "0.95"),
        ("where", ["y = 1"]),
        ("where", "2026"),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_python_validates_every_type(build, name, value):
    with pytest.raises(cmsql.Error, match=f"{name.removesuffix('_column')}(_column)? must be"):
        build(CLAIMS, **{"label": "y", "score": "s", name: value})


QUERY = cmsql.evaluate(CLAIMS, "y", "s")
RESULT = CLAIMS.cm.evaluate("y", "s")
INVALID_CALLS = {
    "encoding must be": lambda: cmsql.evaluate("a.csv", "y", "s", encoding=8),
    "where must be": lambda: cmsql.auc(CLAIMS, "y", "s", where=pl.col("y") == 1),
    "maximize must be": lambda: QUERY.choose(maximize=pl.col("tp")),
    "subject_to must be": lambda: QUERY.choose(maximize="tp", subject_to=0.85),
    "dialect must be": lambda: QUERY.sql(["postgres"]),
    "needs a connection": lambda: QUERY.collect(dialect="postgres"),
    "connection must be a database": lambda: QUERY.collect(7),
    "source must be": lambda: cmsql.evaluate(pd.Series([1]), "y", "s").collect(),
    "query must be": lambda: cmsql.query(None),
    "step must be": lambda: cmsql.grid(0, 1, "1/3"),
    "threshold must be": lambda: pl.col("y").cm.recall("s", [0.5]),
    "noun must be": lambda: cmsql.explain(RESULT, ["claims"]),
    "weighted must be": lambda: cmsql.explain(RESULT, weighted="no"),
    "measure must be": lambda: RESULT.cm.plot("segments", ["precision"]),
    "chart must be": lambda: plots.save(RESULT, "a.svg"),
    "subject must be": lambda: cmsql.cm("y"),
    "persist must be": lambda: cmsql.install(duckdb.connect(), persist="no"),
    "connection must be a DuckDB": lambda: cmsql.install("claims.duckdb"),
    "as_of must be": lambda: cmsql.monitor("a.toml", 20261231),
    "path must be": lambda: cmsql.monitor({"as_of": date(2026, 1, 1)}),
}


@pytest.mark.parametrize("fragment", INVALID_CALLS)
def test_the_other_functions_validate_their_arguments(fragment):
    with assert_raises(fragment):
        INVALID_CALLS[fragment]()


@pytest.mark.parametrize(
    "name", ["label", "by", "thresholds", "measures", "totals", "where", "encoding", "positive"]
)
def test_a_secret_in_any_argument_is_not_echoed(name, tmp_path):
    CLAIMS.write_csv(tmp_path / "a.csv")
    with pytest.raises(cmsql.Error) as caught:
        cmsql.evaluate(tmp_path / "a.csv", **{"label": "y", "score": "s", name: URL}).collect()
    assert "hunter2" not in str(caught.value)
