"""What the readers of text formats share: opening a file, and a SELECT of its cells as text."""

import csv
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TextIO

from cmsql import errors
from cmsql.readers.cells import DecimalMark
from cmsql.readers.paths import DataFile

SAMPLE_ROW_COUNT = 1000
TOTALS_COLUMN = '" totals"'  # the caption of a row of totals, and NULL on any other row


class Scan(NamedTuple):
    """Files of one layout. `sql` has a cell for each requested name, and then TOTALS_COLUMN."""

    sql: str
    decimal_marks: Sequence[DecimalMark] = ()  # of each cell


def render_cell(value: str, index: int) -> str:
    return rf"nullif(nullif(trim({value}), ''), '\N') AS {render_cell_name(index)}"


def render_cell_name(index: int) -> str:
    """Return a name with a leading space, which no column in `where` has, as names are trimmed."""
    return f'" {index}"'


def convert_to_utf8(file: DataFile, encoding: str | None, temporary_directory: Path) -> DataFile:
    """Decode here, since DuckDB knows few encodings."""
    if encoding is None:
        return file
    copy = file.create_copy(temporary_directory)
    with (
        open_text(file, encoding) as text,
        copy.path.open("w", encoding="utf-8", newline="") as out,
    ):
        shutil.copyfileobj(text, out)
    return copy


@contextmanager
def open_text(file: DataFile, encoding: str | None = None) -> Iterator[TextIO]:
    codec = "utf-8-sig" if encoding in (None, "utf-8", "UTF-8", "utf8") else encoding
    try:
        with file.path.open(encoding=codec, newline="") as text:
            yield text
    except UnicodeError:
        raise errors.Error(
            f"<{file.name}> is not {encoding or 'UTF-8'} text. Name its encoding, such as cp1252 "
            "or utf-16 (--encoding in the CLI), or save it as UTF-8."
        ) from None
    except LookupError:
        raise errors.Error(f"there is no encoding <{encoding}>. Try cp1252 or utf-16.") from None
    except csv.Error as error:
        raise errors.Error(f"<{file.name}> is not valid CSV: {error}. Check its quotes.") from None
    except OSError as error:
        raise errors.Error(f"cannot read <{file.name}>: {error}") from None


def read_tail(file: DataFile, byte_count: int = 10_000) -> str:
    with file.path.open("rb") as content:
        content.seek(max(0, file.path.stat().st_size - byte_count))
        return content.read().decode(errors="replace")
