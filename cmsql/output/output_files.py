"""Files that a run writes: atomically, and never over an input."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from cmsql import errors
from cmsql.readers.paths import expand_pattern


def list_possible_paths(sql: str | None) -> list[str]:
    """Return every string, quoted name and word of a user's `sql`, since any can name a file."""
    matches = re.findall(r"""'((?:[^']|'')*)'|"([^"]*)"|([\w.]+)""", sql or "")
    return ["".join(groups).replace("''", "'") for groups in matches]


def validate_output_paths(
    outputs: Iterable[Path | None], inputs: Iterable[str | os.PathLike[str]]
) -> None:
    """Raise `Error` if an output cannot be written, or matches a path or glob in `inputs`."""
    patterns = [pattern for pattern in inputs if os.fspath(pattern)]
    used_paths = set()
    for output in filter(None, outputs):
        resolved = output.resolve()
        if not resolved.parent.is_dir():
            raise errors.Error(f"there is no directory <{output.parent}> to write <{output}> in.")
        if resolved in used_paths or (output.exists() and not output.is_file()):
            raise errors.Error(
                f"<{output}> must be a regular file, and named once. Choose another."
            )
        used_paths.add(resolved)
        for pattern in patterns:
            is_input = resolved.exists() and any(map(resolved.samefile, expand_pattern(pattern)))
            # The next run would read a new file that a glob matches.
            if is_input or resolved.full_match(os.path.realpath(os.path.expanduser(pattern))):  # noqa: PTH111
                raise errors.Error(
                    f"<{output}> is an input of this run, or matches its glob. Choose another name."
                )


@contextmanager
def replace_atomically(output: Path) -> Iterator[Path]:
    """Yield a temporary path, which replaces `output` if the block succeeds."""
    resolved = output.resolve()
    try:
        # Hidden, so that no glob matches the file that a killed run leaves behind.
        with TemporaryDirectory(prefix=".cmsql-", dir=resolved.parent) as directory:
            temporary_path = Path(directory, output.name)
            yield temporary_path
            with temporary_path.open("rb+") as file:
                os.fsync(file.fileno())
            if resolved.exists():
                shutil.copymode(resolved, temporary_path)
            temporary_path.replace(resolved)
    except OSError as error:
        raise errors.Error(f"cannot write <{output}>: {error.strerror or error}") from None
