"""What an earlier run has left to do for a file: the output, the text, both or neither."""

import os
from dataclasses import replace
from typing import NamedTuple

from legibly.errors import OutputError
from legibly.files.atomic import check_writable
from legibly.jobs.options import Options
from legibly.jobs.planning import Task
from legibly.jobs.provenance import Provenance, ProvenanceReader
from legibly.jobs.results import PageResult
from legibly.jobs.text_file import TextFile


class RemainingWork(NamedTuple):
    earlier_pages: tuple[PageResult, ...] | None  # None if the output is still to be written
    text_file: TextFile | None  # None if it is done, or not asked for


def remaining_work(
    task: Task, options: Options, provenance: Provenance, reader: ProvenanceReader
) -> RemainingWork:
    """Compare the files that exist with the `provenance` that this run would give them.

    Raises `OutputError` if a file of another origin is in the way, or a missing one cannot be written.
    """
    pages = _earlier_pages(task, options, provenance, reader)
    if not task.text_file:
        return RemainingWork(pages, None)
    # The text file is the same with and without a text layer in the output.
    text_provenance = replace(provenance, options=replace(options, searchable=False).as_text())
    text_file = TextFile(task.text_file, task.input, text_provenance, options.overwrite, reader)
    page_lines = text_file.earlier_lines()
    if pages and page_lines:
        pages = tuple(replace(page, lines=lines) for page, lines in zip(pages, page_lines, strict=True))
    return RemainingWork(pages, None if page_lines else text_file)


def _earlier_pages(
    task: Task, options: Options, provenance: Provenance, reader: ProvenanceReader
) -> tuple[PageResult, ...] | None:
    if options.overwrite or not os.path.lexists(task.output):
        check_writable(task.output)
        return None
    earlier = reader.read(task.output)
    if not (earlier and provenance.same_work(earlier)):
        origin = ", made from another input or with another model or options" if earlier else ""
        raise OutputError(f"{task.output} exists{origin}. Pass --overwrite.")
    return earlier.page_results()
