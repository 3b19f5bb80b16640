"""Turns the lessons' source files into Jupyter notebooks.

A lesson is a Python file in jupytext's percent format. A cell tagged `task` is the student's to fill in.
The next cell tagged `solution` holds one block of Python that can take its place. Every answer and every
solution is folded inside `<details>`, and nothing else is.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from legibly.errors import OutputError, needs_extra
from legibly.files.atomic import writing

with needs_extra("lessons"):
    import jupytext

# Answers and solutions are folded for the student to open, are also put in the tasks' cells, or are left out.
Answers = Literal["folded", "solved", "removed"]

_JUPYTER_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
_PYTHON_BLOCK = re.compile(r"^```python\n(.*?)\n```$", re.DOTALL | re.MULTILINE)
_FOLDED_ANSWER = re.compile(r"<details>.*?</details>\s*", re.DOTALL)


def lesson_files() -> list[Path]:
    """The lessons' source files, in order. A wheel has them in this package, and a checkout beside `src`."""
    here = Path(__file__)
    folder = here.with_name("lessons") if here.with_name("lessons").exists() else here.parents[3] / "lessons"
    return sorted(folder.glob("[0-9]_*.py"))


def read_lesson(path: Path, answers: Answers = "folded") -> Any:
    """The lesson in the source file `path`, as an `nbformat` notebook."""
    return parse_lesson(path.read_text(encoding="utf-8"), answers)


def parse_lesson(source: str, answers: Answers = "folded") -> Any:
    """The lesson with this source text, as an `nbformat` notebook."""
    notebook = jupytext.reads(source, "py:percent")
    notebook.metadata = {"kernelspec": _JUPYTER_KERNEL}
    if answers == "solved":
        for task, solution in zip(tagged(notebook, "task"), tagged(notebook, "solution"), strict=True):
            (task.source,) = _PYTHON_BLOCK.findall(solution.source)
    elif answers == "removed":
        for cell in notebook.cells:
            cell.source = _FOLDED_ANSWER.sub("", cell.source).rstrip()
        notebook.cells = [cell for cell in notebook.cells if cell.source]
    return notebook


def tagged(notebook: Any, tag: str) -> list[Any]:
    """The notebook's cells that have this tag."""
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", ())]


def write_notebooks(folder: Path, answers: Answers = "folded") -> Iterator[tuple[Path, bool]]:
    """Write each lesson into `folder`, and yield its path and whether it was written.

    A notebook that is there already may hold a student's work, so it is never replaced.
    """
    if answers == "removed":
        _require_no_answers(folder)
    for lesson in lesson_files():
        path = folder / f"{lesson.stem}{'_solved' if answers == 'solved' else ''}.ipynb"
        if missing := not path.exists():
            with writing(path) as temporary:
                temporary.write_text(jupytext.writes(read_lesson(lesson, answers), "ipynb"), encoding="utf-8")
        yield path, missing


def _require_no_answers(folder: Path) -> None:
    """Refuse a folder that holds a lesson with answers: an earlier copy, a checkpoint or an exported page."""
    names = tuple(lesson.stem for lesson in lesson_files())
    for path in sorted(path for path in folder.rglob("*") if path.name.startswith(names) and path.is_file()):
        try:
            has_answers = b"<details>" in path.read_bytes()
        except OSError as error:
            raise OutputError(f"Cannot tell whether {path} holds answers: {error.strerror}.") from None
        if has_answers:
            raise OutputError(f"{path} holds answers, so write the copy without them to another folder.")
