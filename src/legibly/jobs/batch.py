"""Run many files through the network, while a second thread reads the next page and writes the last."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from legibly.errors import CancelledError, InputError, LegiblyError
from legibly.jobs.file_job import FileJob, Outcome, Step
from legibly.jobs.options import Options
from legibly.jobs.page_text import SHARES, PageText, read_page
from legibly.jobs.planning import Task
from legibly.jobs.provenance import Records
from legibly.jobs.results import FileResult
from legibly.jobs.text_file import with_text_files
from legibly.network import Model
from legibly.restore import PageRestorer, Progress, restore, restorer_for, with_own_scale

OnPage = Callable[[Task, int, int], object]
OnProgress = Callable[[Task, float], object]


def run(
    tasks: Iterable[Task],
    model: Model,
    options: Options,
    on_page: OnPage = lambda task, number, count: None,
    cancelled: Callable[[], bool] = lambda: False,
    on_progress: OnProgress = lambda task, share: None,
) -> Iterator[FileResult]:
    """Yield each file's result, in order. A file that fails does not stop the others.

    `on_page(task, number, count)` is called as each page leaves the network, and
    `on_progress(task, share)` as the share of the file that is done rises to 1. `cancelled()` is asked many
    times a second, from any thread. A cancelled or interrupted run writes nothing of the file it was in.
    """
    records, restorer = Records(options.password), restorer_for(model)
    options = replace(options, settings=with_own_scale(options.settings, restorer))
    if options.text and not options.check:
        tasks = with_text_files(tasks)
    unfinished: list[FileJob] = []

    def read() -> Iterator[Step]:
        for task in tasks:
            job = FileJob(task, restorer.digest, options, records)
            unfinished[:] = [*unfinished[-1:], job]  # reading is at most one file ahead of writing
            yield from job.steps()

    steps = read()
    writing: Future[FileResult | None] | None = None
    try:
        # One thread for both, so that no document is ever used from two.
        with ThreadPoolExecutor(1, "legibly-files") as files:
            reading = files.submit(next, steps, None)
            while (step := reading.result()) and not cancelled():
                reading = files.submit(next, steps, None)
                whole_file = Progress(partial(on_progress, step.job.task), cancelled)
                progress = whole_file.part((step.number - 1) / step.count, step.number / step.count)
                outcome = _restore(step, restorer, options, progress)
                if isinstance(outcome, CancelledError):
                    break
                written, writing = writing, files.submit(step.job.take_back, step, outcome)
                del outcome  # or its pixels would be held all through the next page
                if written and (result := written.result()):
                    yield result
                on_page(step.job.task, step.number, step.count)
            if writing and (result := writing.result()):
                yield result
    finally:
        for job in unfinished:
            job.close()


def _restore(
    step: Step, restorer: PageRestorer, options: Options, progress: Progress
) -> Outcome | LegiblyError:
    restoring, reading = progress.split(SHARES if step.sources else (1, 0))
    parts = restoring.split([scan.pixels.size for scan in step.scans])
    try:
        restored = [
            restore(scan.pixels, restorer, options.settings_for(scan), part, scan.pixel_aspect)
            for scan, part in zip(step.scans, parts, strict=True)
        ]
        if not step.sources:
            return Outcome(restored, PageText())
        pairs = list(zip(step.scans, restored, strict=True))
        return Outcome(restored, read_page(pairs, step.sources, options.settings.regions, reading))
    except LegiblyError as error:
        return error
    except MemoryError:
        return InputError("there is not enough memory for a page of this size.")
    except Exception as error:  # OpenCV has its own for lack of memory, and none may end the batch
        return InputError(f"the page could not be restored ({str(error).strip().rstrip('.')}).")
