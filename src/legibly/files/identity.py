"""Whether two paths lead to the same thing, even where a drive gives many files one inode number."""

import os
from collections.abc import Hashable
from pathlib import Path


def identities(path: Path) -> set[Hashable]:
    """Keys of which two names for one file share at least one. A missing file has none.

    The real path misses hard links, second mounts and, on a Mac, other letter case, so the file's
    status is a key too. Where that cannot tell two files apart, they count as one: the safe mistake.
    """
    status = _status(path)
    return {status, os.path.realpath(path)} if status else set()


def same_folder(a: Path, b: Path) -> bool:
    """Folders made together have the same size and time, so their paths must agree too, but for case."""
    real_a, real_b = os.path.realpath(a), os.path.realpath(b)
    return real_a == real_b or (real_a.casefold() == real_b.casefold() and _status(a) == _status(b))


def _status(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns
