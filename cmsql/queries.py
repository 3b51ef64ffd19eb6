"""The public `Query`, which is built without running anything, then compiled or collected."""

from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from cmsql import errors
from cmsql.arguments import require_type
from cmsql.execution import embedded
from cmsql.labels import LabelValues, parse_classes
from cmsql.operations.auc import AucOptions
from cmsql.operations.choose import ChooseOptions
from cmsql.operations.evaluate import (
    EvaluateOptions,
    Thresholds,
    parse_confidence,
    parse_measures,
    parse_thresholds,
)
from cmsql.operations.options import Keys, Names, parse_keys
from cmsql.request import Request, Select
from cmsql.segments import Totals
from cmsql.sql.compiler import compile_request

type Source = Any  # a table name, a path or glob, a Select, or a pandas, polars or Arrow frame


@dataclass(frozen=True, eq=False)
class Query:
    """An operation on a source, from `evaluate` or `auc`. Nothing runs before `collect`."""

    source: Source
    request: Request
    encoding: str | None = None

    def __post_init__(self) -> None:
        require_type(self.encoding, str | None, "encoding", "a name such as cp1252")

    def sql(self, dialect: str = "duckdb") -> str:
        """Compile the query without running it.

        Args:
            dialect: One of duckdb, postgres, spark, databricks, clickhouse, trino, athena,
                snowflake, bigquery and redshift.

        Returns:
            One SELECT that needs no installed function and no write access.

        Example:
            >>> sql = cmsql.evaluate("analytics.claims", "is_fraud", "score").sql("postgres")
            >>> 'FROM "analytics"."claims"' in sql
            True
        """
        return compile_request(self.request, self.source, dialect)

    def collect(self, connection: Any = None, *, dialect: str | None = None) -> pl.DataFrame:
        """Run the query in the engine that has the data, and fetch only the result.

        Args:
            connection: A DuckDB, DB-API, ADBC or SQLAlchemy connection, a SQLAlchemy engine, a
                Spark or Snowpark session, a BigQuery or clickhouse-connect client, a URL, or the
                path of a DuckDB database. Files and frames need none.
            dialect: The dialect of `connection`, if cmsql does not know its driver.

        Returns:
            The result, sorted by segment and then by threshold.

        Example:
            >>> cmsql.evaluate(claims, "is_fraud", "score").collect()["accuracy"].item()
            0.6
        """
        if embedded.accepts_connection(connection, dialect):
            return embedded.collect_result(self.request, self.source, connection, self.encoding)
        from cmsql.execution import warehouses  # only on use, since it imports sqlglot

        return warehouses.collect_result(self.request, self.source, connection, dialect)

    def choose(self, *, maximize: str, subject_to: str | None = None) -> Query:
        """Select the best threshold of each segment. The highest threshold wins a tie.

        Args:
            maximize: A SQL expression over the result's columns. Measures that it references are
                added to the result.
            subject_to: A SQL condition over the same columns, which the row must meet.

        Returns:
            A query with one row per segment, and the value of `maximize` as `objective`. If no
            row of a segment qualifies, every column but its keys is NULL.

        Example:
            >>> sweep = cmsql.evaluate(claims, "is_fraud", "score", by="region", thresholds="all")
            >>> best = sweep.choose(maximize="precision", subject_to="sensitivity >= 0.85")
            >>> best.collect().select("region", "threshold").rows()
            [('east', 0.4), ('west', 0.7)]
        """
        from cmsql.sql import expressions  # only on use, since it imports sqlglot

        if type(self.request.options) is not EvaluateOptions:
            raise errors.Error("choose takes a result of evaluate.")
        columns = expressions.list_referenced_columns(maximize, "maximize")
        if subject_to is not None:
            columns += expressions.list_referenced_columns(subject_to, "subject_to")
            expressions.require_condition(subject_to, self.request.options.schema.key_columns)
        options = ChooseOptions(
            **vars(self.request.options), maximize=maximize, subject_to=subject_to
        )
        options = options.with_referenced_measures(columns)
        return replace(self, request=replace(self.request, options=options))


def query(text: str) -> Select:
    """Use a SELECT as the source of `evaluate` or `auc`.

    Args:
        text: The SELECT, in the dialect of the engine that will run it.

    Returns:
        A value for the parameter `source`.

    Example:
        >>> source = cmsql.query("SELECT 1 AS is_fraud, 0.9 AS score")
        >>> cmsql.evaluate(source, "is_fraud", "score").collect()["tp"].item()
        1
    """
    return Select(text)


