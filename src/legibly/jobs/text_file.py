"""The text file beside an output: its name, its contents, and whether an earlier run has written it."""

import hashlib
import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from legibly.errors import OutputError
from legibly.files.atomic import check_writable
from legibly.files.identity import identities
from legibly.files.lines import UNREADABLE, Line
from legibly.jobs.ledger import Entry, append_entry
from legibly.jobs.outputs import writing_output
from legibly.jobs.planning import Task, UniquePaths, protect_originals
from legibly.jobs.provenance import Provenance, ProvenanceReader
from legibly.jobs.results import PageResult
from legibly.restore import Verdict

log = logging.getLogger(__name__)

_PAGE_BREAK = "\f"


def with_text_files(tasks: Iterable[Task]) -> list[Task]:
    """The tasks, each with the path of a text file that clashes with no other text file, output or input."""
    tasks, unique = list(tasks), UniquePaths()
    originals = {key for task in tasks for key in identities(task.input)}
    for task in tasks:
        unique.claim(task.output)
    paths = unique.assign([task.output.with_suffix(".txt") for task in tasks])
    return [
        protect_originals(replace(task, text_file=path), originals)
        for task, path in zip(tasks, paths, strict=True)
    ]


@dataclass(frozen=True)
class TextFile:
    """The text of `source`, at `path`. Its ledger entry has each line's box and confidence, but no words."""

    path: Path
    source: Path
    provenance: Provenance  # of the text that this run would write
    overwrite: bool
    provenance_reader: ProvenanceReader

    def earlier_lines(self) -> list[tuple[Line, ...]] | None:
        """Each page's lines if the same work has written the file, or None if it is still to be written.

        Raises `OutputError` if another file is in the way.
        """
        if self.overwrite or not os.path.lexists(self.path):
            check_writable(self.path)
            return None
        data, entry = self._read()
        earlier = Provenance.parse(entry)
        if not self.provenance.same_work(earlier):
            origin = ", made with another model or options" if earlier else ""
            raise OutputError(f"{self.path} exists{origin}. Pass --overwrite.")
        try:
            pages = zip(data.decode().split(_PAGE_BREAK), entry["lines"], strict=True)
            return [
                tuple(
                    Line(text, tuple(box), confidence)
                    # A failed page has a mark in the file, but no lines.
                    for text, (box, confidence) in zip(page.split("\n"), layout, strict=False)
                )
                for page, layout in pages
            ]
        except (KeyError, TypeError, ValueError):
            raise OutputError(f"The record of {self.path} is damaged. Pass --overwrite.") from None

    def write(self, pages: Sequence[PageResult], was_encrypted: bool) -> None:
        texts = (UNREADABLE if page.verdict is Verdict.FAILED else page.text for page in pages)
        data = _PAGE_BREAK.join(text and text + "\n" for text in texts).encode()
        layout = [[(line.box, line.confidence) for line in page.lines] for page in pages]
        with writing_output(self.path, self.source, self.overwrite, self._is_done) as temporary:
            temporary.write_bytes(data)
            append_entry(self.path, self._digest(data), vars(self.provenance) | {"lines": layout})
        if was_encrypted:
            log.warning("%r is not encrypted, though its PDF is.", str(self.path))

    def _is_done(self) -> bool:
        return self.provenance.same_work(Provenance.parse(self._read()[1]))

    def _read(self) -> tuple[bytes, Entry]:
        """The existing file's bytes, and the ledger's entry for them, which is empty if there is none."""
        try:
            data = self.path.read_bytes() if self.path.is_file() else b""
            return data, self.provenance_reader.ledger_entries(self.path).get(self._digest(data), {})
        except OSError as error:
            raise OutputError(f"Cannot read {self.path}: {error.strerror}.") from error

    def _digest(self, data: bytes) -> str:
        """Keyed with the input's bytes: from a plain hash in the ledger, a short text could be guessed."""
        with self.source.open("rb") as file:
            key = hashlib.file_digest(file, "blake2b").digest()
        return hashlib.blake2b(data, key=key, digest_size=32).hexdigest()
