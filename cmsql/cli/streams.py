"""Standard input or a pipe as the source."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from cmsql import errors

STANDARD_INPUT = "-"


@contextmanager
def spool_stream(source: str | None) -> Iterator[str | None]:
    """Yield the path of a copy if `source` can be read only once, and otherwise `source`."""
    if source is None or not (source == STANDARD_INPUT or Path(source).is_fifo()):
        yield source
        return
    with TemporaryDirectory(prefix="cmsql-") as directory:
        path = Path(directory, "stream")
        is_standard_input = source == STANDARD_INPUT
        with (
            nullcontext(sys.stdin.buffer)
            if is_standard_input
            else Path(source).open("rb") as stream,
            path.open("wb") as copy,
        ):
            shutil.copyfileobj(stream, copy)
        try:
            yield str(path)
        except errors.Error as error:
            name = "standard input" if is_standard_input else source
            raise errors.Error(str(error).replace(str(path), name)) from None
