"""Running a batch of files."""

from collections.abc import Callable, Iterable, Iterator

from legibly.jobs.batch import OnPage, OnProgress, run_in_this_process
from legibly.jobs.options import Options
from legibly.jobs.planning import Task
from legibly.jobs.results import FileResult
from legibly.jobs.text_file import with_text_files
from legibly.network import Model


def run(
    tasks: Iterable[Task],
    model: Model,
    options: Options,
    on_page: OnPage = lambda task, number, count: None,
    cancelled: Callable[[], bool] = lambda: False,
    on_progress: OnProgress = lambda task, share: None,
) -> Iterator[FileResult]:
    """Yield each file's result, in order. A file that fails does not stop the others."""
    if options.text and not options.check:
        tasks = with_text_files(tasks)
    yield from run_in_this_process(tasks, model, options, on_page, cancelled, on_progress)
