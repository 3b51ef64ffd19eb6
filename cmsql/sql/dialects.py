"""The dialects and their drivers. Their SQL is in `macros/dbt/macros/dialects`."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from cmsql import errors
from cmsql.arguments import require_type


@dataclass(frozen=True)
class Dialect:
    drivers: tuple[str, ...]  # the module names and URL schemes that use it
    parent: str | None = None  # the dialect whose macros apply where it has none
    type_aliases: Mapping[str, str] = field(default_factory=dict)  # from its drivers' type names


DIALECTS = {
    "duckdb": Dialect(("duckdb", "_duckdb", "duckdb_engine")),
    "postgres": Dialect(("postgresql", "postgres", "psycopg", "psycopg2", "pg8000")),
    "spark": Dialect(("pyspark",)),
    "databricks": Dialect(("databricks",), parent="spark"),
    "clickhouse": Dialect(
        ("clickhouse", "clickhousedb", "clickhouse_connect", "clickhouse_driver", "chdb")
    ),
    "trino": Dialect(("trino",)),
    "athena": Dialect(("awsathena", "pyathena"), parent="trino"),
    "snowflake": Dialect(("snowflake",)),
    "bigquery": Dialect(
        ("bigquery", "google.cloud.bigquery"), type_aliases={"INTEGER": "INT64", "FLOAT": "FLOAT64"}
    ),
    "redshift": Dialect(
        ("redshift", "redshift_connector", "sqlalchemy_redshift"), parent="postgres"
    ),
}


def get_dialect(name: str) -> Dialect:
    require_type(name, str, "dialect", "a name such as postgres")
    if name not in DIALECTS:
        raise errors.Error(errors.UNKNOWN_DIALECT.format(name, ", ".join(DIALECTS)))
    return DIALECTS[name]


def find_dialect(driver: str) -> str | None:
    """Return the name of the dialect for `driver`: a module, a URL scheme or a product."""
    for name, dialect in DIALECTS.items():
        if any(f"{driver}.".startswith(f"{known}.") for known in dialect.drivers):
            return name
    return None


def detect_dialect(driver: str) -> str:
    if name := find_dialect(driver):
        return name
    raise errors.Error(
        f"the driver <{driver}> has no known dialect. Pass one of: {', '.join(DIALECTS)}"
    )
