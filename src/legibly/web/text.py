"""The text of one page of a finished job.

It is read from the result on request, so the picture never waits for it and is not restored twice.
"""

from legibly.files.document import Scan, Unexamined
from legibly.files.lines import Line
from legibly.files.opening import decoding, open_document
from legibly.jobs import PageResult
from legibly.jobs.page_text import read_page, text_sources
from legibly.network import Model
from legibly.restore import Progress, Result, Verdict, restorer_for
from legibly.web.job import Job


def read_lines(job: Job, page: PageResult, model: Model, progress: Progress) -> tuple[Line, ...]:
    """The page's lines, in reading order. A page that failed or was not asked for has none."""
    assert page.page
    if page.verdict is Verdict.FAILED or not any(page.page in each for each in job.options.page_ranges()):
        return ()
    with open_document(job.output, job.options.password, job.name) as document, decoding(job.name):
        try:
            scans, unexamined = document.scans(page.page - 1), None
        except Unexamined as reason:
            scans, unexamined = [], reason
        scans += document.figures(page.page - 1)
        sources = text_sources(document, page.page - 1, unexamined)
    restored = [(scan, _as_result(scan, page, model, progress)) for scan in scans]
    return read_page(restored, sources, job.options.settings.regions, progress).lines


def _as_result(scan: Scan, page: PageResult, model: Model, progress: Progress) -> Result:
    """A restored scan with its unreliable boxes, and the text map, which keeps textures from being read."""
    text_map = restorer_for(model).text_map(scan.pixels, progress, scan.pixel_aspect)
    boxes = scan.boxes_in_pixels(page.unreliable)
    return Result(scan.pixels, page.verdict, changed=False, unreliable=boxes, text_map=text_map)
