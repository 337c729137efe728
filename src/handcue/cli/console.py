"""Notes and progress, on standard error so that results can be piped."""

import sys
from typing import TYPE_CHECKING

from handcue.formats.events import printable

if TYPE_CHECKING:
    from rich.progress import Progress, ProgressColumn


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def progress_bar(*columns: "ProgressColumn | str") -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeRemainingColumn

    parts = "{task.description}", BarColumn(), *columns, TimeRemainingColumn()
    return Progress(*parts, console=Console(stderr=True))
