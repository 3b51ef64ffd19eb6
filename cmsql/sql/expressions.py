"""A user's expression over result columns, such as `maximize`, translated to any dialect."""

from collections.abc import Collection, Iterable

import sqlglot
from sqlglot import exp
from sqlglot.optimizer.annotate_types import annotate_types

from cmsql import errors
from cmsql.arguments import require_type
from cmsql.sql.environment import load_macros


def list_referenced_columns(expression: str, name: str) -> list[str]:
    """Validate `expression`, the argument `name`, and return the columns in it."""
    require_type(expression, str, name, "a SQL expression as a string")
    tree = _parse_expression(expression)
    if tree.find(exp.AggFunc, exp.Window):
        raise errors.Error(errors.AGGREGATE_EXPRESSION.format(name))
    return [column.name for column in tree.find_all(exp.Column, bfs=False)]


def require_condition(subject_to: str, key_columns: Collection[str]) -> None:
    """Raise `Error` if it, or an operand of AND, OR or NOT, is not boolean. Keys may be."""
    keys = {name.lower() for name in key_columns}
    root = exp.Not(this=_parse_expression(subject_to))
    for column in list(root.find_all(exp.Column)):
        if column.name.lower() not in keys:
            column.replace(exp.cast(exp.null(), exp.DType.DOUBLE))
    for operator in annotate_types(root).find_all(exp.Connector, exp.Not):
        for operand in operator.iter_expressions():
            if operand.type and not operand.is_type(exp.DType.BOOLEAN, exp.DType.UNKNOWN):
                raise errors.Error(errors.NON_BOOLEAN_CONDITION.format("subject_to", operand.type))


def translate_expression(
    expression: str, columns: Iterable[str], dialect: str, integer_columns: Collection[str] = ()
) -> str:
    """Return `expression` as one term, in which `/` divides doubles and gives NULL for zero.

    It may reference `columns` in any letter case. `integer_columns` are cast to doubles.
    """
    macros = load_macros(dialect)
    by_lower_case = {name.lower(): name for name in columns}

    def generate_sql(node: exp.Expr) -> str:
        return node.sql(dialect, comments=False, unsupported_level=sqlglot.ErrorLevel.RAISE)

    root = exp.Paren(this=_parse_expression(expression))
    for node in reversed(list(root.find_all(exp.Column, exp.Div))):
        if isinstance(node, exp.Div):
            numerator = macros.cast_double(generate_sql(node.this))
            operands = {"numerator": numerator, "denominator": generate_sql(node.expression)}
            sql = f"({macros.render_formula('divide', operands)})"
        else:
            name = by_lower_case.get(node.name.lower(), node.name)
            errors.require_columns([name], list(by_lower_case.values()))
            sql = macros.quote_identifier(name)
            sql = macros.cast_double(sql) if name in integer_columns else sql
        node.replace(exp.Var(this=sql))
    return generate_sql(root)


def _parse_expression(expression: str) -> exp.Expr:
    try:
        tree = sqlglot.parse_one(expression, dialect="duckdb", into=exp.Condition)
    except sqlglot.errors.SqlglotError:
        tree = None
    if tree is None or tree.find(exp.Query, exp.Block):
        raise errors.Error(
            f"cannot read <{expression}>. Give one SQL expression over the columns of a result "
            "row, such as sensitivity >= 0.85."
        )
    return tree
