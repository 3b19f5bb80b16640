"""The lessons as pages of the site."""

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from legibly.teaching.notebooks import parse_lesson, tagged


def as_notebook(source: str) -> NotebookNode:
    """A lesson that shows each task undone, but runs its solution unseen, so that every figure is drawn."""
    notebook = parse_lesson(source, "solved")
    for solved, undone in zip(tagged(notebook, "task"), tagged(parse_lesson(source), "task"), strict=True):
        notebook.cells.insert(
            notebook.cells.index(solved), new_markdown_cell(f"```python\n{undone.source}\n```")
        )
        solved.metadata["tags"] = ["remove-input"]
    return notebook
