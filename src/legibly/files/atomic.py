"""Writes that happen completely or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from legibly.errors import OutputError

_OWNER, _GROUP, _OTHERS = 0o600, 0o060, 0o006  # permissions to read and write
_OTHERS_MAY_ENTER = 0o001


@contextmanager
def writing(path: Path, like: Path | None = None, suffix: str | None = None) -> Iterator[Path]:
    """Yield an empty file in the folder of `path`, and rename it over `path` on success.

    The file is hidden, and ends in `suffix` or else in that of `path`. With `like`, it is at no
    time more readable to others than that file.
    """
    temporary = path.with_name(f".legibly-{os.urandom(6).hex()}{suffix or path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary.touch(0o666 if like is None else _mode_like(like, path.parent), exist_ok=False)
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())  # else a power cut can leave the name without the contents
        temporary.replace(path)
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def check_writable(path: Path) -> None:
    """Fail now, and not after minutes of work, if `path` is a folder or lies in one that is closed to us."""
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir can raise)
        raise OutputError(f"Cannot write {path}: it is a folder.")
    folder = next(filter(os.path.exists, path.parents), path.parent)
    if not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
        raise OutputError(f"Cannot write {path}: {folder} is not a folder that you may write in.")


def _mode_like(source: Path, folder: Path) -> int:
    """Permissions for a new file in `folder` that let nobody read it who cannot read `source`."""
    status, place = source.stat(), folder.stat()
    mode = status.st_mode
    # A new file's group is the folder's or ours, depending on the system. If that may differ from the
    # source's, the group and others both get only what both had.
    if not status.st_gid == place.st_gid == getattr(os, "getegid", lambda: status.st_gid)():
        common = mode >> 3 & mode & _OTHERS
        mode = common << 3 | common
    # A file is also private through the folders it lies in, unless the new one lies in them too.
    inside, parent = os.path.realpath(folder) + os.sep, os.path.realpath(source)
    while parent != (parent := os.path.dirname(parent)) and not inside.startswith(parent + os.sep):  # noqa: PTH120
        if not os.stat(parent).st_mode & _OTHERS_MAY_ENTER:  # noqa: PTH116 (pathlib would cost as much as writing a small file)
            mode = 0
    return mode & (_GROUP | _OTHERS) | _OWNER
