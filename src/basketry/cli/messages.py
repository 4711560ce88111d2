"""Notes, errors and progress on standard error, in the command's own terms."""

import argparse
import ast
import logging
import re
import shlex
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

_OPTION = re.compile(r"`([a-z_]+)=([^`]*)`")


def as_flags(message: str, options: argparse.Namespace) -> str:
    """Respell each option in a library message: `min_count=5` becomes --min-count 5."""

    def respell(found: re.Match[str]) -> str:
        name, spelled = found.groups()
        if name not in options:
            return found[0]
        flag = name.replace("_", "-")
        try:
            value = ast.literal_eval(spelled)
        except (ValueError, SyntaxError):
            return f"--{flag} {spelled}".strip()
        if isinstance(value, bool):
            return f"--{flag}" if value else f"--no-{flag}"
        values = value if isinstance(value, list) else [value]
        return " ".join(f"--{flag} {_quoted(str(each))}" for each in values)

    return _OPTION.sub(respell, message)


def _quoted(text: str) -> str:
    """`text` as a shell word. A condition such as x = 'y' reads best in double quotes."""
    return f'"{text}"' if "'" in text and not set(text) & set('"$`\\!') else shlex.quote(text)


def say(message: str, options: argparse.Namespace) -> None:
    from basketry.output.display import printable

    with suppress(OSError):  # there is nowhere left to say that this failed
        for line in as_flags(message, options).split("\n"):
            print(printable(line), file=sys.stderr)


@contextmanager
def notes_on_stderr(options: argparse.Namespace) -> Iterator[None]:
    """Print the library's log records and warnings, and on a terminal its progress."""

    class Notes(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            say(record.getMessage(), options)

    logger, handler = logging.getLogger("basketry"), Notes()
    with ExitStack() as cleanup:
        cleanup.callback(logger.setLevel, logger.level)
        cleanup.callback(logger.removeHandler, handler)
        logger.setLevel(logging.INFO)
        logger.addHandler(handler)
        cleanup.enter_context(warnings.catch_warnings())
        warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}", options)
        yield


@contextmanager
def showing_progress() -> Iterator[None]:
    """On a terminal, keep a line up to date with what the library is doing."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    from basketry.output.display import printable
    from basketry.runtime import progress

    activity_column = TextColumn("{task.description}", markup=False)
    columns = SpinnerColumn(), activity_column, BarColumn(), TimeElapsedColumn()
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as display:
        console.show_cursor()  # Ctrl-C leaves no time to restore it
        task = display.add_task("Starting", total=None)

        def show(activity: str, done: float | None) -> None:
            display.tasks[task].total = None if done is None else 1
            display.update(task, description=printable(activity), completed=done or 0)

        with progress.listening(show):
            yield
