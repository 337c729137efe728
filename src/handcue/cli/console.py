"""Notes and progress, on standard error so that results can be piped."""

import sys
from typing import TYPE_CHECKING

from handcue.formats.labels.events import printable

if TYPE_CHECKING:
    from rich.progress import Progress, ProgressColumn


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def one_line(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)


def progress_bar(*columns: ProgressColumn | str, transient: bool = False) -> Progress:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeRemainingColumn

    parts = "{task.description}", BarColumn(), *columns, TimeRemainingColumn()
    console = Console(stderr=True)
    hidden = transient and not console.is_terminal
    return Progress(*parts, console=console, transient=transient, disable=hidden)
