"""Workers of a Dask cluster. They must see the files under the same paths as this machine does."""

import logging
import os
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import distributed

from legibly import __version__
from legibly.errors import CancelledError, EncryptedError, InputError, LegiblyError
from legibly.jobs.batch import run_in_this_process
from legibly.jobs.options import Options
from legibly.jobs.parallel.worker import FileWorker, WorkerReply, pickle_model
from legibly.jobs.planning import Task
from legibly.jobs.results import FileResult
from legibly.network import Model

log = logging.getLogger(__name__)

_CONNECT_SECONDS = 10
_LEAST_CAPACITY = 1000  # files handed to the scheduler at a time: enough for workers that join later


@contextmanager
def cluster_workers(
    address: str, tasks: Sequence[Task], model: Model, options: Options, cancelled: Callable[[], bool]
) -> Iterator["ClusterWorkers"]:
    """Connect to the scheduler and give its workers the model. At the end they drop it, and their files."""
    if not address.rpartition("://")[2].strip():
        raise InputError("Cannot connect to a Dask scheduler without its address, such as tcp://HOST:8786.")
    plugin = _Plugin(pickle_model(model), replace(options, password=""))
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"Cannot connect to a Dask scheduler at {address}: {_clause(error)}.") from error
    try:
        try:
            _check_workers(client, tasks, writes=not options.check)
            client.register_plugin(plugin)
        except LegiblyError:
            raise
        except Exception as error:  # whatever a worker raised, such as a failed import
            raise InputError(f"The cluster's workers cannot run Legibly: {_clause(error)}.") from error
        threads = sum(client.nthreads().values())
        if not threads:
            log.warning("The cluster has no workers yet. Waiting for them.")
        yield ClusterWorkers(
            client, plugin.name, model, options, cancelled, max(2 * threads, _LEAST_CAPACITY)
        )
    finally:
        if client.status == "running":
            with suppress(OSError, ValueError):  # the scheduler has gone, or never had the plugin
                client.unregister_worker_plugin(plugin.name)
        client.close()


@dataclass
class ClusterWorkers:
    client: distributed.Client
    plugin_name: str
    model: Model
    options: Options
    cancelled: Callable[[], bool]
    capacity: int

    @contextmanager
    def executor(self, capacity: int) -> Iterator[Executor]:
        executor = self.client.get_executor(pure=False)
        try:
            yield executor
        finally:
            if self.client.status == "running":
                executor.shutdown(wait=False)  # cancels the files that have not begun

    def submit(self, executor: Executor, task: Task) -> Future[WorkerReply]:
        self._check_connection()
        absolute = replace(  # a worker has another working directory
            task,
            input=task.input.absolute(),
            output=task.output.absolute(),
            text_file=task.text_file and task.text_file.absolute(),
            shown_input=str(task.reported_input),
            shown_output=str(task.reported_output),
        )
        return executor.submit(partial(_restore_file, self.plugin_name, absolute))

    def reply(self, task: Task, future: Future[WorkerReply]) -> WorkerReply:
        self._check_connection(is_lost=future.cancelled())
        try:
            result, warnings = future.result()
        except distributed.KilledWorker as error:  # Dask has already tried other workers
            raise BrokenExecutor from error
        if isinstance(result.error, EncryptedError) and self.options.password:
            return WorkerReply(self._restore_here(task), [])
        return _with_paths_as_given(task, result, warnings)

    def _restore_here(self, task: Task) -> FileResult:
        """The password is never sent, so a file that needs it is restored on this machine."""

        def ignore(*_: object) -> None: ...

        results = list(run_in_this_process([task], self.model, self.options, ignore, self.cancelled, ignore))
        if not results:
            raise CancelledError("The work was cancelled.")
        return results[0]

    def _check_connection(self, is_lost: bool = False) -> None:
        if is_lost or self.client.status != "running":
            raise LegiblyError("The connection to the scheduler was lost. Run this again to resume.")


def _with_paths_as_given(task: Task, result: FileResult, warnings: list[str]) -> WorkerReply:
    """Undo `submit`'s absolute paths, so that results and messages are those of a run on one machine."""

    def as_given(message: str) -> str:
        for path in filter(None, (task.output, task.text_file)):
            message = message.replace(str(path.absolute()), str(path))
        return message

    if result.error:
        result = FileResult.failure(result.input, type(result.error)(as_given(str(result.error))))
    result = replace(result, text_file=result.text_file and task.text_file)
    return WorkerReply(result, list(map(as_given, warnings)))


def _check_workers(client: distributed.Client, tasks: Sequence[Task], writes: bool) -> None:
    """Refuse workers with another version, or without the shared disk. Results would be left on their own."""
    with ExitStack() as stack:
        paths: dict[Path, Path] = {}  # what the workers must find, and the folder or file that it stands for
        if first := next((task for task in tasks if os.path.lexists(task.input)), None):
            paths[first.input.absolute()] = first.input.absolute()
        if first and writes:
            folder = next(filter(os.path.exists, first.output.absolute().parents), Path())
            with suppress(OSError):  # each file will report that the folder cannot be written
                probe = stack.enter_context(tempfile.NamedTemporaryFile(prefix=".legibly-", dir=folder))
                paths[Path(probe.name)] = folder
        for worker, (version, missing) in client.run(_version_and_missing, list(paths)).items():
            if version != __version__:
                raise InputError(f"The worker at {worker} has Legibly {version}, and this is {__version__}.")
            if missing:
                raise InputError(
                    f"The worker at {worker} does not share {paths[missing[0]]} with this machine."
                )


def _clause(error: Exception) -> str:
    """An exception's message, to end a sentence with."""
    return " ".join(str(error).split()).rstrip(".") or type(error).__name__


# The rest runs on the workers.


class _Plugin(distributed.WorkerPlugin):
    """Takes the model to each worker once, also to those that join later or are restarted."""

    def __init__(self, pickled_model: bytes, options: Options) -> None:
        self.name = f"legibly-{uuid.uuid4().hex}"  # several runs may share a cluster
        self._pickled_model, self._options = pickled_model, options

    def setup(self, worker: distributed.Worker) -> None:
        options = replace(self._options, password=os.environ.get("LEGIBLY_PASSWORD", ""))
        self._stop = threading.Event()
        # Dask runs one task on each of a worker's threads, so a file takes just that one.
        self.file_worker = FileWorker(self._pickled_model, options, threads=1, stop=self._stop)

    def teardown(self, worker: distributed.Worker) -> None:
        self._stop.set()


def _restore_file(plugin_name: str, task: Task) -> WorkerReply:
    plugin = distributed.get_worker().plugins.get(plugin_name)
    if isinstance(plugin, _Plugin):
        with suppress(CancelledError):
            return plugin.file_worker.restore_file(task)
    raise distributed.Reschedule  # this worker is shutting down, or the run has ended


def _version_and_missing(paths: list[Path]) -> tuple[str, list[Path]]:
    return __version__, [path for path in paths if not os.path.lexists(path)]
