"""What a worker does with a file, whether it is a process on this machine or part of a cluster."""

import os
import pickle
import threading
import warnings
from contextlib import closing
from typing import NamedTuple

from legibly.errors import InputError
from legibly.jobs.batch import restore_page
from legibly.jobs.file_job import FileJob
from legibly.jobs.file_warnings import collect_warnings
from legibly.jobs.options import Options
from legibly.jobs.planning import Task
from legibly.jobs.provenance import ProvenanceReader
from legibly.jobs.results import FileResult
from legibly.network import Model, set_threads
from legibly.restore import Progress, restorer_for


class WorkerReply(NamedTuple):
    result: FileResult
    warnings: list[str]  # logged on the worker, to be logged again where the user sees them


def pickle_model(model: Model) -> bytes:
    try:
        return pickle.dumps(model)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise InputError(f"This model cannot be sent to another process ({error}).") from error


class FileWorker:
    """Holds the model from one file to the next. Several threads may each restore a file with it."""

    def __init__(self, pickled_model: bytes, options: Options, threads: int, stop: threading.Event) -> None:
        set_threads(threads)
        os.environ.setdefault("OPENCV_FOR_THREADS_NUM", str(threads))  # OpenCV's default is one a core
        # Pillow warns about damaged EXIF, which is copied to the output unchanged.
        warnings.filterwarnings("ignore", module="PIL")
        self._restorer, self._options = restorer_for(pickle.loads(pickled_model)), options
        self._progress = Progress(cancelled=stop.is_set)
        self._per_thread = threading.local()

    def restore_file(self, task: Task) -> WorkerReply:
        """Decode, restore and write, all on this thread. Raises `CancelledError` once `stop` is set."""
        self._progress.check()
        if not hasattr(self._per_thread, "reader"):  # a reader's cache is not thread-safe
            self._per_thread.reader = ProvenanceReader(self._options.password)
        job = FileJob(task, self._restorer.digest, self._options, self._per_thread.reader)
        messages: list[str] = []
        with closing(job), collect_warnings(messages, from_any_thread=False):
            for page in job.decode_pages():
                restored = restore_page(page, self._restorer, self._options, self._progress)
                self._progress.check()  # `restore_page` returns errors, and a cancelled page has not failed
                job.finish_page(page, restored)
                del page, restored  # or their pixels would stay in memory all through the next page
        assert job.result
        return WorkerReply(job.result, messages)
