"""Restoring files in this process. A second thread decodes the next page and writes the last meanwhile."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from legibly.errors import CancelledError, InputError, LegiblyError
from legibly.files.document import Scan
from legibly.jobs.file_job import DecodedPage, FileJob, RestoredPage
from legibly.jobs.options import Options
from legibly.jobs.page_text import RESTORING_AND_READING, PageText, read_page
from legibly.jobs.planning import Task
from legibly.jobs.provenance import ProvenanceReader
from legibly.jobs.results import FileResult
from legibly.network import Model
from legibly.restore import PageRestorer, Progress, RestoreSettings, Result, Verdict, restore, restorer_for

OnPage = Callable[[Task, int, int], object]
OnProgress = Callable[[Task, float], object]


def run_in_this_process(
    tasks: Iterable[Task],
    model: Model,
    options: Options,
    on_page: OnPage,
    cancelled: Callable[[], bool],
    on_progress: OnProgress,
) -> Iterator[FileResult]:
    """`legibly.jobs.run`, one file at a time."""
    reader, restorer = ProvenanceReader(options.password), restorer_for(model)
    open_jobs: list[FileJob] = []

    def decode_all() -> Iterator[DecodedPage]:
        for task in tasks:
            job = FileJob(task, restorer.digest, options, reader)
            open_jobs[:] = [*open_jobs[-1:], job]  # decoding is at most one file ahead of writing
            yield from job.decode_pages()

    pages = decode_all()
    writing: Future[FileResult | None] | None = None
    try:
        # One thread both decodes and writes, since a document must not be used from two.
        with ThreadPoolExecutor(1, "legibly-files") as file_thread:
            decoding = file_thread.submit(next, pages, None)
            while (page := decoding.result()) and not cancelled():
                decoding = file_thread.submit(next, pages, None)
                whole_file = Progress(partial(on_progress, page.job.task), cancelled)
                progress = whole_file.part((page.number - 1) / page.page_count, page.number / page.page_count)
                restored = restore_page(page, restorer, options, progress)
                if isinstance(restored, CancelledError):
                    break
                previous, writing = writing, file_thread.submit(page.job.finish_page, page, restored)
                del restored  # or its pixels would stay in memory all through the next page
                if previous and (result := previous.result()):
                    yield result
                on_page(page.job.task, page.number, page.page_count)
            if writing and (result := writing.result()):
                yield result
    finally:
        for job in open_jobs:
            job.close()


def restore_page(
    page: DecodedPage, restorer: PageRestorer, options: Options, progress: Progress
) -> RestoredPage | LegiblyError:
    """Restore a page's scans and read its text. An error is returned, so that the batch can go on."""
    try:
        if page.text_sources:
            return _restore_and_read(page, restorer, options, progress)
        return RestoredPage(_restore_scans(page, restorer, options, progress), PageText())
    except LegiblyError as error:
        return error
    except MemoryError:
        return InputError("there is not enough memory for a page of this size.")
    except Exception as error:  # OpenCV, for one, has its own exception for lack of memory
        return InputError(f"the page could not be restored ({str(error).strip().rstrip('.')}).")


def _restore_and_read(
    page: DecodedPage, restorer: PageRestorer, options: Options, progress: Progress
) -> RestoredPage:
    assert page.text_sources
    regions = options.settings.regions
    restoring, reading = progress.split(RESTORING_AND_READING)
    in_full = None
    # A text layer covers the whole page. So all of it is restored once more, only to be read.
    if regions and page.needs_text_layer:
        first, restoring = restoring.split([1, 1])
        no_regions = replace(options, settings=replace(options.settings, regions=()))
        in_full = list(zip(page.scans, _restore_scans(page, restorer, no_regions, first), strict=True))
    results = _restore_scans(page, restorer, options, restoring)
    restored = list(zip(page.scans, results, strict=True))
    return RestoredPage(results, read_page(restored, page.text_sources, regions, reading, in_full))


def _restore_scans(
    page: DecodedPage, restorer: PageRestorer, options: Options, progress: Progress
) -> list[Result]:
    parts = progress.split([scan.pixels.size for scan in page.scans])
    return [
        _restore_scan(scan, page, restorer, options.settings_for(scan), part)
        for scan, part in zip(page.scans, parts, strict=True)
    ]


def _restore_scan(
    scan: Scan, page: DecodedPage, restorer: PageRestorer, settings: RestoreSettings, progress: Progress
) -> Result:
    """A figure without blurred text is left alone, whatever the settings. Its result has no reason."""
    if scan.is_figure:
        screening, progress = progress.split((1, 9))
        if not page.job.figure_screen.passes(scan, settings, restorer, screening):
            text_map = (
                restorer.text_map(scan.pixels, progress, scan.pixel_aspect) if page.text_sources else None
            )
            progress.report(1)
            return Result(scan.pixels, Verdict.SKIPPED, changed=False, text_map=text_map)
    return restore(scan.pixels, restorer, settings, progress, scan.pixel_aspect)
