"""The SQL text of every dialect, and the generated files."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import sqlglot
from helpers import assert_raises
from sqlglot import exp

import cmsql
from cmsql.sql.dialects import DIALECTS
from cmsql.sql.environment import load_macros
from scripts.generate import GENERATORS

ROOT = Path(__file__).parents[1]
NAMES = ("analytics.claims", "is_fraud", "score")
QUERIES = [
    cmsql.evaluate(*NAMES, by=["region"], thresholds=cmsql.grid(0, 1, 0.25)),
    cmsql.evaluate(
        *NAMES,
        by=["Line of business"],
        thresholds=[0.1, 0.2, 0.7],
        weight="amount",
        positive="it's",
    ).choose(maximize="tp / flagged", subject_to="recall >= 0.85"),
]


@pytest.mark.parametrize("path", GENERATORS)
def test_a_generated_file_is_current(path):
    committed = (ROOT / path).read_text(encoding="utf-8")
    assert committed == GENERATORS[path](), "Run: python scripts/generate.py"


@pytest.mark.parametrize(("dialect", "parent"), [("databricks", "spark"), ("athena", "trino")])
@pytest.mark.parametrize("query", QUERIES)
def test_a_derived_dialect_has_the_sql_of_one_that_is_run(query, dialect, parent):
    assert query.sql(dialect) == query.sql(parent)


def test_athena_delegates_every_macro_of_trino_as_dbt_requires():
    names = vars(load_macros("athena"))
    overridden = {name.removeprefix("trino__") for name in names if name.startswith("trino__")}
    assert {f"athena__{name}" for name in overridden} <= set(names)
    assert "is_nan" in overridden


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("by", [[], ["region"]])
def test_every_stage_of_a_single_threshold_query_computes_something(dialect, by):
    tree = sqlglot.parse_one(cmsql.evaluate(*NAMES, by=by).sql(dialect), dialect)
    stages = [cte.alias for cte in tree.ctes if cte.alias != "cm_bounded_buckets"]
    validation = ["cm_counts"] if by else ["cm_validated", "cm_counts"]
    assert stages == [
        "cm_rows",
        "cm_buckets",
        "cm_histogram",
        "cm_classes",
        *validation,
        "cm_cells",
    ]
    for select in tree.find_all(exp.Select):
        assert not all(column.is_star for column in select.expressions)


@pytest.mark.parametrize("variables", [{"HOME": os.devnull}, {}], ids=["read-only", "no home"])
def test_sql_is_compiled_without_a_cache(variables):
    code = (
        "import cmsql, pwd; pwd.getpwuid = {}.__getitem__;"
        "print(cmsql.auc('claims', 'y', 's').sql())"
    )
    inherited = {name for name in os.environ if name not in ("HOME", "XDG_CACHE_HOME")}
    environment = {name: os.environ[name] for name in inherited} | variables
    output = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert output == cmsql.auc("claims", "y", "s").sql() + "\n"


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("query", [*QUERIES, cmsql.auc(*NAMES, totals="cube", by=["a", "b"])])
def test_one_select_names_the_source_once_and_no_stage_over_it_twice(query, dialect):
    [tree] = sqlglot.parse(query.sql(dialect), dialect)
    references = [table.name.lower() for table in tree.find_all(exp.Table)]
    repeated = {name for name in references if references.count(name) > 1}
    assert isinstance(tree, exp.Select)
    assert "claims" in references
    assert repeated <= {"cm_threshold_array", "cm_search_arrays", "cm_lookup_tables"}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_query_and_a_condition_are_not_rewritten(dialect, caplog):
    select, where = "SELECT *\n FROM a JOIN b USING (id) -- joined", "id IN (SELECT id FROM c)"
    arguments = cmsql.query(select), "y", "s"
    best = cmsql.evaluate(*arguments, where=where, thresholds="all").choose(maximize="f1")
    for query in best, cmsql.auc(*arguments, where=where):
        sql = query.sql(dialect)
        assert select in sql
        assert where in sql
        assert isinstance(sqlglot.parse_one(sql, dialect), exp.Select)
    assert not caplog.records


@pytest.mark.parametrize("dialect", DIALECTS)
def test_names_and_values_stay_text(dialect):
    hostile = "x'); DROP TABLE t; -- \" ] {score} cm__text(1) /*"
    sql = cmsql.evaluate(
        "t", hostile, "s", by=[hostile + "2"], positive=hostile + "\\", totals="cube"
    ).sql(dialect)
    [tree] = sqlglot.parse(sql, dialect)
    assert {hostile, hostile + "2"} <= {name.name for name in tree.find_all(exp.Identifier)}
    assert {hostile + "\\", hostile + "2"} <= {text.name for text in tree.find_all(exp.Literal)}


@pytest.mark.parametrize(
    ("dialect", "table", "expected"),
    [
        (
            "snowflake",
            "db.analytics.claims",
            ['"DB"."ANALYTICS"."CLAIMS"', '."IS_FRAUD"', '."Score"'],
        ),
        ("snowflake", 'analytics."my.claims"', ['"ANALYTICS"."my.claims"']),
        ("postgres", "Analytics.Claims", ['"analytics"."claims"', '."is_fraud"', '."Score"']),
        ("bigquery", "my-project.Data.Claims", ["`my-project`.`Data`.`Claims`"]),
    ],
)
def test_names_are_folded_as_the_warehouse_folds_them(dialect, table, expected):
    sql = cmsql.evaluate(table, "is_fraud", "Score").sql(dialect)
    assert [name for name in expected if name not in sql] == []


def test_an_unknown_dialect_lists_the_known_ones():
    with assert_raises("<oracle>", *DIALECTS):
        QUERIES[0].sql("oracle")


def test_snowflake_folds_a_name_with_a_dollar_sign_and_is_told_where_null_sorts():
    sql = cmsql.evaluate("db.sch.my$t", "y", "s", by="g").sql("snowflake")
    assert 'FROM "DB"."SCH"."MY$T"' in sql
    assert "r.key_1 NULLS LAST" in sql


def test_redshift_has_no_cast_that_a_case_guards():
    sql = cmsql.evaluate("claims", "y", "s", positive="fraud").sql("redshift")
    assert "CAST(CASE WHEN 'fraud' ~" in sql
