"""The progress bar that all commands share."""

import sys
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

_Item = TypeVar("_Item")


@contextmanager
def progress_bar(description: str, total: float | None) -> Iterator[Callable[..., None]]:
    """Yield `update(completed, total=None, description=None)`. It shows only on a terminal.

    The bar goes to standard error and gives the time left. Lines printed meanwhile appear above it.
    """
    if not sys.stderr.isatty():
        yield lambda completed, total=None, description=None: None
        return

    from rich import progress
    from rich.console import Console
    from rich.table import Column

    with progress.Progress(
        progress.TextColumn(
            "{task.description}", markup=False, table_column=Column(max_width=40, no_wrap=True)
        ),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True, soft_wrap=True),
        refresh_per_second=4,
        speed_estimate_period=300,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        task = bar.add_task(printable(description), total=total)

        def update(completed: float, total: float | None = None, description: str | None = None) -> None:
            bar.update(
                task, completed=completed, total=total, description=description and printable(description)
            )

        yield update


def tracked(description: str, work: Sequence[_Item]) -> Iterator[_Item]:
    """Yield the items of `work`, while a progress bar counts them."""
    with progress_bar(description, len(work)) as show:
        for done, item in enumerate(work):
            show(done)
            yield item


def printable(text: str) -> str:
    """Text with its control characters escaped, so that a file name cannot send terminal commands."""
    return "".join(c if c.isprintable() or unicodedata.category(c) == "Zs" else ascii(c)[1:-1] for c in text)
