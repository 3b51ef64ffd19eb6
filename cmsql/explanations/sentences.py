"""A paragraph for each row of a result. The text about a measure comes from its definition."""

import math
from dataclasses import replace

import polars as pl

from cmsql import errors
from cmsql.arguments import require_type
from cmsql.counts import TOTAL, Denominator
from cmsql.explanations.coverage import extract_counts, list_coverage_warnings
from cmsql.measures import Measure
from cmsql.operations import infer_schema
from cmsql.operations.schema import ResultSchema
from cmsql.output.formatting import (
    Row,
    describe_threshold,
    format_amount,
    format_decimal,
    format_keys,
    format_percent,
    format_value,
)

MAX_ROWS = 500


def explain(result: pl.DataFrame, noun: str = "rows", weighted: bool | None = None) -> str:
    """State a result in plain words.

    Args:
        result: At most 500 rows of a result of `evaluate`, `choose` or `auc`.
        noun: The plural noun for the source's rows, such as "claims".
        weighted: Whether the result is weighted. By default it is if tp is a float.

    Returns:
        A paragraph for each row, with each measure's question, denominator and threshold.

    Example:
        >>> result = claims.cm.evaluate("is_fraud", "score", measures="flagged")
        >>> print(cmsql.explain(result, "claims"))
        All claims, flagging at 0.5 or above
          Claims: 5 counted.
          flagged: How many rows go to review? 3 when flagging at 0.5 or above.
    """
    require_type(noun, str, "noun", "a string")
    require_type(weighted, bool | None, "weighted", "True or False")
    schema = infer_schema(result)
    if result.height > MAX_ROWS:
        raise errors.Error(
            f"explain takes at most {MAX_ROWS} result rows, but this has {result.height:,}. "
            "Request fewer thresholds or segments, or select one threshold with choose."
        )
    if weighted is not None:
        schema = replace(schema, is_weighted=weighted)
    paragraphs = (_write_paragraph(row, schema, noun) for row in result.iter_rows(named=True))
    return "\n\n".join("\n  ".join(lines) for lines in paragraphs) or f"There were no {noun}."


def _write_paragraph(row: Row, schema: ResultSchema, noun: str) -> list[str]:
    keys = (f"{format_value(name)} = {text}" for name, text in format_keys(row, schema).items())
    heading = ", ".join(keys) or f"All {noun}"
    if row["n"] is None:
        reason = "none met the conditions with a defined objective"
        return [heading, f"No threshold qualified: {reason}."]
    row_counts = [f"{row['n']:,} counted"] + [
        f"{row[f'missing_{role}']:,} with no {role}"
        for role in ("label", "score")
        if row[f"missing_{role}"]
    ]
    lines = [f"{noun[:1].upper()}{noun[1:]}: {', '.join(row_counts)}."]
    lines += [
        f"Chosen for the largest {name} among those that qualified: {format_amount(row[name])}."
        for name in schema.objective_columns
    ]
    if schema.has_threshold:
        heading += f", flagging {describe_threshold(row['threshold'])}"
        if row["threshold"] == math.inf:
            lines.append("No finite score is flagged at infinity.")
    row = {**row, "flagged": _infer_flagged_count(row, schema)}
    for name in schema.measures:
        question = schema.available_measures[name].description.question
        lines.append(f"{name}: {question} {_describe_measure(name, row, schema, noun)}.")
    if row["flagged"] is not None and row["missing_label"]:
        threshold_text = describe_threshold(row["threshold"])
        lines += list_coverage_warnings(row, noun, threshold_text, schema.is_weighted)
    return [heading, *lines]


def _infer_flagged_count(row: Row, schema: ResultSchema) -> int | None:
    if "flagged" in schema.measures:
        return int(row["flagged"])
    if "flag_rate" in schema.measures:
        return round(float(row["flag_rate"] or 0) * int(row["n"] + row["missing_label"]))
    return None


def _describe_measure(name: str, row: Row, schema: ResultSchema, noun: str) -> str:
    measure, value = schema.available_measures[name], row[name]
    if not isinstance(measure, Measure):  # it has no threshold, and no numerator to state
        if value is None:
            return _describe_undefined(measure.denominator, row, noun, schema.is_weighted)
        return format_percent(value) + (" by amount" if schema.is_weighted else "")
    counts, threshold_text = extract_counts(row), describe_threshold(row["threshold"])
    is_weighted = schema.is_weighted and not measure.is_workload
    if measure.denominator is None:
        return f"{format_amount(value)} when flagging {threshold_text}"
    if value is None:
        if measure.is_workload:
            return f"Undefined: {measure.denominator.undefined_reason}"
        return _describe_undefined(measure.denominator, row, noun, is_weighted)
    if not measure.is_proportion:
        unit = " by amount" if is_weighted else ""
        return f"{format_decimal(value)}{unit} when flagging {threshold_text}"

    population = measure.denominator.population.format(noun=noun, at=threshold_text)
    outcome = measure.description.outcome.format(at=threshold_text)
    numerator = format_amount(measure.numerator(counts))
    denominator = format_amount(measure.denominator.formula(counts))
    percent = f"({format_percent(value)})"
    if is_weighted:
        total = f"The {population} amount to {denominator}"
        return f"{total}, and those that {outcome} to {numerator} {percent}"
    if numerator == "1":
        outcome = outcome.replace("were", "was", 1)
    if denominator == "1":  # `noun` is a plural, so the count follows it
        sentence = f"Of the {population}, {numerator} of 1 {percent} {outcome}"
    else:
        sentence = f"Of the {denominator} {population}, {numerator} {percent} {outcome}"
    if name in schema.measures_with_interval:
        low, high = (format_percent(row[f"{name}_{bound}"]) for bound in ("low", "high"))
        sentence += f"; the confidence interval is {low} to {high}"
    return sentence


def _describe_undefined(denominator: Denominator, row: Row, noun: str, is_weighted: bool) -> str:
    if not row["n"]:
        return f"Undefined: {TOTAL.undefined_reason}"
    # A reason such as "nothing was flagged" may be false of the rows that the cells exclude.
    if is_weighted or row["missing_label"] or row["missing_score"]:
        counted = f"the counted {noun}{' with a weight above zero' if is_weighted else ''}"
        return f"Undefined: among {counted}, {denominator.undefined_reason}"
    return f"Undefined: {denominator.undefined_reason}"
