"""Talking to the terminal. Results go to standard output, and all else to standard error."""

import errno
import json
import os
import sys
from collections.abc import Iterator
from typing import Any, TextIO

from foveate.report.text import plain


def say(text: str) -> None:
    """Print one line of a result."""
    emit(plain(text) + "\n", sys.stdout)


def say_json(content: object) -> None:
    emit(json.dumps(content, indent=2) + "\n", sys.stdout)


def emit(text: str, stream: TextIO) -> bool:
    """Write at once. False if the reader, such as head, has just left; all further text then goes nowhere."""
    try:
        print(text, end="", file=stream, flush=True)
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # Windows gives the second
            raise
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), stream.fileno())
        return False
    return True


def note(text: str) -> None:
    """Print one line that is not a result."""
    emit(plain(text) + "\n", sys.stderr)


def progress(results: Iterator[Any], title: str, total: int | None) -> Iterator[Any]:
    """Pass results through, with a bar if someone is watching."""
    if not sys.stderr.isatty():
        yield from results
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    console = Console(stderr=True, soft_wrap=True)
    # Rows for the same terminal must pass above the bar; rows for a pipe must not be touched.
    with Progress(*columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        yield from bar.track(results, total, description=title)
