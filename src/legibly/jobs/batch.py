"""Run many files through the network, while a second thread reads the next page and writes the last."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from legibly.errors import InputError, LegiblyError
from legibly.jobs.file_job import FileJob, Step
from legibly.jobs.options import Options
from legibly.jobs.planning import Task
from legibly.jobs.provenance import Records
from legibly.jobs.results import FileResult
from legibly.network import Model
from legibly.restore import Restored, restore

OnPage = Callable[[Task, int, int], object]


def run(
    tasks: Iterable[Task],
    model: Model,
    options: Options,
    on_page: OnPage = lambda task, number, count: None,
    cancelled: Callable[[], bool] = lambda: False,
) -> Iterator[FileResult]:
    """Yield each file's result, in order. A file that fails does not stop the others.

    `on_page(task, number, count)` is called as each page leaves the network, and `cancelled()` before
    each goes in. A cancelled or interrupted run writes nothing of the file it was in.
    """
    records = Records(options.password)
    unfinished: list[FileJob] = []

    def read() -> Iterator[Step]:
        for task in tasks:
            job = FileJob(task, model.digest, options, records)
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
                outcome = _restore(step, model, options)
                written, writing = writing, files.submit(step.job.take_back, step, outcome)
                if written and (result := written.result()):
                    yield result
                on_page(step.job.task, step.number, step.count)
            if writing and (result := writing.result()):
                yield result
    finally:
        for job in unfinished:
            job.close()


def _restore(step: Step, model: Model, options: Options) -> list[Restored] | LegiblyError:
    try:
        return [restore(scan.pixels, model, options.settings) for scan in step.scans]
    except LegiblyError as error:
        return error
    except MemoryError:
        return InputError("there is not enough memory for a page of this size.")
    except Exception as error:  # OpenCV has its own for lack of memory, and none may end the batch
        return InputError(f"the page could not be restored ({str(error).strip().rstrip('.')}).")
