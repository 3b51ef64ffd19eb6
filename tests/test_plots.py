import json
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
import vl_convert

import cmsql
from cmsql import plots
from cmsql.output.plot_kinds import PLOT_KINDS

MARKUP = '</script><script>alert("x")</script><!--'


def make_claims(rows=2000, segments=2):
    random = np.random.default_rng(0)
    labels = random.random(rows) < 0.3
    scores = 1 / (1 + np.exp(1 - 2 * labels - random.normal(size=rows)))
    return pl.DataFrame({"y": labels, "s": scores, "g": np.arange(rows) % segments})


def evaluate_claims(frame, **arguments):
    return frame.cm.evaluate("y", "s", **arguments)


def get_chart_data(chart):
    (rows,) = chart.to_dict()["datasets"].values()
    return pl.DataFrame(json.loads(rows), infer_schema_length=None)


def list_marks(chart, kind):
    """Return the items of one kind that Vega draws for the data, a list per mark."""

    def walk_scenegraph(node):
        if node.get("role") == "mark" and node["marktype"] == kind:
            yield node["items"]
        for child in node.get("items", []):
            yield from walk_scenegraph(child)

    return list(walk_scenegraph(vl_convert.vegalite_to_scenegraph(chart.to_dict())["scenegraph"]))


def list_texts(chart, tmp_path):
    plots.save(chart, tmp_path / "chart.svg")
    elements = ElementTree.parse(tmp_path / "chart.svg").iterfind(".//{*}text")
    return [text for element in elements for text in element.itertext()]


@pytest.mark.parametrize("kind", PLOT_KINDS)
def test_fifty_segments_are_each_named_in_order(kind, tmp_path):
    frame = make_claims(segments=50).select("y", "s", (pl.col("g") * 500 + 5000).alias("a.b[0]"))
    thresholds = [0.5] if kind in ("confusion", "segments") else [0.2, 0.5]
    result = evaluate_claims(frame, by="a.b[0]", thresholds=thresholds)
    labels = list_texts(result.cm.plot(kind), tmp_path)
    order = result.sort("sensitivity", descending=True, maintain_order=True)
    keys = (order if kind == "segments" else result)["a.b[0]"].unique(maintain_order=True)
    assert [int(text) for text in labels if text.isdigit() and int(text) > 1000] == keys.to_list()
    assert any(text.startswith("By a.b[0]") for text in labels)


@pytest.mark.parametrize("kind", PLOT_KINDS)
def test_unusual_segments_stay_apart(kind, tmp_path):
    names = [None, "(all)", "<b>&", "it's", 'a"\\', "constructor"]
    frame = make_claims(segments=6).with_columns(g=pl.lit(pl.Series(names)).gather("g"))
    labels = list_texts(evaluate_claims(frame, by="g", totals="rollup").cm.plot(kind), tmp_path)
    assert {"(missing)", "'(all)'", "(all)", *names[2:]} <= {*labels}


def test_an_undefined_value_is_a_gap():
    frame = pl.DataFrame({"y": [1, 0, 1], "s": [0.1, 0.3, 0.5]})
    chart = evaluate_claims(frame, thresholds=[0, 0.2, 0.4, 0.6, 0.8]).cm.plot(measure="precision")
    assert get_chart_data(chart)["y"].to_list() == [2 / 3, 0.5, 1, None, None]
    (line,) = list_marks(chart, "line")
    assert [point["defined"] for point in line] == [True, True, True, False, False]
    assert [len(dots) for dots in list_marks(chart, "symbol")] == [3]


@pytest.mark.parametrize("kind", ["measures", "segments"])
def test_a_single_value_is_not_rounded_on_its_axis(kind, tmp_path):
    frame = pl.DataFrame({"y": 1, "s": [0.9, 0.1], "w": [0.625, 0.375]})
    result = evaluate_claims(frame, weight="w", thresholds=[0.625])
    assert "0.625" in list_texts(result.cm.plot(kind), tmp_path)


