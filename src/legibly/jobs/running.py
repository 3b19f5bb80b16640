"""Running a batch of files: in this process, in several, or on a cluster."""

from collections.abc import Callable, Generator, Iterable
from dataclasses import replace
from typing import Literal

from legibly.errors import InputError, needs_extra
from legibly.jobs.batch import OnPage, OnProgress, run_in_this_process
from legibly.jobs.options import Options
from legibly.jobs.parallel.dispatch import run_on_workers
from legibly.jobs.parallel.job_count import job_count
from legibly.jobs.planning import Task
from legibly.jobs.results import FileResult
from legibly.jobs.text_file import with_text_files
from legibly.network import Model
from legibly.restore import restorer_for, with_own_scale


def run(
    tasks: Iterable[Task],
    model: Model,
    options: Options,
    on_page: OnPage = lambda task, number, count: None,
    cancelled: Callable[[], bool] = lambda: False,
    on_progress: OnProgress = lambda task, share: None,
    *,
    jobs: int | Literal["auto"] = 1,
    scheduler: str | None = None,
) -> Generator[FileResult, None, None]:
    """Restore a batch of files. One that fails does not stop the others.

    Args:
        tasks: From `plan`.
        model: From `legibly.load`.
        options: What to do with each file.
        on_page: Called with the task, the page's number and the page count as each page leaves the network.
        cancelled: Asked many times a second, from any thread. Once it returns True, the run ends, and
            nothing is written of the files that are under way.
        on_progress: Called with the task, and the share of its file that is done, from 0 to 1.
        jobs: How many files to restore at once, each in a process of its own. "auto" chooses by the
            machine's cores and memory, as the command does. A script that sets this must start its work
            under `if __name__ == "__main__":`.
        scheduler: The address of a Dask scheduler, whose workers restore the files instead.
            With workers of either kind, `on_page` and `on_progress` are called when a file is finished.

    Returns:
        An iterator over each file's `FileResult`, in the order of `tasks`. The work advances as it is read.

    Example:
        >>> import legibly
        >>> from legibly import jobs
        >>> from PIL import Image
        >>> Image.new("L", (64, 64), "white").save("blank.png")
        >>> tasks = jobs.plan(["blank.png"], "restored").tasks
        >>> for result in jobs.run(tasks, legibly.load(), jobs.Options(), jobs="auto"):
        ...     print(result.input, result.verdict)
        blank.png skipped
    """
    options = replace(options, settings=with_own_scale(options.settings, restorer_for(model)))
    if options.text and not options.check:
        tasks = with_text_files(tasks)
    tasks = list(tasks)
    if scheduler is not None:
        if jobs not in (1, "auto"):
            raise InputError("On a cluster the workers set how many files run at once, so leave out jobs.")
        with needs_extra("cluster"):
            from legibly.jobs.parallel.cluster import cluster_workers

        with cluster_workers(scheduler, tasks, model, options, cancelled) as cluster:
            yield from run_on_workers(tasks, cluster, on_page, cancelled, on_progress)
    elif (count := job_count(jobs, tasks, options.settings.scale)) > 1:
        from legibly.jobs.parallel.processes import ProcessWorkers

        processes = ProcessWorkers(count, model, options)
        yield from run_on_workers(tasks, processes, on_page, cancelled, on_progress)
    else:
        yield from run_in_this_process(tasks, model, options, on_page, cancelled, on_progress)
