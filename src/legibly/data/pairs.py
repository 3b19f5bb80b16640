"""A dataset from two folders: damaged images, and their sharp twins under the same names."""

import logging
import unicodedata
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from legibly.data.build import Track, write_dataset
from legibly.data.documents import hold_out
from legibly.data.registration import register
from legibly.data.sources import find_files, fingerprint, group_by_document
from legibly.data.store import Cropping, Entry, Store
from legibly.errors import InputError
from legibly.files.images import IMAGE_SUFFIXES, read_pixels

log = logging.getLogger(__name__)

_CROPPING = Cropping(size=128, jitter=64, most_validation=512)
_HELD_OUT = 0.1


def from_pairs(damaged: Path, sharp: Path, folder: Path, align: bool = True, track: Track = iter) -> Store:
    """Pair the images by name, whatever their suffixes. What is left out or moved is logged by name."""
    if damaged.resolve() == sharp.resolve():
        raise InputError(f"{sharp} is given as both the damaged and the sharp folder.")
    inputs, targets = _by_stem(damaged, beside=sharp), _by_stem(sharp, beside=damaged)
    names = [name for name in targets if name in inputs]
    if not names:
        raise InputError(f"No image in {damaged} has the name of one in {sharp}.")
    for name in sorted(inputs.keys() ^ targets.keys()):
        log.warning("Left out %r: it has no twin.", str(inputs.get(name) or targets[name]))

    # Before the split, or one side could be left with nothing. An unreadable file also shows early so.
    names = [name for name in track(names) if _equally_large(inputs[name], targets[name])]
    if not names:
        raise InputError(f"No image in {damaged} has the size of its twin in {sharp}.")

    documents = _documents({name: targets[name] for name in names})
    if len(set(documents.values())) < 2:
        raise InputError(
            "A dataset needs two different pairs or more: one to train on and one to validate by."
        )
    held_out = dict(hold_out(list(dict.fromkeys(documents.values())), _HELD_OUT))

    def entries() -> Iterator[Entry]:
        for name in track(names):
            yield _entry(inputs[name], targets[name], documents[name], held_out[documents[name]], align)

    return write_dataset(folder, "pairs", _CROPPING, entries())


def _by_stem(folder: Path, beside: Path) -> dict[str, Path]:
    """A folder's images by name without suffix, less those of the other folder if that lies inside it."""
    nested = beside.resolve().is_relative_to(folder.resolve())
    images: dict[str, Path] = {}
    for name, path in find_files(folder, IMAGE_SUFFIXES).items():
        if nested and path.resolve().is_relative_to(beside.resolve()):
            continue
        # macOS and Windows spell an accent in a name differently.
        stem = unicodedata.normalize("NFC", name.rpartition(".")[0])
        if images.setdefault(stem, path) != path:
            raise InputError(f"{images[stem]} and {path} differ only in suffix, so their twin is unclear.")
    return images


def _documents(targets: dict[str, Path]) -> dict[str, str]:
    """Each pair's document. Pairs that share a sharp image, say at several noise levels, share one."""
    first_with: dict[bytes, str] = {}
    return {
        name: first_with.setdefault(fingerprint(targets[name]), document)
        for document, names in group_by_document(targets).items()
        for name in names
    }


def _equally_large(source: Path, target: Path) -> bool:
    damaged, sharp = (read_pixels(path).shape[1::-1] for path in (source, target))
    if damaged != sharp:
        log.warning("Left out %r: it is %d×%d and its twin %d×%d.", str(source), *damaged, *sharp)
    return damaged == sharp


def _entry(source: Path, target: Path, document: str, held_out: bool, align: bool) -> Entry:
    damaged, sharp = read_pixels(source), read_pixels(target)
    if align:
        pair = register(damaged, sharp)
        damaged, sharp = pair.damaged, pair.sharp
        if pair.moved:
            log.warning("Registered %r: it was out of line by up to %.1f pixels.", str(source), pair.moved)
        if not pair.alike:
            log.warning(
                "Kept %r as it is, but could not match it with its twin. Check the pair.", str(source)
            )
    rows, columns = (range(0, side, _CROPPING.size) for side in sharp.shape[:2])
    return Entry(document, held_out, list(product(rows, columns)), sharp, damaged)
