"""What a POSIX shell does to a path before a command sees it, and the shells of Windows do not."""

import glob
import os
from pathlib import Path


def expanded(argument: object) -> object:
    """A parsed argument with "~" expanded, and wildcards too if it is a list of paths."""
    if isinstance(argument, str | Path):
        return type(argument)(expand_home(str(argument)))
    if isinstance(argument, list) and all(isinstance(path, str | Path) for path in argument):
        return [type(path)(match) for path in argument for match in expand_wildcards(expand_home(str(path)))]
    return argument


def expand_home(path: str) -> str:
    """`path` with a first folder "~" replaced by the home folder. "~scan.png" is an ordinary name."""
    if Path(path).parts[:1] != ("~",) or os.path.lexists(path):
        return path
    return os.path.expanduser(path)  # noqa: PTH111 (Path would drop a final slash, which marks a folder)


def expand_wildcards(path: str) -> list[str]:
    """The paths that match, in order, or `path` itself if it exists as written or nothing matches.

    As elsewhere on Windows, only * and ? are wildcards: "scan[1].png" never means "scan1.png".
    """
    if os.path.lexists(path):
        return [path]
    return sorted(glob.glob(path.replace("[", "[[]"), recursive=True)) or [path]  # noqa: PTH207
