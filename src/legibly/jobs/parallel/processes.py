"""Workers that are processes on this machine.

They are spawned on every system, as Windows and macOS require: forking a process with threads is unsafe.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any

from legibly.errors import CancelledError, InputError
from legibly.jobs.options import Options
from legibly.jobs.parallel.worker import FileWorker, WorkerReply, pickle_model
from legibly.jobs.planning import Task
from legibly.kernels.pool import thread_count
from legibly.network import Model
from legibly.signals import on_termination

_MOST_ON_WINDOWS = 61  # processes in a `ProcessPoolExecutor`
_SPAWN = multiprocessing.get_context("spawn")


class ProcessWorkers:
    """`count` processes, which share the threads that this one would use."""

    def __init__(self, count: int, model: Model, options: Options) -> None:
        self.capacity = min(count, _MOST_ON_WINDOWS) if os.name == "nt" else count
        self._options = options
        # In shared memory. As an argument it would fill a pipe, and the workers would start one by one.
        pickled = pickle_model(model)
        self._pickled_model: Any = _SPAWN.RawArray("c", len(pickled))
        self._pickled_model.raw = pickled

    @contextmanager
    def executor(self, capacity: int) -> Iterator[Executor]:
        # Nothing is sent. The pipe closes when the block ends or this process dies, and the workers stop.
        workers_end, our_end = _SPAWN.Pipe(duplex=False)
        arguments: Any = self._pickled_model, self._options, max(thread_count() // capacity, 1), workers_end
        with workers_end, ProcessPoolExecutor(capacity, _SPAWN, _start_worker, arguments) as pool, our_end:
            with _ctrl_c_deferred(), suppress(BrokenExecutor):
                started = [pool.submit(os.getpid) for _ in range(capacity)]  # each call spawns a worker
                if capacity == 1 and started[0].exception():
                    raise InputError(
                        "A worker process could not start. In a script, begin the work under "
                        '`if __name__ == "__main__":`.'
                    )
            yield pool

    def submit(self, executor: Executor, task: Task) -> Future[WorkerReply]:
        return executor.submit(_restore_file, task)

    def reply(self, task: Task, future: Future[WorkerReply]) -> WorkerReply:
        try:
            return future.result()
        except CancelledError as error:  # SIGTERM was sent to that worker alone
            raise BrokenExecutor from error


@contextmanager
def _ctrl_c_deferred() -> Iterator[None]:
    """A new process inherits this, so that Ctrl-C cannot hit it with a traceback while it starts."""
    if not hasattr(signal, "pthread_sigmask"):  # Windows
        yield
        return
    previous = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous)


# The rest runs in the worker processes.

_worker: FileWorker
_stop = threading.Event()
_busy = threading.Lock()  # held while a file is under way


def _start_worker(pickled_model: Any, options: Options, threads: int, from_parent: Connection) -> None:
    global _worker
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent gets Ctrl-C too, and closes the pipe
    on_termination(lambda *_: threading.Thread(target=_exit_cleanly).start())
    threading.Thread(target=_watch_parent, args=[from_parent], daemon=True).start()
    _worker = FileWorker(pickled_model.raw, options, threads, _stop)


def _restore_file(task: Task) -> WorkerReply:
    with _busy:
        return _worker.restore_file(task)


def _watch_parent(from_parent: Connection) -> None:
    with suppress(EOFError, OSError):
        from_parent.recv_bytes()
    _stop.set()
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()  # a parent that lives shuts the pool down, but one that was killed cannot
    _exit_cleanly()


def _exit_cleanly() -> None:
    """End this process once the file under way has been dropped or written, so no temporary file stays."""
    _stop.set()
    with _busy:
        os._exit(1)
