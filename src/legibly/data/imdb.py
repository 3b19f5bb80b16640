"""A dataset from the practical's `text_imdb.mat`, in MATLAB's format v7 or v7.3."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from legibly.data import practical
from legibly.data.build import write_dataset
from legibly.data.stack import Pixels, to_16_bits
from legibly.data.store import Cropping, Entry, Store
from legibly.errors import InputError, needs_extra
from legibly.network.formats.limits import READ_ERRORS, Allowance
from legibly.network.formats.matconvnet.mat_v7 import is_hdf5, read_v7

_MOST_NUMBERS = 500_000_000  # in a v7 file, which is read whole: twenty times the practical's
_TRAIN, _VALIDATION = 1, 2
_TILES_AT_ONCE = 256
# Bicubic scaling rings past black and white, by far less than this.
_OVERSHOOT = 0.3


def from_imdb(path: Path, folder: Path) -> Store:
    """Take over the file's tiles, its split and its whole examples."""
    return write_dataset(folder, "practical", Cropping(practical.CROPPING.size), _entries(path))


def _entries(path: Path) -> Iterator[Entry]:
    if not path.is_file():
        raise InputError(f"{path} does not exist.")
    try:
        with path.open("rb") as file:
            yield from (_read_hdf5 if is_hdf5(file) else _read_v7)(file, path)
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{path} lacks one of images.data, images.label and images.set.") from error
    except READ_ERRORS as error:
        raise InputError(
            f"{path} is damaged, or is not laid out like the practical's text_imdb.mat."
        ) from error


def _read_v7(file: Any, path: Path) -> Iterator[Entry]:
    try:
        contents = read_v7(file, ("imdb", "images", "examples"), Allowance(_MOST_NUMBERS))
    except InputError as error:
        raise InputError(f"{path} is too large for format v7, so save it as v7.3. {error}") from None
    imdb = contents.get("imdb", contents)
    images, examples = imdb["images"], imdb.get("examples", {})

    def cells(name: str) -> list[Any]:
        return [image.T for image in examples.get(name, [])]

    yield from _pairs(
        path, images["data"].T, images["label"].T, images["set"], cells("blurred"), cells("sharp")
    )


def _read_hdf5(file: Any, path: Path) -> Iterator[Entry]:
    with needs_extra("train"):
        import h5py

    with h5py.File(file) as contents:
        imdb = contents.get("imdb", contents)
        images, examples = imdb["images"], imdb.get("examples", {})

        def cells(name: str) -> list[Any]:
            if name not in examples or "MATLAB_empty" in examples[name].attrs:
                return []
            return [contents[reference][()] for reference in examples[name][()].ravel()]

        yield from _pairs(
            path, images["data"], images["label"], images["set"], cells("blurred"), cells("sharp")
        )


def _pairs(
    path: Path, data: Any, label: Any, sets: Any, blurred: list[Any], sharp: list[Any]
) -> Iterator[Entry]:
    """Arrays come with MATLAB's axes reversed, N×C×W×H, and C may be missing. Tiles are read in blocks."""
    sets, size = np.ravel(sets), practical.CROPPING.size
    if data.shape != label.shape or data.shape not in ((len(sets), size, size), (len(sets), 1, size, size)):
        raise InputError(
            f"In {path}, images.data and images.label must be {size}×{size}×1×n, with n in images.set."
        )
    if not {_TRAIN, _VALIDATION} <= set(sets):
        raise InputError(f"In {path}, images.set must mark some tiles 1, to train, and some 2, to validate.")

    def pixels(values: Any) -> Pixels:
        if not values.size or values.ndim > 3:
            raise ValueError("not an image")
        if not (abs(values + 0.5) <= 0.5 + _OVERSHOOT).all():
            raise InputError(
                f"The images in {path} must run from −1, black, to 0, white, as the practical's do."
            )
        return to_16_bits(values.T + 1)

    for damaged, target in zip(blurred, sharp, strict=True):
        yield Entry(f"{path.name}, set {_VALIDATION}", True, [], pixels(target), pixels(damaged))
    for start in range(0, len(sets), _TILES_AT_ONCE):
        block = slice(start, start + _TILES_AT_ONCE)
        for damaged, target, part in zip(data[block], label[block], sets[block], strict=True):
            if part in (_TRAIN, _VALIDATION):
                name, held_out = f"{path.name}, set {part:.0f}", part == _VALIDATION
                yield Entry(name, held_out, [(0, 0)], pixels(target), pixels(damaged), example=not sharp)
