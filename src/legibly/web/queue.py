"""The jobs that the server holds: a bounded queue for one worker thread, and results until they expire.

Call it from the event loop only. That is why it needs no lock.
"""

import asyncio
import shutil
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
        self._expiries: dict[str, asyncio.TimerHandle] = {}  # of each batch that has ended
        self._undeleted: list[Job] = []  # removed while a file was open, which Windows will not delete
        self._worker = ThreadPoolExecutor(1, "legibly-jobs")  # one page already keeps all cores busy

    def __getitem__(self, id: str) -> Job:
        if id not in self._jobs:
            raise HTTPException(404, "There is no such job. It may have expired.")
        return self._jobs[id]

    async def add(
        self, name: str, options: Options, batch: str, body: AsyncIterator[bytes], announced: int
    ) -> Job:
        """Store an upload and queue it. One that is `announced` as too large is refused unread."""
        self._check_size(name, announced)
        with self._new_job(name, options, batch) as job:
            await self._store(job, body)
        return job

    async def redo(self, earlier: Job, options: Options) -> Job:
        """Queue the upload of `earlier` again, with other options. `earlier` stays as it is."""
        if not earlier.input.exists():
            raise HTTPException(409, f"{earlier.name} was not kept, because it failed.")
        with self._new_job(earlier.name, options, earlier.batch) as job:
            try:
                job.input.hardlink_to(earlier.input)
            except OSError:  # not every disk has links
                await asyncio.to_thread(shutil.copyfile, earlier.input, job.input)
            job.stored_bytes = job.input.stat().st_size
        return job

    def restart_expiry(self, batch: str) -> None:
        """Restart the timer that deletes a batch, or stop it while any of its jobs is unfinished."""
        if timer := self._expiries.pop(batch, None):
            timer.cancel()
        batch_jobs = self._jobs_in(batch)
        seconds = self.limits.keep_minutes * 60
        ended = all(job.result for job in batch_jobs)
        for job in batch_jobs:
            job.expire_in(seconds if ended else None)
        if batch_jobs and ended:
            self._expiries[batch] = asyncio.get_running_loop().call_later(seconds, self._expire, batch)

    def remove(self, job: Job) -> None:
        """Cancel a job, or forget its result."""
        if self._jobs.pop(job.id, None) and not job.result:
            self.restart_expiry(job.batch)  # it may have been the last that the batch waited for
        job.cancelled = True
        if hasattr(job, "future"):
            job.future.cancel()
        for each in (*self._undeleted, job):
            each.delete_files()
        self._undeleted = [each for each in (*self._undeleted, job) if each.folder.exists()]

    def close(self) -> None:
        for job in list(self._jobs.values()):
            self.remove(job)
        self._worker.shutdown(cancel_futures=True)
        for job in self._undeleted:
            job.delete_files()

    @contextmanager
    def _new_job(self, name: str, options: Options, batch: str) -> Iterator[Job]:
        """A job whose input the caller writes. It is queued if that succeeds, and deleted if not."""
        self._check_room()
        with _storing(name):
            job = Job(name, options, batch)
            self._jobs[job.id] = job
            self.restart_expiry(batch)
            try:
                yield job
            except BaseException:
                self.remove(job)
                raise
        job.future = asyncio.get_running_loop().run_in_executor(self._worker, job.run, self.model)
        job.future.add_done_callback(lambda future: self._finish(job, future))

    def _jobs_in(self, batch: str) -> list[Job]:
        return [job for job in self._jobs.values() if job.batch == batch]

    def _expire(self, batch: str) -> None:
        del self._expiries[batch]
        for job in self._jobs_in(batch):
            self.remove(job)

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
            job.finish(future.result())
            self.restart_expiry(job.batch)


@contextmanager
def _storing(name: str) -> Iterator[None]:
    """Turn a stalled upload or a full disk into an HTTP error."""
    try:
        yield
    except TimeoutError as error:
        raise HTTPException(408, f"{name} stopped arriving.") from error
    except OSError as error:
        raise HTTPException(507, f"Cannot store {name}: {error.strerror}.") from error
