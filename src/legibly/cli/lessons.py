"""`legibly lessons`."""

from pathlib import Path
from typing import Annotated

import typer

from legibly.cli.progress import printable
from legibly.errors import InputError, needs_extra


def lessons(
    folder: Annotated[Path, typer.Argument(help="Where to write them. A notebook that is there stays.")],
    solutions: Annotated[bool, typer.Option("--solutions", help="With every task filled in.")] = False,
    no_answers: Annotated[
        bool, typer.Option("--no-answers", help="Without any answer or solution, to hand out to a class.")
    ] = False,
) -> None:
    """Write a short course on convolutional networks, as Jupyter notebooks."""
    with needs_extra("lessons"):
        from legibly.teaching.notebooks import Answers, write_notebooks

    if solutions and no_answers:
        raise InputError("Pass --solutions or --no-answers, not both.")
    answers: Answers = "solved" if solutions else "removed" if no_answers else "folded"
    for path, written in write_notebooks(folder, answers):
        name = printable(str(path))
        print(f"Wrote {name}" if written else f"Kept {name}, which was there already")
    print("To begin, run `jupyter lab` in that folder and open the first.")
