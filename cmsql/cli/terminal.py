"""The standard streams."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import click

from cmsql.output.escaping import escape_control_characters


def write_stdout(chunks: Iterable[str]) -> None:
    """Write `chunks` as UTF-8. A closed pipe, as with `head`, is not an error."""
    stream = sys.stdout.buffer
    try:
        for chunk in chunks:
            text = escape_control_characters(chunk, "\n") if stream.isatty() else chunk
            stream.write(text.encode())
        stream.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def print_note(text: str, allowed_controls: str = "") -> None:
    try:
        click.echo(escape_control_characters(text, allowed_controls), err=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


@contextmanager
def show_progress() -> Iterator[Callable[[float], None]]:
    from rich.console import Console  # only on use, since rich is slow to import
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task("Working", total=None)

        def update_percentage(percentage: float) -> None:
            if percentage >= 0:
                progress.update(task, total=100, completed=percentage)

        yield update_percentage
