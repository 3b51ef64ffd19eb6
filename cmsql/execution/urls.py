"""Connection URLs, and the environment variables in them."""

import os
import re
from typing import Any
from urllib.parse import quote

from cmsql import errors
from cmsql.redaction import redact_secrets
from cmsql.sql.dialects import detect_dialect

_VARIABLE = re.compile(r"\$\{(\w+)\}")
# The SQLAlchemy drivers that the extras install, where they are not SQLAlchemy's default.
_DEFAULT_DRIVERS = {
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
    "clickhouse": "clickhousedb",
}


def expand_variables(url: str) -> str:
    """Replace each `${NAME}` in `url` by that environment variable."""

    def get_value(match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            raise errors.Error(f"the environment variable {match[1]} is not set.")
        is_password = re.search(r"://[^:/@]*:$", url[: match.start()])
        return quote(os.environ[match[1]], safe="") if is_password else os.environ[match[1]]

    return _VARIABLE.sub(get_value, url)


def redact_url(text: str, url: str) -> str:
    """Replace the secrets of `url` in `text`, and its variables, any of which may be a secret."""
    text = redact_secrets(text, [expand_variables(url)])
    for match in _VARIABLE.finditer(url):
        if value := os.environ[match[1]]:
            variants = "|".join(map(re.escape, (value, quote(value, safe=""))))
            text = re.sub(rf"(?i)(?<!\w)(?:{variants})(?!\w)", match[0], text)
    return text


def create_engine(url: str, timezone: str) -> Any:
    """Return a SQLAlchemy engine for `url`, whose variables are expanded."""
    # The dialect names the extra to install, so it is needed before SQLAlchemy can parse the URL.
    scheme = re.match(r"(\w+)[\w+]*://", url)
    malformed_url = errors.Error(
        "cannot parse the connection's URL. Write it like postgresql://user@host:5432/database."
    )
    if not scheme:
        raise malformed_url
    dialect = detect_dialect(scheme[1])
    missing_driver = errors.Error(
        f"the driver for {dialect} is not installed. "
        f'In a clone of cmsql, run: pip install ".[{dialect}]"'
    )
    # Trino's client would send the time zone of this machine.
    arguments = {"timezone": timezone} if dialect == "trino" and "timezone=" not in url else {}
    try:
        import sqlalchemy

        parsed = sqlalchemy.make_url(url)
        driver_name = _DEFAULT_DRIVERS.get(parsed.drivername, parsed.drivername)
        return sqlalchemy.create_engine(parsed.set(drivername=driver_name), connect_args=arguments)
    except ImportError:
        error = missing_driver
    except sqlalchemy.exc.NoSuchModuleError:
        error = missing_driver
    except ValueError, sqlalchemy.exc.ArgumentError:
        error = malformed_url
    raise error  # outside the handlers, whose exceptions may quote the password
