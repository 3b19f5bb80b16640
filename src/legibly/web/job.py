"""One upload, from its arrival to its result."""

import asyncio
import logging
import re
import secrets
import shutil
import tempfile
import time
from pathlib import Path
from typing import Any

from legibly import jobs
from legibly.errors import EncryptedError, LegiblyError, SignedError
from legibly.files import formats
from legibly.files.lines import Line
from legibly.jobs.file_warnings import collect_warnings
from legibly.network import Model
from legibly.web.names import result_name

log = logging.getLogger(__name__)

_PAGE_FIELDS = "page", "verdict", "reason", "unreliable"
_OPTION_FOR_ERROR = {EncryptedError: "password", SignedError: "void_signatures"}


class Job:
    """Its `state` goes from `waiting` to `running`, and then to `done` or `failed`."""

    future: asyncio.Future[jobs.FileResult]  # from when it is queued

    def __init__(self, name: str, options: jobs.Options, batch: str) -> None:
        self.id = secrets.token_hex(16)
        self.name, self.options, self.batch = name, options, batch
        self.folder = Path(tempfile.mkdtemp(prefix="legibly-"))  # closed to other users
        self.input, self.output = self.folder / "input", self.folder / "output"
        if options.searchable:  # the name sets the format
            self.output = self.output.with_suffix(".pdf")
        self.state = "waiting"
        self.cancelled = False
        self.pages_done = 0
        self.page_count: int | None = None
        self.progress = 0.0
        self.lines: dict[int, tuple[Line, ...]] = {}  # of each page that has been read
        self.warnings: list[str] = []
        self.result: jobs.FileResult | None = None
        self.result_name = ""
        self.stored_bytes = 0
        self._expires: float | None = None  # by time.monotonic

    def run(self, model: Model) -> jobs.FileResult:
        """Do the work, on the worker's thread."""
        self.state = "running"
        try:
            with collect_warnings(self.warnings, from_any_thread=True):  # one job runs at a time
                result = self._deblur(model)
        except Exception:
            log.exception("A job failed unexpectedly.")
            result = self._failure("Legibly failed unexpectedly. The terminal that runs it has the details.")
        # An upload that lacks only an option stays, to be redone with it.
        if self.cancelled or not (self.result_name or _missing_option(result)):
            self.delete_files()
        return result

    def _deblur(self, model: Model) -> jobs.FileResult:
        def on_page(task: jobs.Task, number: int, count: int) -> None:
            self.pages_done, self.page_count = number, count
            on_progress(task, number / count)  # a page that is skipped reports none

        def on_progress(task: jobs.Task, share: float) -> None:
            self.progress = round(float(share), 3)

        task = jobs.Task(self.input, self.output, shown_input=self.name, shown_output=self.name)
        results = list(jobs.run([task], model, self.options, on_page, lambda: self.cancelled, on_progress))
        if self.cancelled:
            return self._failure("The job was cancelled.")
        if results[0].output:
            with self.output.open("rb") as file:
                format = formats.by_content(file.read(formats.HEADER_BYTES))
            assert format
            guessed = self.options.settings.guess and any(page.unreliable for page in results[0].pages)
            self.result_name = result_name(self.name, format, guessed)
            self.stored_bytes += self.output.stat().st_size
        return results[0]

    def _failure(self, message: str) -> jobs.FileResult:
        return jobs.FileResult.failure(Path(self.name), LegiblyError(message))

    def finish(self, result: jobs.FileResult) -> None:
        self.result, self.progress = result, 1.0
        self.state = "failed" if result.error else "done"

    def expire_in(self, seconds: float | None) -> None:
        """Note when the queue will delete this. With None, the time is not running."""
        self._expires = None if seconds is None else time.monotonic() + seconds

    def delete_files(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.stored_bytes = 0

    def status(self) -> dict[str, Any]:
        """The job's status as the endpoints give it, ready for JSON."""
        fields = "id", "name", "state", "progress", "pages_done", "page_count"
        status = {field: vars(self)[field] for field in fields}
        if not self.result:
            return status
        status["expires_in"] = self._expires and round(self._expires - time.monotonic(), 1)
        if not self.result.error:
            pages = [{field: vars(page)[field] for field in _PAGE_FIELDS} for page in self.result.pages]
            status |= {"verdict": self.result.verdict, "pages": pages, "result": self.result_name}
            return status | {"warnings": self.warnings}
        message = re.sub(r" Pass --[a-z-]+\.$", "", str(self.result.error))  # advice for the command line
        return status | {"error": message, "needs": _missing_option(self.result)}


def _missing_option(result: jobs.FileResult) -> str | None:
    """The option with which a failed file would succeed, if there is one."""
    return next(
        (option for kind, option in _OPTION_FOR_ERROR.items() if isinstance(result.error, kind)), None
    )
