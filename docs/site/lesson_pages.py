"""The lessons as pages of the site."""

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from legibly.teaching.notebooks import parse_lesson, tagged

NOTE = """```{note}
This page is for reading. The output under each task is that of its solution. To do the tasks yourself,
[get the notebooks](../docs/lessons.md).
```"""


def as_notebook(source: str) -> NotebookNode:
    """A lesson that shows each task undone, but runs its solution unseen, so that every figure is drawn."""
    notebook = parse_lesson(source, "solved")
    for solved, undone in zip(tagged(notebook, "task"), tagged(parse_lesson(source), "task"), strict=True):
        notebook.cells.insert(
            notebook.cells.index(solved), new_markdown_cell(f"```python\n{undone.source}\n```")
        )
        solved.metadata["tags"] = ["remove-input"]
    title, _, introduction = notebook.cells[0].source.partition("\n")
    notebook.cells[0].source = f"{title}\n\n{NOTE}\n{introduction}"
    return notebook
