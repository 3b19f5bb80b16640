"""The report: a CSV file with a row for each page."""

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
from legibly.restore import Verdict

_COLUMNS = ["input", "page", "verdict", "reason", "unreliable", "output"]
_ENCODING = "utf-8-sig"  # Excel needs the byte order mark to read UTF-8


@contextmanager
def csv_report(path: Path, tasks: Sequence[Task], overwrite: bool) -> Iterator[Callable[[FileResult], None]]:
    """Yield a function that adds a file's pages. The report appears when the block ends without an error."""
    if formats.by_name(path) or any(task.input.resolve() == path.resolve() for task in tasks):
        raise InputError(f"The report is a CSV file, and {path} names an image or a PDF.")
    if any(task.text_file and task.text_file.resolve() == path.resolve() for task in tasks):
        raise InputError(f"{path} is where the text will go. Name another report.")
    if os.path.lexists(path) and not (overwrite or _is_earlier_report(path, tasks)):
        raise InputError(
            f"{path} exists, and is not Legibly's own report on these files. Name another, or delete it."
        )
    check_writable(path)
    with writing(path) as temporary, temporary.open("w", encoding=_ENCODING, newline="") as file:
        table = csv.writer(file)
        table.writerow(_COLUMNS)

        def add(result: FileResult) -> None:
            for row in result.rows():
                row["unreliable"] = "; ".join(" ".join(map(str, box)) for box in row["unreliable"])
                table.writerow(_as_cell(str(row[column] or "")) for column in _COLUMNS)

        yield add


def _is_earlier_report(path: Path, tasks: Sequence[Task]) -> bool:
    """Whether a resumed run may replace `path`: it has just our columns and rows, for just these inputs.

    It may also list inputs that have been deleted since.
    """
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file can raise)
        return False
    listed = set()
    csv.field_size_limit(2**31 - 1)  # a page can have thousands of boxes
    try:
        with path.open(encoding=_ENCODING, newline="") as file:
            rows = filter(any, csv.reader(file))
            if next(rows, None) != _COLUMNS:
                return False
            for row in rows:
                if len(row) != len(_COLUMNS) or row[_COLUMNS.index("verdict")] not in list(Verdict):
                    return False
                listed.add(row[0])
    except (OSError, UnicodeError, csv.Error):
        return False
    others = listed - {_as_cell(task.shown_input or str(task.input)) for task in tasks}
    is_unrelated = bool(listed) and others == listed
    return not is_unrelated and not any(os.path.lexists(name.removeprefix("'")) for name in others)


def _as_cell(text: str) -> str:
    """Escape what is not Unicode, and what a spreadsheet would run as a formula. File names can be both."""
    text = text.encode(errors="backslashreplace").decode()
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text
