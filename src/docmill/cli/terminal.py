"""Writing to a terminal. Results go to standard output, and all else to standard error."""

import logging
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

import typer

from docmill.errors import UsageError
from docmill.observe.logs import JsonLines, log
from docmill.results import Progress
from docmill.settings import load_settings

# Names and text come from documents, and must not be able to steer the terminal.
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
SECONDS_BETWEEN_LINES = 10


def plain(text: str) -> str:
    return CONTROLS.sub("\ufffd", text)


def say(text: str = "") -> None:
    typer.echo(plain(text))


def tell(text: str) -> None:
    print(plain(text), file=sys.stderr, flush=True)


class _Teller(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(self.format(record))


def show_logs() -> None:
    teller = _Teller()
    log.setLevel(logging.INFO)
    with suppress(UsageError):  # the command itself reports a wrong setting
        if load_settings().log_format == "json":
            teller.setFormatter(JsonLines())
            log.setLevel(logging.DEBUG)
    log.addHandler(teller)
    log.propagate = False


@contextmanager
def progress_bar() -> Iterator[Callable[[Progress], None]]:
    """A bar from the first report on; without a terminal, a line now and then."""
    last_line: float | None = None
    move: Callable[[int, int, str], None] | None = None

    def report(progress: Progress) -> None:
        nonlocal last_line, move
        done = progress.indexed + progress.failed
        detail = f"{progress.embedded:,} blocks embedded" if progress.embedded else ""
        if sys.stderr.isatty():
            move = move or stack.enter_context(_bar())
            move(done, max(done, progress.due), detail)
        elif last_line is None:
            last_line = time.monotonic()
        elif time.monotonic() - last_line > SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            log.info(f"{done:,} of {progress.due:,} files done. {detail}")

    try:
        with ExitStack() as stack:
            yield report
    except KeyboardInterrupt:
        tell("Stopped. Nothing is lost: run the command again to go on.")
        raise


@contextmanager
def _bar() -> Iterator[Callable[[int, int, str], None]]:
    from rich import progress as rich
    from rich.console import Console

    columns = rich.BarColumn(), rich.MofNCompleteColumn(), "files", rich.TimeElapsedColumn()
    console = Console(stderr=True)
    with rich.Progress(
        *columns, "{task.description}", console=console, transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("")
        yield lambda done, total, detail: bar.update(
            task, completed=done, total=total, description=detail
        )
