"""The lessons as notebooks.

A lesson is a jupytext percent file. A cell tagged `task` is the student's to fill in, and the next one
tagged `solution` holds, in a folded block of Python, what could stand in its place.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from legibly.errors import needs_extra
from legibly.files.atomic import writing

with needs_extra("lessons"):
    import jupytext

_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
_CODE = re.compile(r"^```python\n(.*?)\n```$", re.DOTALL | re.MULTILINE)


def lesson_files() -> list[Path]:
    """In order. A wheel has them in this package, and a checkout beside `src`."""
    here = Path(__file__)
    folder = here.with_name("lessons") if here.with_name("lessons").exists() else here.parents[3] / "lessons"
    return sorted(folder.glob("[0-9]_*.py"))


def read_lesson(path: Path, solved: bool = False) -> Any:
    """The notebook, with each task as the student finds it or with its solution in its place."""
    notebook = jupytext.reads(path.read_text(encoding="utf-8"), "py:percent")
    notebook.metadata = {"kernelspec": _KERNEL}
    if solved:
        for task, solution in zip(tagged(notebook, "task"), tagged(notebook, "solution"), strict=True):
            (task.source,) = _CODE.findall(solution.source)
    return notebook


def tagged(notebook: Any, tag: str) -> list[Any]:
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", ())]


def write_notebooks(folder: Path, solved: bool = False) -> Iterator[tuple[Path, bool]]:
    """Each notebook's path, and whether it was written. One that exists may hold work, so it stays."""
    for lesson in lesson_files():
        path = folder / f"{lesson.stem}{'_solved' if solved else ''}.ipynb"
        if missing := not path.exists():
            with writing(path) as temporary:
                temporary.write_text(jupytext.writes(read_lesson(lesson, solved), "ipynb"), encoding="utf-8")
        yield path, missing
