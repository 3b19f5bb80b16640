"""The ledger: a hidden file in an output folder, with the provenance of files that cannot carry their own.

Each line is a JSON object. Lines are only ever appended, and several processes or machines may do so at once.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

LEDGER = ".legibly-done"
_FORMAT = 1

Entry = dict[str, Any]


def append_entry(output: Path, digest: str, fields: Entry) -> None:
    """Record `fields` for `output`. They hold for as long as its bytes have that `digest`."""
    entry = {"format": _FORMAT, "name": _hashed_name(output), "contents": digest, **fields}
    with _open_locked(output.parent / LEDGER, "ab") as file:
        file.write(b"\n" + json.dumps(entry).encode())  # the line break first: a crash may have cut the last


class Ledger:
    """Reads the ledger of one folder."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / LEDGER
        self._entries: dict[str, dict[str, Entry]] = {}  # by hashed name, then by digest
        self._size = 0  # when it was last read
        self._last_line_start = 0

    def entries_for(self, output: Path) -> dict[str, Entry]:
        """The entries for a file's name, by digest. They include what other runs have appended just now."""
        with suppress(OSError):
            self._read_new_lines()
        return self._entries.get(_hashed_name(output), {})

    def _read_new_lines(self) -> None:
        with self._path.open("rb") as file:  # NFS reports a stale size until the file is opened
            if os.fstat(file.fileno()).st_size == self._size:
                return
        with _open_locked(self._path, "rb") as file:
            self._size = file.seek(self._last_line_start)  # that line may have been incomplete
            for line in file:
                self._last_line_start, self._size = self._size, self._size + len(line)
                with suppress(KeyError, TypeError, ValueError):
                    entry = json.loads(line)
                    if entry["format"] == _FORMAT:
                        self._entries.setdefault(entry["name"], {})[entry["contents"]] = entry


def _hashed_name(path: Path) -> str:
    """More people may be able to read the ledger than the files, so it holds no names."""
    return hashlib.sha256(path.name.encode(errors="backslashreplace")).hexdigest()[:16]


@contextmanager
def _open_locked(path: Path, mode: str) -> Iterator[IO[bytes]]:
    """Without a lock, two appends can overwrite each other on Windows and on network drives."""
    import portalocker  # slow to import, and many runs need no ledger

    with path.open(mode) as file, ExitStack() as stack:
        with suppress(portalocker.LockException):  # some network drives have no locks
            portalocker.lock(file, portalocker.LockFlags.EXCLUSIVE)
            stack.callback(portalocker.unlock, file)
        yield file
        file.flush()
