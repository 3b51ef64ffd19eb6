"""Loads the dbt package's macros into Jinja2, with the part of dbt's context that they use."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NoReturn

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined
from jinja2.bccache import Bucket
from jinja2.runtime import Macro
from platformdirs import user_cache_dir

from cmsql.sql.dialects import get_dialect

type Macros = Any  # a namespace with a function for each macro

_DIRECTORY = Path(__file__).parent
# The first is where a wheel has the macros, and the second where a checkout has them.
_MACRO_DIRECTORIES = [_DIRECTORY / "macros", _DIRECTORY.parents[1] / "macros/dbt/macros"]


class _MacroReturn(Exception):
    """Carries the argument of dbt's `return` out of a macro."""


class _OptionalBytecodeCache(FileSystemBytecodeCache):
    """Compiling the macros is slower than a small query, but the cache need not be writable."""

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            Path(self.directory).mkdir(mode=0o700, parents=True, exist_ok=True)
            super().dump_bytecode(bucket)


@cache
def create_environment(*directories: Path) -> Environment:
    return Environment(
        loader=FileSystemLoader(directories),
        bytecode_cache=_create_bytecode_cache(),
        extensions=["jinja2.ext.do"],
        undefined=StrictUndefined,
        keep_trailing_newline=True,
    )


def load_macros(dialect: str) -> Macros:
    """Return what is `cmsql` in a dbt project whose adapter is `dialect`."""
    return _load_prefixes(*filter(None, (dialect, get_dialect(dialect).parent, "default")))


@cache
def _load_prefixes(*prefixes: str) -> Macros:
    macros = SimpleNamespace()

    def dispatch(name: str, _package: str) -> Any:
        candidates = (vars(macros).get(f"{prefix}__{name}") for prefix in prefixes)
        return next(filter(None, candidates))

    context = {
        "cmsql": macros,
        "adapter": SimpleNamespace(dispatch=dispatch),
        "modules": SimpleNamespace(re=re),
        "return": _return_value,
    }
    environment = create_environment(*_MACRO_DIRECTORIES)
    for path in map(Path, environment.list_templates(["sql"])):
        if path.parent.name != "dialects" or path.stem in prefixes:
            module = environment.get_template(path.as_posix()).make_module(context)
            for name, macro in vars(module).items():
                if isinstance(macro, Macro):
                    setattr(macros, name, _catch_return(macro))
    return macros


def _create_bytecode_cache() -> _OptionalBytecodeCache | None:
    try:
        return _OptionalBytecodeCache(user_cache_dir("cmsql"))
    except RuntimeError:  # the user has no home directory, as in some containers
        return None


def _return_value(value: object) -> NoReturn:
    raise _MacroReturn(value)


def _catch_return(macro: Macro) -> Callable[..., Any]:
    def call_macro(*arguments: Any, **keywords: Any) -> Any:
        try:
            return macro(*arguments, **keywords)
        except _MacroReturn as returned:
            return returned.args[0]

    return call_macro
