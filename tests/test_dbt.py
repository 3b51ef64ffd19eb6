"""What only the dbt package has. The shared suite covers its counting."""

import pytest
from helpers import get_cells, make_claims

import cmsql


@pytest.mark.not_dbt2
def test_the_example_project_builds(dbt):
    statuses = {
        result.node.resource_type: str(result.status) for result in dbt.invoke_command("build")
    }
    assert statuses == {"seed": "success", "model": "success", "test": "pass"}
    preview = dbt.invoke_command(
        "show", "--inline", "SELECT tp, fp, fn, tn FROM {{ ref('evaluation') }}"
    )
    rows = [tuple(row) for row in preview.results[0].agate_table]
    assert rows[:3] == [(3, 1, 0, 2), (2, 1, 1, 2), (1, 0, 2, 3)]


@pytest.mark.parametrize(("floor", "failing"), [(0.5, ["c"]), (0.51, ["a", "c"])])
def test_a_low_or_undefined_measure_fails_the_floor(dbt, floor, failing):
    claims = make_claims([1, 1, 1, 0], [0.9, 0.1, 0.9, 0.1], g=list("aabc"))
    call = f"{{{{ cmsql.test_at_least('claims', 'y', 's', 'sensitivity', {floor}, by='g') }}}}"
    assert sorted(dbt.run_sql(call, claims)["g"]) == failing
    assert dbt.run_sql(call, claims.clear())["n"].to_list() == [0]


@pytest.mark.parametrize("bounds", [(0, 1, 0.05), (-1.5, 2, 0.7), (3, 3, 1)], ids=str)
def test_grid(dbt, bounds):
    assert dbt.render_jinja(f"{{{{ cmsql.grid{bounds} }}}}") == str(cmsql.grid(*bounds))


@pytest.mark.parametrize("bounds", [(0, 1, 1e-9), (1, 0, 0.1), (0, 1, 0), (0, 1, 1 / 3)], ids=str)
def test_an_invalid_grid_is_rejected(dbt, bounds):
    with dbt.assert_raises("at most" if bounds[2] in (1e-9, 1 / 3) else "a grid needs"):
        dbt.render_jinja(f"{{{{ cmsql.grid{bounds} }}}}")


def test_where_selects_the_rows(dbt):
    call = "{{ cmsql.evaluate('claims', 'y', 's', where='s > 0.2 -- low scores') }}"
    assert dbt.run_sql(call, make_claims([1, 7], [0.9, 0.1]))["n"].to_list() == [1]


def test_choose_sweeps_by_default_and_computes_the_measures_that_it_references(dbt):
    call = "{{ cmsql.choose('claims', 'y', 's', 'tp / flagged', 'Recall = 1', measures=[]) }}"
    chosen = dbt.run_sql(call, make_claims([1, 1, 0, 0], [0.9, 0.2, 0.6, 0.1]))
    assert chosen.select("threshold", "flagged", "recall", "objective").rows() == [
        (0.2, 3, 1, 2 / 3)
    ]


@pytest.mark.parametrize(
    ("arguments", "fragment"),
    [
        ("by=[], maximize='tp'", "needs label, score and maximize"),
        ("'y', 's', 'recall_low'", "recall_low is a bound of an interval"),
        ("'y', 's', 'tp', by='objective'", "by column <objective>"),
    ],
)
def test_choose_rejects_invalid_arguments(dbt, arguments, fragment):
    with dbt.assert_raises(fragment):
        dbt.render_jinja(f"{{{{ cmsql.choose('claims', {arguments}) }}}}")


def test_choose_never_selects_an_infinite_objective(dbt):
    claims = make_claims([1, 1, 0, 1, 0], [0.9, 0.8, 0.7, 0.6, 0.1])
    assert dbt.choose(claims, "threshold", thresholds="all")["threshold"].item() == 0.9
    if dbt.warehouse.dialect == "duckdb":  # PostgreSQL raises an error for division by zero
        assert dbt.choose(claims, "tp / fp", thresholds="all")["threshold"].item() == 0.6


def test_a_project_can_override_a_macro(dbt, tmp_path):
    override = (
        f"{{% macro {dbt.warehouse.dialect}__cast_score(score, score_type) %}}"
        "CAST(1 - {{ score }} AS DOUBLE PRECISION){% endmacro %}"
    )
    project = type(dbt)(dbt.warehouse, tmp_path, project_macros=override)
    assert get_cells(project.evaluate(make_claims([1], [0.9]))) == [(0, 0, 1, 0)]
