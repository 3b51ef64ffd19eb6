"""Runs a blocking statement so that Ctrl-C, or a signal handler's exception, cancels it."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any

POLL_INTERVAL_SECONDS = 0.1


def is_running(future: Future[Any], timeout: float = POLL_INTERVAL_SECONDS) -> bool:
    """Wait for `future` with a timeout, since on Windows Ctrl-C interrupts no other wait."""
    return bool(wait([future], timeout).not_done)


def run_interruptibly[Result](
    run_statement: Callable[[], Result],
    cancel_statement: Callable[[], object],
    report_progress: Callable[[Future[Any]], None] | None = None,
) -> Result:
    """Run the statement on another thread, since a driver written in C delays signal handlers."""
    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(run_statement)
        try:
            if report_progress:
                report_progress(future)
            while is_running(future):
                pass
        finally:
            while not future.done():  # repeated, as the statement may not have started yet
                with suppress(Exception):
                    cancel_statement()
                is_running(future)
    return future.result()
