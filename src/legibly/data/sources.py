"""The user's PDFs and images as documents."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import partial
from pathlib import Path

import numpy as np

from legibly.data.documents import SourceDocument
from legibly.data.stack import Pixels
from legibly.errors import InputError
from legibly.files.hidden import is_hidden
from legibly.files.images import IMAGE_SUFFIXES, read_grey
from legibly.files.render import page_count, render_page

log = logging.getLogger(__name__)


def find_documents(sources: Iterable[Path]) -> list[SourceDocument]:
    """The documents in files and folders, in order of name. A copy of an earlier file is left out."""
    documents = []
    seen: set[bytes] = set()
    for source in sources:
        found = find_files(source, {".pdf", *IMAGE_SUFFIXES})
        if not found:
            raise InputError(f"{source} {'holds' if source.is_dir() else 'is'} no PDF or image.")
        files = {name: path for name, path in found.items() if is_new(path, seen)}
        for name, members in group_by_document(files).items():
            paths = [files[member] for member in members]
            if _is_pdf(name):
                documents.append(
                    SourceDocument(name, page_count(paths[0]), partial(render_page, paths[0]), True)
                )
            else:
                documents.append(SourceDocument(name, len(paths), partial(_read_image, paths)))
    return documents


def find_files(source: Path, suffixes: Collection[str]) -> dict[str, Path]:
    """The files in or under `source` by their names within it, in order. Hidden ones are passed over."""
    if not source.exists():
        raise InputError(f"{source} does not exist.")
    if source.is_file():
        return {source.name: source} if source.suffix.lower() in suffixes else {}
    names = sorted(path.relative_to(source) for path in source.rglob("*") if path.is_file())
    return {
        name.as_posix(): source / name
        for name in names
        if name.suffix.lower() in suffixes
        and not any(is_hidden(source / part) for part in (name, *name.parents[:-1]))
    }


def group_by_document(names: Collection[str]) -> dict[str, list[str]]:
    """The images in one subfolder are pages of one document, unless there is nothing beside them."""
    groups = defaultdict(list)
    for name in names:
        folder = name.rpartition("/")[0]
        groups[f"{folder}/" if folder and not _is_pdf(name) else name].append(name)
    return groups if len(groups) > 1 else {name: [name] for name in names}


def fingerprint(path: Path) -> bytes:
    """What two copies of a file have in common."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def is_new(path: Path, seen: set[bytes]) -> bool:
    """Whether `path` is the first with its contents. A copy could land on the other side of the split."""
    contents = fingerprint(path)
    if contents in seen:
        log.warning("Left out %r: it is a copy of an earlier file.", str(path))
        return False
    seen.add(contents)
    return True


def _is_pdf(name: str) -> bool:
    return name.lower().endswith(".pdf")


def _read_image(paths: list[Path], index: int, dpi: float) -> Pixels:
    return np.rint(read_grey(paths[index]) * 255).astype(np.uint8)
