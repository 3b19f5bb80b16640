"""Provenance: how an output was made. It tells a later run what is done, and which files are outputs.

A rewritten file carries it in its XMP metadata. For a plain copy, or a format without XMP, it goes into the
ledger of the output's folder.
"""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import lru_cache
from pathlib import Path

from legibly.errors import LegiblyError
from legibly.files import xmp
from legibly.files.opening import open_document
from legibly.jobs.ledger import Entry, Ledger
from legibly.jobs.results import PageResult
from legibly.restore import Verdict


@dataclass(frozen=True)
class Provenance:
    version: str  # Legibly's
    model: str  # the SHA-256 of the networks
    source: str  # the SHA-256 of the input file
    options: str  # see `Options.as_text`
    verdict: str = ""  # the worst of the pages'
    pages: str = "[]"  # JSON: for each page, its verdict, reason and unreliable boxes

    @classmethod
    def parse(cls, values: Entry) -> "Provenance | None":
        """From a ledger entry or XMP properties. None if they are incomplete or damaged."""
        with suppress(KeyError, TypeError, ValueError):
            provenance = cls(*(values[field.name] for field in fields(cls)))
            provenance.page_results()
            return provenance
        return None

    def same_work(self, other: "Provenance | None") -> bool:
        """Whether both come from the same input, networks and options, and so give the same output."""
        mine = self.model, self.source, self.options
        return other is not None and mine == (other.model, other.source, other.options)

    def page_results(self) -> tuple[PageResult, ...]:
        return tuple(
            PageResult(number, Verdict(verdict), reason, tuple(map(tuple, boxes)))
            for number, (verdict, reason, boxes) in enumerate(json.loads(self.pages), 1)
        )

    def added_to_xmp(self, packet: bytes) -> bytes:
        return xmp.with_provenance(packet, {name.title(): value for name, value in vars(self).items()})


def pages_as_json(pages: tuple[PageResult, ...]) -> str:
    """The value of `Provenance.pages`."""
    return json.dumps([(page.verdict, page.reason, page.unreliable) for page in pages], separators=(",", ":"))


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class ProvenanceReader:
    """Finds the provenance of files, and keeps the last few folders' ledgers in memory. For one thread."""

    def __init__(self, password: str) -> None:
        self._password = password
        self._ledger_of = lru_cache(maxsize=4)(Ledger)

    def read(self, path: Path) -> Provenance | None:
        """None for a file that is not Legibly's output, or that cannot be read."""
        with suppress(LegiblyError, OSError, KeyError, TypeError, ValueError):
            entries = self.ledger_entries(path)
            values = entries and entries.get(file_digest(path))
            if not values:
                with open_document(path, self._password) as document:
                    values = {name.lower(): value for name, value in xmp.provenance(document.xmp).items()}
            return Provenance.parse(values)
        return None

    def ledger_entries(self, path: Path) -> dict[str, Entry]:
        """What the ledger has under a file's name, by the digest of the file's bytes."""
        return self._ledger_of(path.parent).entries_for(path)
