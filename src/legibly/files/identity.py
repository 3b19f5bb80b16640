"""Whether two paths lead to the same thing, even where a drive gives many files one inode number."""

import os
from collections.abc import Hashable
from pathlib import Path


def identities(path: Path) -> set[Hashable]:
    """Keys for a file. Two paths lead to the same file if they share a key. A missing file has none.

    One key is the real path. That misses hard links, second mounts and, on a Mac, other letter case, so
    the device, inode, size and time are a key too. Files that agree in all these count as one, which
    errs towards not overwriting.
    """
    status = _status(path)
    return {status, os.path.realpath(path)} if status else set()


def same_folder(a: Path, b: Path) -> bool:
    """Whether two paths lead to one folder.

    Folders made together have the same size and time, so the real paths must agree too, except in case.
    """
    real_a, real_b = os.path.realpath(a), os.path.realpath(b)
    return real_a == real_b or (real_a.casefold() == real_b.casefold() and _status(a) == _status(b))


def _status(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns
