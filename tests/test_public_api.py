"""The public functions are discoverable, documented, and have examples that run."""

import doctest
import inspect
import pydoc
import re
import shutil
from pathlib import Path

import polars as pl
import pytest

import cmsql
from cmsql import explanations, monitoring, plots

ROOT = Path(__file__).parents[1]
CLASSES = cmsql.Query, cmsql.FrameNamespace, cmsql.ExprNamespace
FUNCTIONS = {
    function.__qualname__: function
    for function in (
        *(getattr(cmsql, name) for name in cmsql.__all__),
        *(member for cls in CLASSES for name, member in vars(cls).items() if name[0] != "_"),
        explanations.label_coverage,
        monitoring.run,
        plots.plot,
        plots.save,
    )
    if inspect.isfunction(function)
}


def run_examples(docstring, names):
    test = doctest.DocTestParser().get_doctest(docstring, names, "docstring", None, 0)
    outcome = doctest.DebugRunner().run(test, clear_globs=False)
    assert outcome.attempted > 0
    return test.globs


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
def test_a_docstring_has_every_parameter_the_result_and_a_correct_example(
    function, tmp_path, monkeypatch
):
    docstring, parameters = inspect.getdoc(function), inspect.signature(function).parameters
    documented = re.findall(r"(?m)^    (\w+): ", docstring.partition("Returns:")[0])
    assert documented == [name for name in parameters if name != "self"]
    assert not any(each.kind == each.VAR_KEYWORD for each in parameters.values())
    assert "Returns:" in docstring
    ignored = shutil.ignore_patterns("*.duckdb")
    shutil.copytree(ROOT / "sample_data", tmp_path / "sample_data", ignore=ignored)
    monkeypatch.chdir(tmp_path)
    run_examples(docstring, run_examples(cmsql.__doc__, {}))


def test_help_and_dir_show_every_public_name():
    assert [name for name in dir(cmsql) if not name.startswith("_")] == sorted(cmsql.__all__)
    page = pydoc.plain(pydoc.render_doc(cmsql))
    for name, function in FUNCTIONS.items():
        if name.partition(".")[0] in cmsql.__all__:
            assert inspect.getdoc(function).splitlines()[0] in page


@pytest.mark.parametrize(
    ("function", "name"),
    [
        (lambda **typo: cmsql.evaluate("claims", "y", "s", **typo), "evaluate"),
        (lambda **typo: cmsql.auc("claims", "y", "s", **typo), "auc"),
        (lambda **typo: pl.DataFrame().cm.evaluate("y", "s", **typo), "FrameNamespace.evaluate"),
        (lambda **typo: pl.LazyFrame().cm.auc("y", "s", **typo), "FrameNamespace.auc"),
        (lambda **typo: pl.col("y").cm.precision("s", **typo), "ExprNamespace.precision"),
        (lambda **typo: pl.col("y").cm.measures("s", **typo), "ExprNamespace.measures"),
    ],
)
def test_a_mistyped_keyword_is_reported_against_the_called_function(function, name):
    with pytest.raises(TypeError, match=rf"^{name}\(\) .* 'postive'. Did you mean 'positive'"):
        function(postive=1)
