"""Types the columns of a text file that `where` references, since the file has no types."""

import re
from collections.abc import Iterator
from contextlib import closing

import duckdb
from sqlglot import exp, parse_one
from sqlglot.errors import SqlglotError

from cmsql import errors
from cmsql.readers import cells
from cmsql.readers.text_table import LOSSLESS_TYPES, PARSED_TYPES, TextTable

type References = dict[str, list[exp.Column]]

_ORDERINGS = exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between
_VALUE_TYPES = {name: LOSSLESS_TYPES[name] for name in ("BIGINT", "DATE")} | PARSED_TYPES
# For each type, values with which a condition must run. Any text could fail a cast in it.
_TEST_VALUES = {
    "NULL": ["NULL"],
    "VARCHAR": ["NULL::VARCHAR"],
    "BIGINT": ["NULL::BIGINT", "1::BIGINT"],
    "DATE": ["NULL::DATE", "DATE '2026-01-31'"],
    "number": ["NULL::DOUBLE", "1::DOUBLE"],
    "time": ["NULL::TIMESTAMP", "TIMESTAMP '2026-01-31'"],
    "boolean": ["NULL::BOOLEAN", "true"],
}


def list_references(where: str) -> References:
    """Return the references to each column. Names that differ in letter case are one column."""
    try:
        tree = parse_one(where, dialect="duckdb")
    except SqlglotError:
        raise errors.Error(f"where must be a SQL condition, but is <{where}>.") from None
    names: dict[str, str] = {}
    references: References = {}
    for column in tree.find_all(exp.Column):
        if not column.find_ancestor(exp.Select):
            name = names.setdefault(column.parts[0].name.lower(), column.parts[0].name)
            references.setdefault(name, []).append(column)
    return references


def parse_columns(table: TextTable, references: References, timezone: str) -> dict[str, str]:
    """Return the SQL of each column, with the first candidate type that DuckDB accepts for it."""
    expressions = {}
    # A separate connection, since a statement that fails would abort the caller's transaction.
    with closing(duckdb.connect(config={"enable_external_access": False})) as connection:
        for name, columns in references.items():
            accepted_types = (
                type_name
                for type_name in _list_candidate_types(table, name, columns)
                if all(_accepts_type(connection, column, type_name) for column in columns)
            )
            # A condition that needs the caller's tables or functions accepts none here.
            type_name = next(accepted_types, None) or next(
                _list_candidate_types(table, name, columns)
            )
            expressions[name] = _parse_column(table, name, type_name, timezone)
    return expressions


def _list_candidate_types(table: TextTable, name: str, columns: list[exp.Column]) -> Iterator[str]:
    """Yield the type that the column is compared with, then that of its values, then any other."""
    compared_types = {_infer_compared_type(column) for column in columns} - {None}
    if compared_types == {"VARCHAR"}:
        yield "VARCHAR"
    if "time" in compared_types:
        yield "time"
    if "number" in compared_types:
        yield table.infer_types([name], {"BIGINT": LOSSLESS_TYPES["BIGINT"]}).get(name, "number")
    if table.is_blank(name):
        yield "NULL"
    yield table.infer_types([name], _VALUE_TYPES).get(name, "VARCHAR")
    # Numbers and dates have another order as text, so that is no substitute in < or BETWEEN.
    if not any(isinstance(column.parent, _ORDERINGS) for column in columns):
        yield "VARCHAR"
    yield from ("number", "time")


def _infer_compared_type(column: exp.Column) -> str | None:
    parent, predicate = column.parent, column.find_ancestor(exp.Predicate)
    is_cast_to_text = isinstance(parent, exp.Cast) and parent.is_type(*exp.DataType.TEXT_TYPES)
    if is_cast_to_text or isinstance(parent, exp.DPipe | exp.Concat | exp.ConcatWs):
        return "VARCHAR"
    is_ordered = isinstance(predicate, _ORDERINGS)
    for operand in predicate.iter_expressions() if predicate else ():
        if operand.is_number:
            return "number"
        if _is_time_literal(operand):
            return "time"
        if operand.is_string and not is_ordered and operand.name not in ("true", "false"):
            return "VARCHAR"
    return None


def _is_time_literal(operand: exp.Expr) -> bool:
    if isinstance(operand, exp.Cast):
        return operand.is_type(*exp.DataType.TEMPORAL_TYPES)
    pattern = f"{cells.ISO_TIME}|{cells.ZONED_TIME}"
    return operand.is_string and bool(re.fullmatch(pattern, operand.name))


def _accepts_type(
    connection: duckdb.DuckDBPyConnection, column: exp.Column, type_name: str
) -> bool:
    """Whether the term of AND or OR that has `column` runs, with NULL for every other column."""
    term: exp.Expr = column
    while term.parent and not isinstance(term.parent, exp.Connector):
        term = term.parent

    def substitute(node: exp.Expr, value: str) -> exp.Expr:
        if not isinstance(node, exp.Column):
            return node
        is_same_column = node.name.lower() == column.name.lower()
        return exp.Var(this=f"({value})") if is_same_column else exp.null()

    terms = (term.transform(substitute, value).sql("duckdb") for value in _TEST_VALUES[type_name])
    try:
        connection.execute(f"SELECT {', '.join(terms)}").fetchall()
    except duckdb.Error:
        return False
    return True


def _parse_column(table: TextTable, name: str, type_name: str, timezone: str) -> str:
    match type_name:
        case "NULL":
            return "NULL"  # which is compatible with most types
        case "time":
            return table.parse_time(name, None if table.has_zoned_times(name) else timezone)
        case "number":
            return table.parse_number(name)
        case "boolean":
            return f"CAST({table.parse_number(name)} AS BOOLEAN)"
    return f"CAST({table.get_cell(name)} AS {type_name})"
