"""Runs a command, and sets the exit status: 0 for success, 1 for a breach, 2 for an error."""

import os
import signal
import sys
from collections.abc import Sequence
from io import StringIO
from typing import Any, NoReturn

import click

from cmsql import errors
from cmsql.cli.arguments import CONNECT_VARIABLE
from cmsql.cli.terminal import print_note, show_progress
from cmsql.execution.duckdb_session import progress_display
from cmsql.redaction import find_secrets, redact_secrets

ERROR_STATUS = 2
SIGNAL_STATUS_BASE = 128  # plus the signal's number, as shells report it
SECRET_OPTIONS = ("--connect", "--query", "--where")  # those in which a secret has a use


class CommandGroup(click.Group):
    def main(self, args: Sequence[str] | None = None, *others: Any, **settings: Any) -> NoReturn:
        """Handle every exception here, since Python and click exit with 1 for some."""
        arguments = sys.argv[1:] if args is None else list(args)
        # Unwinding on SIGTERM cancels the statement and removes temporary files.
        previous_handler = signal.signal(
            signal.SIGTERM, lambda number, _: sys.exit(SIGNAL_STATUS_BASE + number)
        )
        allowed_controls = ""
        try:
            _reject_misplaced_secrets(arguments)
            with progress_display.set(show_progress if sys.stderr.isatty() else None):
                self._run_command(settings.get("prog_name"), arguments)
        except SystemExit:
            raise
        except click.exceptions.Exit as request:
            sys.exit(request.exit_code)
        except KeyboardInterrupt:
            sys.exit(SIGNAL_STATUS_BASE + signal.SIGINT)
        except click.ClickException as error:
            error.show(text := StringIO())
            message, allowed_controls = text.getvalue().rstrip(), "\n"
        except (errors.Error, OSError) as error:
            message = f"Error: {error}"
        except BaseException as error:  # a panic in polars is not an Exception
            message = f"Error: unexpected {type(error).__name__}: {error}"
        finally:
            signal.signal(signal.SIGTERM, previous_handler)
        origins = [*arguments, os.environ.get(CONNECT_VARIABLE, "")]
        print_note(redact_secrets(message, origins), allowed_controls)
        sys.exit(ERROR_STATUS)

    def _run_command(self, program_name: str | None, arguments: list[str]) -> NoReturn:
        with self.make_context(program_name, list(arguments)) as context:
            self.invoke(context)
            context.exit()


def _reject_misplaced_secrets(arguments: list[str]) -> None:
    """Refuse them at once, since a name or value is repeated in results, SQL and file names."""
    for index, argument in enumerate(arguments):
        option = argument.partition("=")[0] if argument.startswith("--") else arguments[index - 1]
        is_connection = "://" in argument or "password=" in argument.lower()
        if is_connection and find_secrets(argument) and option not in SECRET_OPTIONS:
            raise errors.Error(
                f"argument {index + 1} has a password or token, so it is not shown. "
                "Give a connection's URL with --connect. Files must be local."
            )