def test_curves_come_from_the_cells():
    frame = pl.DataFrame({"y": [0, 1, 0, 1], "s": [0.1, 0.2, 0.3, 0.4]})
    sweep = evaluate_claims(frame, thresholds="all", measures="f1")
    roc, pr = (
        get_chart_data(sweep.cm.plot(kind)).select("x", "y").rows() for kind in ("roc", "pr")
    )
    assert roc == [(1, 1), (0.5, 1), (0.5, 0.5), (0, 0.5), (0, 0)]
    assert pr == [(1, 0.5), (1, 2 / 3), (0.5, 0.5), (0.5, 1), (0, None)]


def test_downsampling_keeps_the_shape_the_extremes_and_the_gaps():
    frame = make_claims(rows=200_000, segments=1)
    sweep = evaluate_claims(frame, thresholds="all")
    auc = frame.cm.auc("y", "s")
    roc = get_chart_data(sweep.cm.plot("roc"))
    assert roc.height < 1500
    assert -np.trapezoid(roc["y"], roc["x"]) == pytest.approx(auc["roc_auc"][0], abs=1e-3)
    pr = get_chart_data(sweep.cm.plot("pr"))
    steps = (pr["y"] * -pr["x"].diff().shift(-1)).sum()
    assert steps == pytest.approx(auc["average_precision"][0], abs=1e-3)

    index = pl.int_range(pl.len())
    spiked = pl.when(index == 77_777).then(0.001).otherwise("precision")
    with_gap = sweep.with_columns(precision=pl.when(index < 150_000).then(spiked))
    kept = get_chart_data(with_gap.cm.plot(measure="precision"))
    assert kept.height < 1500
    assert kept["y"].min() == 0.001
    assert kept.drop_nulls("y")["x"].max() == sweep["threshold"][149_999]


def test_a_count_does_not_flatten_the_proportions():
    result = evaluate_claims(
        make_claims(), thresholds=[0.3, 0.6], measures=["flagged", "f1", "lift"]
    )
    assert get_chart_data(result.cm.plot())["measure"].unique().to_list() == ["f1"]
    assert "not shown: flagged, lift" in result.cm.plot().title.subtitle
    assert get_chart_data(result.cm.plot(measure="flagged"))["y"].equals(result["flagged"])


def test_confusion_cells():
    frame = pl.DataFrame({"y": [1] * 3 + [0] * 7, "s": [1, 0, 0, 1, 1, 1, 0, 0, 0, 0]})
    cells = get_chart_data(evaluate_claims(frame).cm.plot("confusion"))
    assert cells.select("actual", "side", "count", "share").rows() == [
        ("positive", "flagged", 1, 1 / 3),
        ("positive", "not flagged", 2, 2 / 3),
        ("negative", "flagged", 3, 3 / 7),
        ("negative", "not flagged", 4, 4 / 7),
    ]


def test_segments_are_ranked_with_intervals_and_the_undefined_last():
    labels = [1] * 81 + [0] * 182 + [1, 1]
    frame = pl.DataFrame({"y": labels, "s": [1] * 264 + [0], "g": ["b"] * 263 + ["c", "a"]})
    chart = evaluate_claims(frame, by="g").cm.plot("segments", "precision")
    rows = get_chart_data(chart)
    assert rows["segment"].to_list() == ["c", "b", "a"]
    assert rows.select("low", "high").row(1) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert [len(dots) for dots in list_marks(chart, "symbol")] == [2]
    assert [item["text"] for item in list_marks(chart, "text")[0]] == ["undefined"]
    narrow = get_chart_data(
        evaluate_claims(frame, by="g", confidence=0.5).cm.plot("segments", "precision")
    )
    assert narrow["low"][1] > 0.28
    weighted = get_chart_data(
        evaluate_claims(frame, by="g", weight="s").cm.plot("segments", "precision")
    )
    assert weighted["low"].count() == 0


def test_segments_of_auc_and_choose(tmp_path):
    auc = make_claims().cm.auc("y", "s", by="g")
    assert get_chart_data(auc.cm.plot("segments"))["y"].equals(auc["roc_auc"].sort(descending=True))
    chosen = evaluate_claims(make_claims(), by="g", thresholds="all").cm.choose(
        by="g", maximize="accuracy", subject_to=pl.col("g") == 1
    )
    assert "no threshold qualified" in list_texts(chosen.cm.plot("segments", "objective"), tmp_path)
    for kind in PLOT_KINDS:
        assert get_chart_data(chosen.cm.plot(kind))["segment"].n_unique() == 2
        assert "NaN" not in list_texts(chosen.cm.plot(kind), tmp_path)


