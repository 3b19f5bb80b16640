"""Tables for a terminal and for a notebook. The first row holds the titles, and all cells are plain text."""

from collections.abc import Sequence
from html import escape


def text_table(rows: Sequence[Sequence[str]], caption: str) -> str:
    """The rows in aligned columns, with the caption below."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join([*("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows), "", caption])


def html_table(rows: Sequence[Sequence[str]], caption: str = "") -> str:
    """The rows as HTML, with the caption below."""

    def line(tag: str, cells: Sequence[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    body = "".join(line("td", row) for row in rows[1:])
    return f"<table>{line('th', rows[0])}{body}</table><p>{escape(caption)}</p>"
