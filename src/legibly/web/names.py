"""The names of uploads and results. They are only ever shown: no file is stored under one."""

import re
import unicodedata
from pathlib import Path, PurePosixPath

from legibly.errors import InputError
from legibly.files import formats
from legibly.jobs.planning import OUTPUT_INFIX

_MAX_CHARACTERS = 255
_STEM_BYTES = 200  # leaves room for an extension and a number in the 255 that disks allow
_DIRECTION_MARKS = "\u202a-\u202e\u2066-\u2069"  # they can disguise an extension


def shown_name(given: str) -> str:
    """`given` without folders and control characters."""
    if len(given) > _MAX_CHARACTERS:
        raise InputError(f"A file's name can have {_MAX_CHARACTERS} characters, and this has {len(given)}.")
    last = re.split(r"[/\\]", unicodedata.normalize("NFC", given))[-1]
    return re.sub(f"[\0-\x1f\x7f-\x9f{_DIRECTION_MARKS}]", "_", last) if last.strip(". -") else "upload"


def result_name(name: str, format: formats.Format, guessed: bool) -> str:
    """What `legibly deblur` calls the result, made safe for any system, with `.guess` if it is `guessed`."""
    path = PurePosixPath(re.sub(r'[<>:"|?*]', "_", name))
    named = formats.by_name(Path(path))
    stem = (path.stem if named else path.name).encode()[:_STEM_BYTES].decode(errors="ignore")
    suffix = path.suffix if named is format else format.suffixes[0]
    return stem + (".guess" if guessed else "") + OUTPUT_INFIX + suffix
