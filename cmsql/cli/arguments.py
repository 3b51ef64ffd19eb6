"""The options, each declared once. Those that Python also takes have the same names."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import click

from cmsql import errors
from cmsql.measures import DEFAULT_MEASURES, MEASURES
from cmsql.output.plot_kinds import PLOT_KINDS
from cmsql.segments import Totals
from cmsql.thresholds import grid

type Decorator = Callable[[Any], Any]
FILE = click.Path(dir_okay=False, path_type=Path)
CONNECT_VARIABLE = "CMSQL_CONNECT"


def _combine_decorators(*decorators: Decorator) -> Decorator:
    def apply_decorators(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply_decorators


def _define_option(name: str, metavar: str | None, help: str, **settings: Any) -> Decorator:
    """Unless `settings` has a callback that combines its values, the option may be given once."""
    if not settings.get("is_flag"):
        settings = {"multiple": True, "callback": _require_one_value, **settings}
    return click.option(name, metavar=metavar, help=help, **settings)


def _require_one_value(
    _context: object, parameter: click.Parameter, values: tuple[Any, ...]
) -> Any:
    if len(values) > 1:
        raise errors.Error(
            f"{parameter.opts[0]} is given {len(values)} times, but takes one value."
        )
    return values[0] if values else None


def _list_values(_context: object, _parameter: object, values: tuple[str, ...]) -> Any:
    return values or None


def _join_conditions(_context: object, _parameter: object, values: tuple[str, ...]) -> str | None:
    """A line break ends any comment in a condition."""
    conditions = [value for value in values if value]
    if len(conditions) < 2:
        return conditions[0] if conditions else None
    return " AND ".join(f"({each.strip().rstrip(';')}\n)" for each in conditions)


def _parse_thresholds(_context: object, _parameter: object, values: tuple[str, ...]) -> Any:
    if values in ((), ("all",)):
        return "all" if values else None
    thresholds: list[float] = []
    for item in ",".join(values).split(","):
        try:
            numbers = [float(part) for part in item.split(":")]
        except ValueError:
            numbers = []
        if len(numbers) not in (1, 3):
            raise errors.Error(
                f"--thresholds has <{item}>. Give a list such as 0.3,0.5, a grid such as "
                "0:1:0.01 (start:stop:step), or all."
            )
        thresholds += grid(*numbers) if len(numbers) == 3 else numbers
    return thresholds


def _parse_measures(
    _context: object, _parameter: object, values: tuple[str, ...]
) -> list[str] | None:
    return [name.strip() for name in ",".join(values).split(",")] if values else None


add_source_options = _combine_decorators(
    click.argument("source", required=False),
    _define_option("--query", "SQL", "A SELECT to use instead of SOURCE."),
    _define_option(
        "--connect",
        "DATABASE",
        f"A DuckDB file or a warehouse's URL. The default is ${CONNECT_VARIABLE}.",
    ),
    _define_option("--dialect", "DIALECT", "The warehouse's dialect, if its URL does not show it."),
    _define_option("--encoding", "NAME", "The encoding of a text file, if it is not UTF-8."),
    _define_option("--label", "COLUMN", "The true class.", required=True),
    _define_option("--score", "COLUMN", "The model's score.", required=True),
    _define_option(
        "--by", "COLUMN", "A column to segment by. Repeat it for more.", callback=_list_values
    ),
    _define_option(
        "--where",
        "SQL",
        "A condition that selects the rows. Repeat it for more.",
        callback=_join_conditions,
    ),
    _define_option("--weight", "COLUMN", "Sum this column instead of counting rows."),
    _define_option(
        "--positive",
        "VALUE",
        "A positive label, if labels are not boolean or 0 and 1. Repeat it for more.",
        callback=_list_values,
    ),
    _define_option(
        "--negative",
        "VALUE",
        "A negative label. Without --missing, any other counts as missing. Repeat it for more.",
        callback=_list_values,
    ),
    _define_option(
        "--missing",
        "VALUE",
        "A label that means that there is no outcome yet. Repeat it for more.",
        callback=_list_values,
    ),
    _define_option("--totals", None, "Add subtotals.", type=click.Choice(get_args(Totals))),
)

add_measure_options = _combine_decorators(
    _define_option(
        "--thresholds",
        "LIST",
        "A list (0.3,0.5), a grid (0:1:0.01) or all. The default is 0.5, and all for choose.",
        callback=_parse_thresholds,
    ),
    _define_option("--threshold-column", "COLUMN", "Each row's own threshold."),
    _define_option(
        "--measures",
        "LIST",
        f"Any of {', '.join(MEASURES)}. The default is {','.join(DEFAULT_MEASURES)}.",
        callback=_parse_measures,
    ),
    _define_option("--confidence", "LEVEL", "Add Wilson intervals, such as at 0.95.", type=float),
)

add_objective_options = _combine_decorators(
    _define_option(
        "--maximize", "SQL", "The expression to maximize, such as precision.", required=True
    ),
    _define_option(
        "--subject-to",
        "SQL",
        "A condition to meet, such as 'sensitivity >= 0.85'. Repeat it for more.",
        callback=_join_conditions,
    ),
)

_add_format_option = _define_option(
    "--format",
    None,
    "How to print. The default is table.",
    type=click.Choice(["table", "csv", "json"]),
)

add_output_options = _combine_decorators(
    _add_format_option,
    _define_option(
        "--output", "FILE", "Write a .csv, .json or .parquet file instead of printing.", type=FILE
    ),
    _define_option("--explain", None, "Also state the result in plain words.", is_flag=True),
    _define_option("--noun", "PLURAL", "What the rows are, such as claims.", default=["rows"]),
    _define_option("--plot", "FILE", "Save a chart as .png, .svg, .pdf or .html.", type=FILE),
    _define_option(
        "--plot-kind",
        "KIND",
        f"One of {', '.join(PLOT_KINDS)}. The default depends on the result.",
        type=click.Choice(PLOT_KINDS),
    ),
    _define_option("--sql", "DIALECT", "Print the SQL for this dialect, and run nothing."),
)

add_monitor_options = _combine_decorators(
    click.argument("config", type=FILE),
    _define_option(
        "--as-of",
        "DATE",
        "Check the last period that ended by this day.",
        type=click.DateTime(["%Y-%m-%d"]),
    ),
    _add_format_option,
    _define_option("--report", "FILE", "Also write an HTML report.", type=FILE),
)
