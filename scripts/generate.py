"""Regenerates every generated file: python scripts/generate.py"""

import re
from pathlib import Path

import cmsql
from cmsql.measures import DEFINITIONS
from cmsql.sql.dbt_package import generate_dbt_macros
from cmsql.sql.duckdb_macros import generate_duckdb_macros

ROOT = Path(__file__).parents[1]
MEASURES_PAGE = "docs/measures.md"


def generate_measures_page() -> str:
    header = ["Question", "Measure", "Better", "Guards against", "Other names"]
    header += ["Why it is undefined", "Interval"]
    rows = [
        [
            measure.description.question,
            ", ".join(f"`{name}`" for name in (measure.name, *measure.aliases)),
            measure.direction or "",
            measure.description.error_type,
            measure.description.synonyms,
            measure.denominator.undefined_reason if measure.denominator else "",
            "yes" if measure.is_proportion else "",
        ]
        for measure in DEFINITIONS
    ]
    table = "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
    page = (ROOT / MEASURES_PAGE).read_text(encoding="utf-8")
    before, after = re.split(r"(?m)^\| Question .*(?:\n\|.*)*", page)
    return before + table + after


def generate_snapshot(dialect: str) -> str:
    """Return SQL that uses most macros of a dialect that no test can run."""
    query = cmsql.evaluate(
        "analytics.claims",
        "status",
        "score",
        by="Line of business",
        thresholds=[0.1, 0.2, 0.7],
        positive="it's",
        measures="precision",
    )
    return query.sql(dialect) + ";\n"


# In dependency order: the macros must be written before any SQL is rendered.
GENERATORS = {
    "macros/dbt/macros/generated.sql": generate_dbt_macros,
    "macros/cmsql.sql": generate_duckdb_macros,
    MEASURES_PAGE: generate_measures_page,
    "tests/snapshots/redshift.sql": lambda: generate_snapshot("redshift"),
    "tests/snapshots/snowflake.sql": lambda: generate_snapshot("snowflake"),
}

if __name__ == "__main__":
    for path, generate_text in GENERATORS.items():
        (ROOT / path).write_text(generate_text(), encoding="utf-8", newline="\n")
