"""Handing files to an executor, collecting the results in order, and retrying those whose worker died."""

import logging
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import AbstractContextManager, closing, suppress
from queue import Empty, SimpleQueue
from typing import Protocol

from legibly.errors import CancelledError, LegiblyError
from legibly.jobs.batch import OnPage, OnProgress
from legibly.jobs.parallel.worker import WorkerReply
from legibly.jobs.planning import Task
from legibly.jobs.results import FileResult
from legibly.restore import Progress

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.1  # between two questions to `cancelled`

_TaskQueue = deque[tuple[int, Task]]  # each with its index in the batch


class Workers(Protocol):
    """Processes on this machine, or a cluster."""

    capacity: int  # how many files to hand out at a time

    def executor(self, capacity: int) -> AbstractContextManager[Executor]:
        """An executor for that many files at a time. Leaving the block stops the work on them."""

    def submit(self, executor: Executor, task: Task) -> Future[WorkerReply]: ...

    def reply(self, task: Task, future: Future[WorkerReply]) -> WorkerReply:
        """The outcome of a finished future. Raises `BrokenExecutor` if the worker died."""


def run_on_workers(
    tasks: Sequence[Task],
    workers: Workers,
    on_page: OnPage,
    cancelled: Callable[[], bool],
    on_progress: OnProgress,
) -> Iterator[FileResult]:
    """`legibly.jobs.run`, several files at a time. The workers do not wait for a slow file."""
    finished: dict[int, WorkerReply] = {}
    next_index = 0
    replies = _with_retries(deque(enumerate(tasks)), workers, Progress(cancelled=cancelled))
    with suppress(CancelledError), closing(replies):
        for index, reply in replies:
            finished[index], page_count = reply, len(reply.result.pages)
            on_progress(tasks[index], 1)
            for number in range(1, page_count + 1):
                on_page(tasks[index], number, page_count)
            while next_index in finished:
                result, warnings = finished.pop(next_index)
                next_index += 1
                for message in warnings:
                    log.warning("%s", message)
                yield result


def _with_retries(
    waiting: _TaskQueue, workers: Workers, progress: Progress
) -> Generator[tuple[int, WorkerReply], None, None]:
    """Yield each task's index and reply, as it finishes.

    A worker that dies, usually for lack of memory, can take other files down with its own. So each
    interrupted file is tried again alone, and fails only if its worker dies then too.
    """
    capacity = workers.capacity
    while interrupted := (yield from _until_worker_dies(waiting, workers, capacity, progress)):
        log.warning("A worker died, perhaps for lack of memory. The interrupted files are done again.")
        any_failed = False
        while interrupted:
            for index, task in (yield from _until_worker_dies(interrupted, workers, 1, progress)):
                any_failed = True
                yield index, _failure(task, "its worker died, perhaps for lack of memory")
        if not any_failed:  # each fits in memory, but not all of them together
            capacity = max(capacity // 2, 1)
        if not waiting:
            break


def _until_worker_dies(
    waiting: _TaskQueue, workers: Workers, capacity: int, progress: Progress
) -> Generator[tuple[int, WorkerReply], None, _TaskQueue]:
    """Take tasks from `waiting` and yield their replies. Return the tasks that a death has interrupted."""
    running: dict[Future[WorkerReply], tuple[int, Task]] = {}
    done: SimpleQueue[Future[WorkerReply]] = SimpleQueue()
    interrupted: _TaskQueue = deque()
    with workers.executor(capacity) as executor:
        while running or (waiting and not interrupted):
            progress.check()
            if waiting and not interrupted and len(running) < capacity:
                index, task = waiting.popleft()
                try:
                    future = workers.submit(executor, task)
                except BrokenExecutor:
                    interrupted.append((index, task))
                else:
                    running[future] = index, task
                    future.add_done_callback(done.put)
                continue
            try:
                future = done.get(timeout=_POLL_SECONDS)
            except Empty:
                continue
            index, task = running.pop(future)
            try:
                reply = workers.reply(task, future)
            except BrokenExecutor:
                interrupted.append((index, task))
                continue
            except LegiblyError:  # about the whole run: a file's own errors come in its result
                raise
            except Exception as error:
                reply = _failure(task, f"its worker failed ({error!r})")
            yield index, reply
    return interrupted


def _failure(task: Task, cause: str) -> WorkerReply:
    error = LegiblyError(f"{task.name} could not be restored: {cause}.")
    return WorkerReply(FileResult.failure(task.reported_input, error), [])
