"""The jobs that the server holds: a bounded queue before one worker, and results until they expire.

Call it from the event loop only. That is why it needs no lock.
"""

import asyncio
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from starlette.exceptions import HTTPException

from legibly.jobs import FileResult, Options
from legibly.network import Model
from legibly.web.job import Job
from legibly.web.limits import MEGABYTE, Limits


class Queue:
    def __init__(self, model: Model, limits: Limits) -> None:
        self.model, self.limits = model, limits
        self._jobs: dict[str, Job] = {}
        self._lingering: list[Job] = []  # removed while a file was open, which Windows will not delete
        self._worker = ThreadPoolExecutor(1, "legibly-jobs")  # one page already keeps all cores busy

    def __getitem__(self, id: str) -> Job:
        if id not in self._jobs:
            raise HTTPException(404, "There is no such job. It may have expired.")
        return self._jobs[id]

    async def add(self, name: str, options: Options, body: AsyncIterator[bytes], announced: int) -> Job:
        """Store an upload and queue it. What cannot be taken is refused before any of it is read."""
        self._check_size(name, announced)
        self._check_room()
        with _storing(name):
            job = Job(name, options)
            self._jobs[job.id] = job
            try:
                await self._store(job, body)
            except BaseException:
                self.remove(job)
                raise
        job.future = asyncio.get_running_loop().run_in_executor(self._worker, job.run, self.model)
        job.future.add_done_callback(lambda future: self._finish(job, future))
        return job

    def remove(self, job: Job) -> None:
        """Cancel a job, or forget its result."""
        self._jobs.pop(job.id, None)
        job.cancelled = True
        if hasattr(job, "future"):
            job.future.cancel()
        for each in (*self._lingering, job):
            each.delete_files()
        self._lingering = [each for each in (*self._lingering, job) if each.folder.exists()]

    def close(self) -> None:
        for job in list(self._jobs.values()):
            self.remove(job)
        self._worker.shutdown(cancel_futures=True)
        for job in self._lingering:
            job.delete_files()

    def _check_size(self, name: str, size: int) -> None:
        if size > self.limits.upload_megabytes * MEGABYTE:
            raise HTTPException(413, f"{name} is larger than the limit of {self.limits.upload_megabytes} MB.")

    def _check_room(self) -> None:
        held = self._jobs.values()
        if sum(not job.result for job in held) >= self.limits.unfinished_jobs:
            raise HTTPException(503, "Too many files are waiting. Try again shortly.", {"Retry-After": "5"})
        if sum(job.stored_bytes for job in held) >= self.limits.stored_megabytes * MEGABYTE:
            raise HTTPException(507, "There is no room for more results. Download some, and remove them.")

    async def _store(self, job: Job, body: AsyncIterator[bytes]) -> None:
        with job.input.open("wb") as file:
            while chunk := await asyncio.wait_for(anext(body, b""), self.limits.silent_seconds):
                job.stored_bytes += len(chunk)
                self._check_size(job.name, job.stored_bytes)
                file.write(chunk)

    def _finish(self, job: Job, future: asyncio.Future[FileResult]) -> None:
        if not future.cancelled():
            seconds = self.limits.keep_minutes * 60
            job.finish(future.result(), seconds)
            future.get_loop().call_later(seconds, self.remove, job)


@contextmanager
def _storing(name: str) -> Iterator[None]:
    try:
        yield
    except TimeoutError as error:
        raise HTTPException(408, f"{name} stopped arriving.") from error
    except OSError as error:
        raise HTTPException(507, f"Cannot store {name}: {error.strerror}.") from error
