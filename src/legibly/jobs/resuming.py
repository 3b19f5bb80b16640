"""What an earlier run has left to do for a file: the output, the text, both or neither."""

import os
from dataclasses import replace
from typing import NamedTuple

from legibly.errors import OutputError
from legibly.files.atomic import check_writable
from legibly.jobs.options import Options
from legibly.jobs.planning import Task
from legibly.jobs.provenance import Provenance, Records
from legibly.jobs.results import PageResult
from legibly.jobs.text_file import TextFile


class Remaining(NamedTuple):
    earlier: tuple[PageResult, ...] | None  # the pages of the output, if that is done
    text_file: TextFile | None  # if it is still to be written


def remaining(task: Task, options: Options, work: Provenance, records: Records) -> Remaining:
    """Raises `OutputError` if a file that `work` has not made is in the way, or one cannot be written."""
    pages = _earlier_pages(task, options, work, records)
    if not task.text_file:
        return Remaining(pages, None)
    reading = replace(work, options=replace(options, searchable=False).as_text())
    text_file = TextFile(task.text_file, task.input, reading, options.overwrite)
    texts = text_file.earlier(records)
    if pages and texts:
        pages = tuple(replace(page, earlier_text=text) for page, text in zip(pages, texts, strict=True))
    return Remaining(pages, None if texts else text_file)


def _earlier_pages(
    task: Task, options: Options, work: Provenance, records: Records
) -> tuple[PageResult, ...] | None:
    if options.overwrite or not os.path.lexists(task.output):
        check_writable(task.output)
        return None
    earlier = records.of(task.output)
    if not (earlier and earlier.same_work(work)):
        origin = ", made from another input or with another model or options" if earlier else ""
        raise OutputError(f"{task.output} exists{origin}. Pass --overwrite.")
    return earlier.page_results()
