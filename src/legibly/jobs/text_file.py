"""The text file beside an output: its name, its contents, and whether an earlier run has made it."""

import hashlib
import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from legibly.errors import OutputError
from legibly.files.atomic import check_writable, writing
from legibly.files.identity import identities
from legibly.files.lines import UNREADABLE
from legibly.jobs.planning import Names, Task, protected
from legibly.jobs.provenance import Provenance, Records, enter_in_ledger
from legibly.jobs.results import PageResult
from legibly.restore import Verdict

log = logging.getLogger(__name__)

_PAGE_BREAK = "\f"


def with_text_files(tasks: Iterable[Task]) -> list[Task]:
    """The tasks, each with a text file that is no other's, no output and no original."""
    tasks, names = list(tasks), Names()
    originals = {key for task in tasks for key in identities(task.input)}
    for task in tasks:
        names.claim(task.output)
    paths = names.apart([task.output.with_suffix(".txt") for task in tasks])
    return [
        protected(replace(task, text_file=path), originals) for task, path in zip(tasks, paths, strict=True)
    ]


class TextFile:
    """The text of `source`, at `path`. `work` says how it is made."""

    def __init__(self, path: Path, source: Path, work: Provenance, overwrite: bool) -> None:
        self.path, self._source, self._work, self._overwrite = path, source, work, overwrite

    def earlier(self, records: Records) -> list[str] | None:
        """Each page's text if the same work has written it. If not, raises unless it may be written."""
        if self._overwrite or not os.path.lexists(self.path):
            check_writable(self.path)
            return None
        try:
            data = self.path.read_bytes() if self.path.is_file() else b""
            found = records.in_ledger(self.path, self._digest(data))
        except OSError as error:
            raise OutputError(f"Cannot read {self.path}: {error.strerror}.") from error
        if not (found and found.same_work(self._work)):
            origin = ", made with another model or options" if found else ""
            raise OutputError(f"{self.path} exists{origin}. Pass --overwrite.")
        return [page.removesuffix("\n") for page in data.decode().split(_PAGE_BREAK)]

    def write(self, pages: Sequence[PageResult], was_encrypted: bool) -> None:
        texts = (UNREADABLE if page.verdict is Verdict.FAILED else page.text for page in pages)
        data = _PAGE_BREAK.join(text and text + "\n" for text in texts).encode()
        with writing(self.path, like=self._source, suffix=".part") as temporary:
            temporary.write_bytes(data)
            if os.path.lexists(self.path) and not self._overwrite:
                raise OutputError(f"{self.path} has appeared meanwhile. Pass --overwrite.")
            enter_in_ledger(self.path, self._digest(data), self._work)
        if was_encrypted:
            log.warning("%r is not encrypted, though its PDF is.", str(self.path))

    def _digest(self, data: bytes) -> str:
        """Keyed with the input's bytes: from a plain hash in the ledger, a short text could be guessed."""
        with self._source.open("rb") as file:
            key = hashlib.file_digest(file, "blake2b").digest()
        return hashlib.blake2b(data, key=key, digest_size=32).hexdigest()
