"""One upload, from its arrival to its result."""

import asyncio
import logging
import re
import secrets
import shutil
import tempfile
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

from legibly import jobs
from legibly.errors import EncryptedError, LegiblyError, SignedError
from legibly.files import formats
from legibly.network import Model
from legibly.web.names import result_name

log = logging.getLogger(__name__)

_NEEDS = {EncryptedError: "password", SignedError: "void_signatures"}  # the option that overcomes each


class Job:
    future: asyncio.Future[jobs.FileResult]  # from when it is queued

    def __init__(self, name: str, options: jobs.Options) -> None:
        self.id = secrets.token_hex(16)
        self.name, self.options = name, options
        self.folder = Path(tempfile.mkdtemp(prefix="legibly-"))  # closed to other users
        self.input, self.output = self.folder / "input", self.folder / "output"
        self.state = "waiting"
        self.cancelled = False
        self.pages_done = 0
        self.page_count: int | None = None
        self.result: jobs.FileResult | None = None
        self.result_name = ""
        self.stored_bytes = 0
        self.expires = 0.0  # by time.monotonic

    def run(self, model: Model) -> jobs.FileResult:
        """Do the work, on the worker's thread."""
        self.state = "running"
        try:
            return self._deblur(model)
        except Exception:
            log.exception("A job failed unexpectedly.")
            return self._failure("Legibly failed unexpectedly. The terminal that runs it has the details.")
        finally:
            if self.cancelled or not self.result_name:
                self.delete_files()

    def _deblur(self, model: Model) -> jobs.FileResult:
        def on_page(task: jobs.Task, number: int, count: int) -> None:
            self.pages_done, self.page_count = number, count

        task = jobs.Task(self.input, self.output, shown_input=self.name, shown_output=self.name)
        results = list(jobs.run([task], model, self.options, on_page, lambda: self.cancelled))
        if self.cancelled:
            return self._failure("The job was cancelled.")
        if results[0].output:
            with self.output.open("rb") as file:
                format = formats.by_content(file.read(formats.HEADER_BYTES))
            assert format
            self.result_name = result_name(self.name, format)
            self.stored_bytes += self.output.stat().st_size
        return results[0]

    def _failure(self, message: str) -> jobs.FileResult:
        return jobs.FileResult.failure(Path(self.name), LegiblyError(message))

    def finish(self, result: jobs.FileResult, keep_seconds: float) -> None:
        self.result, self.expires = result, time.monotonic() + keep_seconds
        self.state = "failed" if result.error else "done"

    def delete_files(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.stored_bytes = 0

    def status(self) -> dict[str, Any]:
        """What there is to know so far, ready for JSON."""
        status = {key: vars(self)[key] for key in ("id", "name", "state", "pages_done", "page_count")}
        if not self.result:
            return status
        status["expires_in"] = round(self.expires - time.monotonic(), 1)
        if not self.result.error:
            pages = [asdict(page) for page in self.result.pages]
            return status | {"verdict": self.result.verdict, "pages": pages, "result": self.result_name}
        message = str(self.result.error)
        needs = (option for kind, option in _NEEDS.items() if isinstance(self.result.error, kind))
        return status | {"error": re.sub(r" Pass --[a-z-]+\.$", "", message), "needs": next(needs, None)}
