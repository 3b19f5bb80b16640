"""Printing what `legibly deblur` has done: JSON to standard output, and text for people to standard error."""

import json
import sys
from collections import Counter

from legibly.cli.progress import printable
from legibly.errors import OutputError
from legibly.jobs import FileResult
from legibly.restore import Verdict

_MOST_LISTED_BOXES = 3


def print_json(result: FileResult, with_text: bool) -> None:
    """A line for each page."""
    try:
        print(*map(json.dumps, result.rows(with_text)), sep="\n", flush=True)
    except OSError as error:
        raise OutputError(f"Cannot write to standard output: {error.strerror}.") from error


def print_result(result: FileResult) -> None:
    """A line for the file, and notes on its pages."""
    lines = [str(result.error)] if result.error else [_headline(result), *(f"  {n}" for n in _notes(result))]
    print(*map(printable, lines), sep="\n", file=sys.stderr)


class BatchSummary:
    """Counts files and verdicts. As a string, it is the last line of a batch."""

    def __init__(self, own_outputs: int) -> None:
        self.files, self.done_earlier, self.own_outputs = 0, 0, own_outputs
        self.verdicts: Counter[Verdict] = Counter()

    def add(self, result: FileResult) -> None:
        self.files += 1
        self.done_earlier += result.earlier
        self.verdicts.update(page.verdict for page in result.pages)

    def __str__(self) -> str:
        counts = [
            f"{count if verdict is Verdict.FAILED else _counted(count, 'page')} {verdict}"
            for verdict in Verdict
            if (count := self.verdicts[verdict])
        ]
        text = f"{_counted(self.files, 'file')}: {', '.join(counts) or 'nothing to do'}."
        if self.done_earlier:
            text += f" Done in an earlier run: {_counted(self.done_earlier, 'file')}."
        if self.own_outputs:
            text += f" Left out as Legibly's own output: {_counted(self.own_outputs, 'file')}."
        return text


def _headline(result: FileResult) -> str:
    """Such as `scan.pdf: 2 restored, 1 sharp -> scan.legibly.pdf`."""
    counts = Counter(page.verdict for page in result.pages)
    verdicts = ", ".join(f"{count} {verdict}" for verdict, count in counts.items())
    line = f"{result.input}: {verdicts if len(result.pages) > 1 else result.verdict}"
    if written := [str(path) for path in (result.output, result.text_file) if path]:
        line += f" -> {', '.join(written)}"
    return f"{line} (done earlier)" if result.earlier else line


def _notes(result: FileResult) -> list[str]:
    """Each page's reason and unreliable boxes. Pages with the same note share a line."""
    pages: dict[str, list[str]] = {}
    for page in result.pages:
        note = page.reason
        if len(page.unreliable) > _MOST_LISTED_BOXES:
            note += f", in {len(page.unreliable)} boxes, which --json lists"
        elif page.unreliable:
            note += f", in {', '.join(map(str, page.unreliable))}"
        if note:
            pages.setdefault(note, []).append(str(page.page))
    if len(result.pages) == 1:
        return list(pages)
    return [
        f"{_plural('page', len(numbers))} {', '.join(numbers)}: {note}" for note, numbers in pages.items()
    ]


def _counted(count: int, noun: str) -> str:
    return f"{count} {_plural(noun, count)}"


def _plural(noun: str, count: int) -> str:
    return noun if count == 1 else f"{noun}s"
