"""`legibly lessons`."""

from pathlib import Path
from typing import Annotated

import typer

from legibly.cli.progress import printable


def lessons(
    folder: Annotated[Path, typer.Argument(help="Where to write them. A notebook that is there stays.")],
    solutions: Annotated[bool, typer.Option("--solutions", help="With every task filled in.")] = False,
) -> None:
    """Write three lessons and a challenge as Jupyter notebooks."""
    from legibly.teaching.notebooks import write_notebooks

    for path, written in write_notebooks(folder, solutions):
        name = printable(str(path))
        print(f"Wrote {name}" if written else f"Kept {name}, which was there already")
    print("To begin, run `jupyter lab` in that folder and open the first.")
