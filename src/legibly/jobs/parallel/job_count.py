"""How many files this machine restores at once."""

from collections.abc import Sequence
from numbers import Integral
from typing import Literal

from legibly.errors import InputError
from legibly.jobs.planning import Task
from legibly.kernels.pool import thread_count

_THREADS_PER_JOB = 2
_BYTES_PER_JOB = 2 * 10**9  # a blurred A4 page at 300 dpi takes under 1 GB, and 100 megapixels take 4 GB


def job_count(asked: int | Literal["auto"], tasks: Sequence[Task], scale: int) -> int:
    """The number of worker processes. With 1, the calling process does the work itself."""
    if asked != "auto":
        if not (isinstance(asked, Integral) and asked >= 1):
            raise InputError(f"jobs is a whole number from 1, or 'auto', not {asked!r}.")
        return min(int(asked), len(tasks))
    by_cores = min(thread_count() // _THREADS_PER_JOB, len(tasks))
    if by_cores <= 1:
        return 1
    # One long PDF among a few photos is done soonest with all the threads.
    sizes = [_size(task) for task in tasks]
    by_work = round(sum(sizes) / max(*sizes, 1))
    by_memory = available_memory() // (_BYTES_PER_JOB * scale)
    return max(min(by_cores, by_work, by_memory), 1)


def available_memory() -> int:
    """The bytes that can be used without swapping, and without passing a container's limit."""
    import proclimits
    import psutil

    on_machine, limit = psutil.virtual_memory().available, proclimits.get_memory_budget()
    return min(on_machine, limit.available) if limit else on_machine


def _size(task: Task) -> int:
    try:
        return task.input.stat().st_size
    except OSError:  # whoever opens it reports why
        return 0
