"""The report by page, as a spreadsheet."""

import csv
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from legibly.errors import InputError
from legibly.files import formats
from legibly.files.atomic import check_writable, writing
from legibly.jobs.planning import Task
from legibly.jobs.results import FileResult

_COLUMNS = ("input", "page", "verdict", "reason", "unreliable", "output")


@contextmanager
def csv_report(path: Path, tasks: Sequence[Task], overwrite: bool) -> Iterator[Callable[[FileResult], None]]:
    """Yield a function that adds a file's pages. Excel needs the byte order mark to read UTF-8."""
    if formats.by_name(path) or any(task.input.resolve() == path.resolve() for task in tasks):
        raise InputError(f"The report is a CSV file, and {path} names an image or a PDF.")
    if any(task.text_file and task.text_file.resolve() == path.resolve() for task in tasks):
        raise InputError(f"{path} is where the text will go. Name another report.")
    if os.path.lexists(path) and not overwrite:
        raise InputError(f"{path} exists. Name another report, or pass --overwrite.")
    check_writable(path)
    with (
        writing(path) as temporary,
        temporary.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file,
    ):
        table = csv.writer(file)
        table.writerow(_COLUMNS)

        def add(result: FileResult) -> None:
            for row in result.rows():
                row["unreliable"] = "; ".join(" ".join(map(str, box)) for box in row["unreliable"])
                table.writerow(_as_text(str(row[column] or "")) for column in _COLUMNS)

        yield add


def _as_text(cell: str) -> str:
    """A spreadsheet would run a file name that looks like a formula."""
    return "'" + cell if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
