"""A monitor's source: its location, and its counts from the query of `evaluate`."""

import glob
import json
import os
import re
import threading
from collections.abc import Iterator
from contextlib import chdir, contextmanager, nullcontext
from dataclasses import dataclass
from datetime import date
from hashlib import sha256
from pathlib import Path
from urllib.parse import parse_qsl

import polars as pl

from cmsql import queries
from cmsql.errors import Error
from cmsql.execution.urls import expand_variables
from cmsql.monitoring.config import Config
from cmsql.readers.paths import convert_directory_to_glob, expand_pattern
from cmsql.segments import PeriodKey
from cmsql.sql.sources import is_path

# The URL parameters that identify the data. Any other may be a credential.
LOCATION_PARAMETERS = {
    "account",
    "catalog",
    "database",
    "dbname",
    "host",
    "options",
    "port",
    "schema",
}
HASHED_SETTINGS = ("source", "query", "connect", "where")

_working_directory_lock = threading.Lock()


@dataclass(frozen=True)
class Source:
    config: Config
    directory: Path  # that of the config file

    def count_periods(self, since: date | None) -> pl.DataFrame:
        """Return the counts by period and segment. Rows with no time have a null period."""
        config = self.config
        period = PeriodKey("period", config.time, config.period, config.timezone, since)
        query = queries.evaluate(
            queries.query(config.query) if config.query else self._file_pattern or config.source,
            config.label,
            config.score,
            by=[period, *config.options.keys],
            thresholds=config.threshold,
            threshold_column=config.threshold_column,
            positive=config.positive,
            negative=config.negative,
            missing=config.missing,
            where=config.where,
            encoding=config.encoding,
            measures=["flagged"],
        )
        is_duckdb = self._database_path or not config.connect
        # DuckDB looks for the files that a query names in the working directory first.
        with _change_directory(self.directory) if config.query and is_duckdb else nullcontext():
            result = query.collect(self._database_path or config.connect)
        text_columns = (
            pl.selectors.by_dtype(pl.Null) | pl.selectors.enum() | pl.selectors.categorical()
        )
        return result.drop("threshold").with_columns(text_columns.cast(pl.String))

    def list_paths(self) -> list[Path]:
        """Return the files and globs that the config names, including those in its query."""
        paths_in_query = filter(is_path, re.findall("'([^']+)'", self.config.query or ""))
        patterns = [
            self._file_pattern and convert_directory_to_glob(self._file_pattern),
            self._database_path,
            *map(self._resolve_pattern, paths_in_query),
        ]
        return [Path(pattern) for pattern in patterns if pattern]

    def serialize_settings(self, store_path: Path) -> dict[str, str]:
        """Return every setting that the counts depend on, as text that contains no secret."""
        config = self.config

        def normalize_location(name: str) -> str:
            if "://" in name:
                return _strip_credentials(name)
            if Path(name).is_absolute() or name.startswith("~"):
                return name
            return os.path.relpath(
                self.directory / name, store_path.parent
            )  # the two may move together

        # missing is left out, so that it can be added to the config of an existing store.
        has_classes = config.positive is not None
        values = {
            "source": normalize_location(config.source or "")
            if self._file_pattern
            else config.source,
            "query": config.query
            and [config.query.strip(), None if config.connect else normalize_location(".")],
            "connect": config.connect and normalize_location(expand_variables(config.connect)),
            "where": config.where,
            "encoding": config.encoding,
            "label": config.label,
            "positive": _serialize_labels(config.options.classes.positive if has_classes else None),
            "negative": _serialize_labels(config.options.classes.negative if has_classes else None),
            "score": config.score,
            "threshold": config.fixed_threshold,
            "threshold_column": config.threshold_column,
            "by": sorted(config.options.by),
            "time": config.time,
            "period": config.period,
            "timezone": config.timezone,
        }
        texts = {key: json.dumps(value) for key, value in values.items()}
        return texts | {
            key: f"sha256:{sha256(texts[key].encode()).hexdigest()}" for key in HASHED_SETTINGS
        }

    @property
    def _file_pattern(self) -> str | None:
        source = self.config.source
        if not source:
            return None
        is_directory = not self.config.connect and (self.directory / source).is_dir()
        is_file = is_path(source, expand_variables(self.config.connect or "").partition(":")[0])
        return self._resolve_pattern(source) if is_file or is_directory else None

    @property
    def _database_path(self) -> str | None:
        """The DuckDB file that `connect` names, unless it is a URL."""
        connect = expand_variables(self.config.connect or "")
        if not connect or "://" in connect:
            return None
        path = self._resolve_pattern(connect)
        if expand_pattern(path) != [Path(path)]:
            # It is not shown, as a mistyped URL may contain a password.
            raise Error(
                f"connect is neither a URL nor a DuckDB file, relative to {self.directory}. "
                "Give a path, or a URL such as postgresql://host/database."
            )
        return path

    def _resolve_pattern(self, pattern: str) -> str:
        """Resolve `pattern` against the config's directory, whose name is never a glob."""
        if "://" in pattern or pattern.startswith("~"):
            return os.path.expanduser(pattern)  # noqa: PTH111
        escaped = str(Path(glob.escape(str(self.directory)), pattern))
        path = self.directory / pattern
        return escaped if expand_pattern(escaped) and not path.is_file() else str(path)


@contextmanager
def _change_directory(directory: Path) -> Iterator[None]:
    with _working_directory_lock, chdir(directory):
        yield


def _serialize_labels(labels: tuple[str, ...] | None) -> str | list[str] | None:
    """One label is stored as a string, whether or not the config has it in a list."""
    return None if labels is None else labels[0] if len(labels) == 1 else sorted(labels)


def _strip_credentials(url: str) -> str:
    """Return text that does not depend on the user, the password or the driver.

    Stores contain its digest, so its form is part of their format and no URL library may set it.
    """
    scheme, _, rest = url.partition("://")
    location, _, parameters = re.sub(r"^([^:/?]*:.*?)?[^/?]*@", "", rest).partition("?")
    kept = sorted(pair for pair in parse_qsl(parameters) if pair[0].lower() in LOCATION_PARAMETERS)
    return f"{scheme.partition('+')[0]}://{location} {kept}"