def evaluate(
    source: Source,
    label: str,
    score: str,
    *,
    by: Keys | None = None,
    thresholds: Thresholds | None = None,
    threshold_column: str | None = None,
    weight: str | None = None,
    positive: LabelValues | None = None,
    negative: LabelValues | None = None,
    missing: LabelValues | None = None,
    totals: Totals | None = None,
    measures: Names | None = None,
    confidence: float | None = None,
    where: str | None = None,
    encoding: str | None = None,
) -> Query:
    """Build a query for the confusion counts and measures of every segment at every threshold.

    Args:
        source: A table name, a file, directory or glob, `cmsql.query(...)`, or a pandas, polars
            or Arrow frame.
        label: The column of true classes: boolean, or 0 and 1, unless `positive` is given.
        score: A numeric or boolean column. A row is flagged when score >= threshold.
        by: The column or columns that identify a segment.
        thresholds: A number, a list, or "all" for every distinct score. The default is 0.5.
        threshold_column: The column with each row's threshold, instead of `thresholds`.
        weight: A column to sum in tp, fp, fn and tn, instead of counting rows.
        positive: The label or labels of the positive class.
        negative: Those of the negative class. Without `missing`, any other counts as missing.
        missing: The label or labels that mean that there is no outcome yet.
        totals: "rollup", "cube" or "margins", to add subtotals and the grand total.
        measures: The names of the measures. The default is sensitivity, specificity, precision
            and accuracy.
        confidence: A level such as 0.95, to add Wilson intervals. Not with `weight`.
        where: A condition on the source's rows, in the engine's dialect.
        encoding: The encoding of a text file, if it is not UTF-8.

    Returns:
        A query whose result has the `by` columns, grouped_by if there are totals, threshold, n,
        missing_label, missing_score, tp, fp, fn, tn and the measures. A measure is NULL where
        its denominator is zero.

    Example:
        >>> result = cmsql.evaluate(claims, "is_fraud", "score", by="region").collect()
        >>> result.select("region", "tp", "fp", "fn", "tn", "precision").rows()
        [('east', 1, 1, 1, 0, 0.5), ('west', 1, 0, 0, 1, 1.0)]
    """
    options = EvaluateOptions(
        keys=parse_keys(by),
        totals=totals,
        classes=parse_classes(positive, negative, missing),
        is_weighted=weight is not None,
        thresholds=parse_thresholds(thresholds, threshold_column),
        has_default_threshold=thresholds is None and threshold_column is None,
        measures=parse_measures(measures),
        z_score=parse_confidence(confidence),
    )
    columns = _map_roles(label, score, weight=weight, threshold_column=threshold_column)
    return Query(source, Request(options, columns, where), encoding)


def auc(
    source: Source,
    label: str,
    score: str,
    *,
    by: Keys | None = None,
    weight: str | None = None,
    positive: LabelValues | None = None,
    negative: LabelValues | None = None,
    missing: LabelValues | None = None,
    totals: Totals | None = None,
    where: str | None = None,
    encoding: str | None = None,
) -> Query:
    """Build a query for the exact ROC AUC and average precision of every segment.

    Args:
        source: A source, as for `evaluate`.
        label: The column of true classes: boolean, or 0 and 1, unless `positive` is given.
        score: A numeric or boolean column, higher for rows that are more likely to be positive.
        by: The column or columns that identify a segment.
        weight: The column with each row's weight.
        positive: The label or labels of the positive class.
        negative: Those of the negative class. Without `missing`, any other counts as missing.
        missing: The label or labels that mean that there is no outcome yet.
        totals: "rollup", "cube" or "margins", to add subtotals and the grand total.
        where: A condition on the source's rows, in the engine's dialect.
        encoding: The encoding of a text file, if it is not UTF-8.

    Returns:
        A query whose result has the `by` columns, grouped_by if there are totals, n,
        missing_label, missing_score, roc_auc and average_precision.

    Example:
        >>> cmsql.auc(claims, "is_fraud", "score", by="region").collect()["roc_auc"].to_list()
        [0.5, 1.0]
    """
    options = AucOptions(
        keys=parse_keys(by),
        totals=totals,
        classes=parse_classes(positive, negative, missing),
        is_weighted=weight is not None,
    )
    return Query(source, Request(options, _map_roles(label, score, weight=weight), where), encoding)


def _map_roles(label: str, score: str, **optional_columns: str | None) -> dict[str, str]:
    in_use = {role: name for role, name in optional_columns.items() if name is not None}
    return {"label": label, "score": score, **in_use}
