"""How an output was made. By this a later run knows what is done, and which files are its own.

A rewritten file carries it in its XMP. For a plain copy, or a format without XMP, it goes into a
hidden ledger in the output's folder.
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
from legibly.jobs.results import PageResult
from legibly.restore import Verdict

LEDGER = ".legibly-done"
_LEDGER_FORMAT = 1


@dataclass(frozen=True)
class Provenance:
    version: str
    model: str  # SHA-256, as is `source`
    source: str
    options: str
    verdict: str = ""
    pages: str = "[]"  # JSON: for each page, its verdict, reason and unreliable boxes

    def same_work(self, other: "Provenance") -> bool:
        return (self.model, self.source, self.options) == (other.model, other.source, other.options)

    def page_results(self) -> tuple[PageResult, ...]:
        return tuple(
            PageResult(number, Verdict(verdict), reason, tuple(map(tuple, boxes)))
            for number, (verdict, reason, boxes) in enumerate(json.loads(self.pages), 1)
        )

    def stamp(self, packet: bytes) -> bytes:
        return xmp.stamped(packet, {name.title(): value for name, value in vars(self).items()})


def pages_as_text(pages: tuple[PageResult, ...]) -> str:
    return json.dumps([(page.verdict, page.reason, page.unreliable) for page in pages], separators=(",", ":"))


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Records:
    """Finds the provenance of files. Each ledger is read once while a run is in its folder."""

    def __init__(self, password: str) -> None:
        self.password = password
        self._ledger = lru_cache(maxsize=4)(_read_ledger)

    def of(self, path: Path) -> Provenance | None:
        """None for a file that is not our output, or that cannot be read."""
        with suppress(LegiblyError, OSError, KeyError, TypeError, ValueError):
            entries = self._ledger(path.parent).get(_key(path))
            values = entries and entries.get(digest(path))
            if not values:
                with open_document(path, self.password) as document:
                    values = {name.lower(): value for name, value in xmp.properties(document.xmp).items()}
            return _checked(values)
        return None

    def in_ledger(self, path: Path, contents: str) -> Provenance | None:
        """What was entered for `path` with that digest of its contents, if anything."""
        with suppress(KeyError, TypeError, ValueError):
            return _checked(self._ledger(path.parent)[_key(path)][contents])
        return None


def _checked(values: dict[str, str]) -> Provenance:
    found = Provenance(*(values[field.name] for field in fields(Provenance)))
    found.page_results()
    return found


def enter_in_ledger(output: Path, contents: str, provenance: Provenance) -> None:
    """Note that `output` is ours for as long as the digest of its bytes is `contents`."""
    entry = {"format": _LEDGER_FORMAT, "name": _key(output), "contents": contents, **vars(provenance)}
    with (output.parent / LEDGER).open("a") as ledger:
        ledger.write("\n" + json.dumps(entry))  # the line break first, in case a crash cut the last line


def _key(path: Path) -> str:
    """The ledger may be more readable than the files, so it holds no names."""
    return hashlib.sha256(path.name.encode(errors="backslashreplace")).hexdigest()[:16]


def _read_ledger(folder: Path) -> dict[str, dict[str, dict[str, str]]]:
    entries: dict[str, dict[str, dict[str, str]]] = {}
    with suppress(OSError), (folder / LEDGER).open("rb") as ledger:
        for line in ledger:
            with suppress(KeyError, TypeError, ValueError):
                entry = json.loads(line)
                if entry["format"] == _LEDGER_FORMAT:
                    entries.setdefault(entry["name"], {})[entry["contents"]] = entry
    return entries
