"""Compiles a request to one SELECT, by calling its operation's macro `compile_<name>`."""

from datetime import timedelta

from cmsql.request import Request
from cmsql.segments import PeriodKey
from cmsql.sql.environment import load_macros
from cmsql.sql.sources import parenthesize_sql, render_source

_MAX_UTC_OFFSET = timedelta(days=2)  # between any two time zones, rounded up
_ABSENT_FIELDS = {"weight": None, "threshold_column": None, "z_score": None}


def compile_request(
    request: Request, source: object, dialect: str, score_type: str | None = None
) -> str:
    """`score_type` is the result of `compile_type_probe`. It changes the speed, not the result."""
    fields = _build_fields(request, source, dialect) | {"score_type": score_type}
    for name, expression in request.options.sql_expressions.items():
        from cmsql.sql.expressions import translate_expression  # it imports sqlglot

        fields[name] = translate_expression(expression, request.options.schema.columns, dialect)
    return str(getattr(load_macros(dialect), f"compile_{request.options.name}")(fields))


def compile_type_probe(request: Request, source: object, dialect: str) -> str | None:
    """Return a query for the score's type that reads no rows, if the dialect has a use for it."""
    probe: str | None = load_macros(dialect).probe_score_type(
        _build_fields(request, source, dialect)
    )
    return probe


def _build_fields(request: Request, source: object, dialect: str) -> dict[str, object]:
    """Return the request as the macros take it. The macro parse_request documents the fields."""
    macros, relation = load_macros(dialect), render_source(source, dialect)
    options, schema = request.options, request.options.schema

    def render_column(name: str) -> str:
        return f"{relation.qualifier}.{macros.quote_identifier(name)}"

    key_expressions, conditions = [], []
    for key in options.keys:
        column = render_column(key.column)
        if not isinstance(key, PeriodKey):
            key_expressions.append(column)
            continue
        key_expressions.append(macros.compute_period(column, key.unit, key.timezone))
        if key.since:
            earliest = key.since - _MAX_UTC_OFFSET
            conditions.append(macros.filter_since(column, key.timezone, key.since, earliest))
    if request.where:
        conditions.append(parenthesize_sql(request.where, dialect))

    return {
        **_ABSENT_FIELDS,
        **vars(options),
        **{role: render_column(name) for role, name in request.columns.items()},
        "source": relation.sql,
        "where": " AND ".join(conditions),
        "by": list(schema.by),
        "key_expressions": key_expressions,
        "columns": schema.columns[len(schema.by) :],
        "integer_columns": schema.integer_columns,
    }
