"""Writing an output while another run, or another worker, may be writing the same one."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from legibly.errors import OutputError
from legibly.files.atomic import writing


class _AlreadyWritten(Exception):
    """Leaves `writing` early, so that it discards its temporary file."""


@contextmanager
def writing_output(path: Path, source: Path, overwrite: bool, is_done: Callable[[], bool]) -> Iterator[Path]:
    """Yield a temporary file, which then becomes `path`, no more readable to others than `source`.

    Without `overwrite`, a file that has appeared at `path` meanwhile stays. That is an error, unless
    `is_done()` says that it is the result of the same work.
    """
    with suppress(_AlreadyWritten), writing(path, like=source, suffix=".part") as temporary:
        yield temporary
        if os.path.lexists(path) and not overwrite:
            if is_done():
                raise _AlreadyWritten
            raise OutputError(f"{path} has appeared meanwhile. Pass --overwrite.")
