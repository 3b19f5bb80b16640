"""A dataset from two folders: damaged images, and their sharp twins under the same names."""

import logging
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from legibly.data.build import Track, write_dataset
from legibly.data.documents import hold_out
from legibly.data.registration import register
from legibly.data.sources import find_files, fingerprint, group_by_document
from legibly.data.stack import Pixels
from legibly.data.store import Cropping, Entry, Store
from legibly.errors import InputError
from legibly.files.images import IMAGE_SUFFIXES, read_pixels, read_shape

log = logging.getLogger(__name__)

_CROPPING = Cropping(size=128, jitter=64, most_validation=512)
_CROPPING_TO_ENLARGE = Cropping(size=64, jitter=32, most_validation=512)  # in pixels of the smaller image
_HELD_OUT = 0.1
_SCALES = range(1, 9)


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

    # Sizes are checked before the split, or one side of it could be left with nothing.
    shapes = {name: (read_shape(inputs[name]), read_shape(targets[name])) for name in names}
    scales = {name: _scale(*pair) for name, pair in shapes.items()}
    if not any(scales.values()):
        raise InputError(f"No image in {sharp} has the size of its twin in {damaged}, or a multiple of it.")
    ((scale, _),) = Counter(filter(None, scales.values())).most_common(1)
    for name, (small, large) in shapes.items():
        if scales[name] != scale:
            log.warning(
                "Left out %r: it is %d×%d and its twin %d×%d, unlike the other pairs.",
                str(inputs[name]),
                *small[::-1],
                *large[::-1],
            )
            names.remove(name)
    cropping = _CROPPING if scale == 1 else _CROPPING_TO_ENLARGE

    documents = _documents({name: targets[name] for name in names})
    if len(set(documents.values())) < 2:
        raise InputError(
            "A dataset needs two different pairs or more: one to train on and one to validate by."
        )
    held_out = dict(hold_out(list(dict.fromkeys(documents.values())), _HELD_OUT))

    def entries() -> Iterator[Entry]:
        for name in track(names):
            before, after = read_pixels(inputs[name]), read_pixels(targets[name])
            if scale > 1:
                before, after = _trimmed(before, after, scale)
            elif align:
                before, after = _registered(before, after, inputs[name])
            tops, lefts = (range(0, side, cropping.size) for side in before.shape[:2])
            corners = list(product(tops, lefts))
            yield Entry(documents[name], held_out[documents[name]], corners, after, before)

    return write_dataset(folder, "pairs", cropping, entries())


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


def _scale(damaged: tuple[int, int], sharp: tuple[int, int]) -> int | None:
    """How many times as large the sharp image is. The smaller size may have been rounded either way."""
    sides = list(zip(damaged, sharp, strict=True))
    return next((n for n in _SCALES if all(abs(large - n * small) < n for small, large in sides)), None)


def _trimmed(damaged: Pixels, sharp: Pixels, scale: int) -> tuple[Pixels, Pixels]:
    """Both images without the last rows and columns that keep their sizes from being in exact proportion."""
    height, width = (side // scale for side in sharp.shape[:2])
    return damaged[:height, :width], sharp[: scale * height, : scale * width]


def _registered(damaged: Pixels, sharp: Pixels, path: Path) -> tuple[Pixels, Pixels]:
    pair = register(damaged, sharp)
    if pair.moved:
        log.warning("Registered %r: it was out of line by up to %.1f pixels.", str(path), pair.moved)
    if not pair.alike:
        log.warning("Kept %r as it is, but could not match it with its twin. Check the pair.", str(path))
    return pair.damaged, pair.sharp
