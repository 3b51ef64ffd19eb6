"""A user's table name, path or SELECT as SQL for a FROM clause."""

import os
import re
from typing import NamedTuple

from cmsql import errors
from cmsql.request import Select
from cmsql.sql.duckdb_macros import render_file_scan
from cmsql.sql.environment import load_macros

_PATH = re.compile(
    r"(?i)\.(csv|tsv|txt|parquet|pq|json|jsonl|ndjson|arrows?|feather|xls[xmb]?)"
    r"(\.(gz|zst|bz2|xz))?$|[*/\\]"
)
_WILDCARD_TABLE = re.compile(r"([\w-]+\.){0,2}\w*\*")
# Not sqlglot's to_table, which parses SQL: it reads the name a--b as the table a and a comment.
_TABLE_NAME_PART = re.compile(r'"(?:[^"]|"")+"|`[^`]+`|[^."`]+')


class Relation(NamedTuple):
    sql: str
    qualifier: str  # distinguishes its columns from aliases of the same name


def is_path(source: object, dialect: str = "duckdb") -> bool:
    if isinstance(source, str):
        if dialect == "bigquery" and _WILDCARD_TABLE.fullmatch(source):
            return False
        return bool(_PATH.search(source)) and not source.endswith(('"', "`"))
    return isinstance(source, os.PathLike)


def render_source(source: object, dialect: str) -> Relation:
    macros = load_macros(dialect)
    if isinstance(source, Select):
        return Relation(f"{parenthesize_sql(source.text, dialect)} AS cm_source", "cm_source")
    if is_path(source) and dialect == "duckdb":
        scan = render_file_scan(os.fspath(source))  # type: ignore[call-overload]
        return Relation(f"({scan}) AS cm_source", "cm_source")
    if is_path(source, dialect) or not isinstance(source, str):
        raise errors.Error(
            f"the source for {dialect} SQL must be a table name or a query. "
            "Files and frames are read by collect(), with no connection."
        )
    parts = _TABLE_NAME_PART.findall(source)
    if ".".join(parts) != source or not 1 <= len(parts) <= 3:
        raise errors.Error(
            f"cannot parse the table name <{source}>. It must have one to three parts, with "
            "double quotes around any that contains a dot."
        )
    names = [_normalize_part(part, dialect) for part in parts]
    if dialect == "bigquery" and re.search("[.*]", names[-1]):  # neither can qualify a column
        return Relation(f"{macros.delimit_identifier('.'.join(names))} AS cm_source", "cm_source")
    identifiers = [macros.delimit_identifier(name) for name in names]
    return Relation(".".join(identifiers), identifiers[-1])


def parenthesize_sql(text: str, dialect: str) -> str:
    """Return a user's SELECT or condition as one term, without a final semicolon."""
    return str(load_macros(dialect).parenthesize(text.strip().rstrip(";")))


def _normalize_part(part: str, dialect: str) -> str:
    """Return the name that the engine resolves `part` of a table name to."""
    if part[0] in '"`':
        return part[1:-1].replace('""', '"')
    if dialect == "bigquery" or not re.fullmatch(r"[\w$]+", part):
        return part
    import sqlglot  # only on use, since importing it takes as long as a small query

    identifier = sqlglot.exp.Identifier(this=part, quoted=False)
    return sqlglot.Dialect.get_or_raise(dialect).normalize_identifier(identifier).name