SINGLE_THRESHOLD = evaluate_claims(make_claims(), by="g")


@pytest.mark.parametrize(
    ("result", "kind", "measure", "message"),
    [
        (SINGLE_THRESHOLD, "pie", None, "The kinds are: measures, roc"),
        (SINGLE_THRESHOLD, "segments", "precison", "<precison>. The columns are: sensitivity"),
        (SINGLE_THRESHOLD, "roc", "precision", "takes no measure"),
        (SINGLE_THRESHOLD.clear(), "roc", None, "no rows"),
        (SINGLE_THRESHOLD.vstack(SINGLE_THRESHOLD), "roc", None, "repeats a segment and threshold"),
        (evaluate_claims(make_claims(), measures=[]), "measures", None, "needs a measure"),
        (
            evaluate_claims(make_claims(), threshold_column="s"),
            "measures",
            None,
            "no finite threshold",
        ),
        (
            evaluate_claims(make_claims(), thresholds=[0, 1]),
            "segments",
            None,
            "one row per segment",
        ),
        (
            evaluate_claims(make_claims(), thresholds="all"),
            "confusion",
            None,
            "at most 200 result rows",
        ),
        (evaluate_claims(make_claims(segments=201), by="g"), "roc", None, "at most 200 segments"),
        (make_claims().cm.auc("y", "s"), "roc", None, "needs thresholds"),
    ],
)
def test_invalid_input_is_rejected(result, kind, measure, message):
    with pytest.raises(cmsql.Error, match=message):
        plots.plot(result, kind, measure)


@pytest.mark.parametrize(("name", "start"), [("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF")])
def test_formats(name, start, tmp_path):
    plots.save(SINGLE_THRESHOLD.cm.plot(), tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize(("name", "message"), [("a.gif", "Use .png"), ("no/a.svg", "cannot write")])
def test_invalid_paths(name, message, tmp_path):
    with pytest.raises(cmsql.Error, match=message):
        plots.save(SINGLE_THRESHOLD.cm.plot(), tmp_path / name)


def test_html_holds_its_scripts_and_keeps_markup_as_text(tmp_path):
    frame = make_claims().select("y", "s", pl.lit(MARKUP).alias(MARKUP))
    plots.save(evaluate_claims(frame, by=MARKUP).cm.plot("segments"), tmp_path / "chart.html")
    page = (tmp_path / "chart.html").read_text(encoding="utf-8")
    assert "<script>alert" not in page
    assert r"\u003cscript>alert" in page
    assert not any("src=" in tag.partition(">")[0] for tag in page.split("<script")[1:])


def run_without(modules, code, directory):
    blocked = f"import sys; sys.modules.update(dict.fromkeys({modules}))\n"
    start = "import cmsql, polars as pl\n"
    result = "result = pl.DataFrame({'y': [0, 1], 's': [0.1, 0.9]}).cm.evaluate('y', 's')\n"
    command = [sys.executable, "-c", blocked + start + result + code]
    return subprocess.run(command, capture_output=True, text=True, cwd=directory, timeout=60)


def test_without_altair_the_error_says_what_to_install(tmp_path):
    error = run_without(["altair"], "result.cm.plot()", tmp_path).stderr.splitlines()[-1]
    assert error.startswith("cmsql.errors.Error")
    assert 'pip install ".[plot]"' in error


def test_plots_and_words_need_only_polars_and_altair(tmp_path):
    code = (
        "from cmsql import plots; cmsql.explain(result)\n"
        "for kind in plots.PLOT_KINDS: plots.save(result.cm.plot(kind), kind + '.svg')"
    )
    process = run_without(["pandas", "pyarrow", "numpy", "duckdb", "sqlglot"], code, tmp_path)
    assert process.returncode == 0, process.stderr
    assert {path.stem for path in tmp_path.iterdir()} == {*PLOT_KINDS}
