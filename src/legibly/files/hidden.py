"""The files and folders that a file manager does not show."""

import stat
from pathlib import Path

# Windows marks these as hidden, but another system that mounts the drive may not see the mark.
_SYSTEM_FOLDERS = {"$recycle.bin", "system volume information"}


def is_hidden(path: Path) -> bool:
    """By its name, by its attribute on Windows, or by its flag on a Mac."""
    if path.name.startswith(".") or path.name.casefold() in _SYSTEM_FOLDERS:
        return True
    try:
        status = path.lstat()
    except OSError:  # whoever opens it reports why
        return False
    attributes, flags = getattr(status, "st_file_attributes", 0), getattr(status, "st_flags", 0)
    return bool(attributes & stat.FILE_ATTRIBUTE_HIDDEN or flags & stat.UF_HIDDEN)
