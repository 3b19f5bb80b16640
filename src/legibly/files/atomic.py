"""Writes that happen completely or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from legibly.errors import OutputError


@contextmanager
def writing(path: Path, like: Path | None = None) -> Iterator[Path]:
    """Yield an empty file in the folder of `path`, and rename it over `path` on success.

    The file is hidden, and ends in the same suffix. With `like`, it is at no time more readable
    to others than that file.
    """
    temporary = path.with_name(f".legibly-{os.urandom(6).hex()}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary.touch(0o666 if like is None else like.stat().st_mode & 0o066 | 0o600, exist_ok=False)
        if like is not None and temporary.stat().st_gid != like.stat().st_gid:
            temporary.chmod(0o600 | _for_everyone(temporary.stat().st_mode))
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())  # else a power cut can leave the name without the contents
        temporary.replace(path)
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def _for_everyone(mode: int) -> int:
    """The rights that both the group and the others have, which are safe to give another group."""
    return (mode >> 3 & mode & 0o7) * 0o11
