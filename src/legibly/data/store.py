"""A dataset's folder: whole images, and where in them the training and validation crops lie."""

import hashlib
import json
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from legibly.data.stack import Pixels, Stack, StackWriter
from legibly.errors import InputError, OutputError

FORMAT_VERSION = 2  # version 1 has no pairs of unequal size, and its crops suffer no `DeviceDamage`
EXAMPLES = 10


@dataclass(frozen=True)
class Entry:
    """One image for a dataset, with the (top, left) of each crop to take from it."""

    document: str
    held_out: bool
    corners: list[tuple[int, int]]
    sharp: Pixels
    damaged: Pixels | None = None
    example: bool = True
    """Whether it may be shown whole, if it is held out."""


@dataclass(frozen=True)
class Cropping:
    """How a recipe's crops are taken."""

    size: int
    jitter: int = 0
    """The largest random shift of a training crop, in pixels."""
    most: int | None = None
    """Both splits are subsampled by the same factor, to this many crops in all."""
    most_validation: int | None = None
    """Validation crops are subsampled to this many, so that measuring stays quick."""


@dataclass(frozen=True)
class Store:
    """An opened folder. `train` and `validation` have a row for each crop: image, top, left."""

    format_version: int
    recipe: str
    digest: str
    crop: int
    jitter: int
    documents: dict[str, list[str]]
    examples: list[int]
    train: NDArray[np.int64] = field(repr=False)
    validation: NDArray[np.int64] = field(repr=False)
    sharp: Stack
    damaged: Stack | None

    @property
    def scale(self) -> int:
        """How many times as large a sharp image is as its twin. Crops are measured in the damaged one."""
        return 1 if self.damaged is None else int(self.sharp.layout[0, 0] // self.damaged.layout[0, 0])

    def cut_sharp(self, image: int, top: int, left: int, height: int, width: int) -> NDArray[np.float32]:
        """The sharp crop that shows the same as this crop of the damaged image."""
        return self.sharp.cut(image, *(self.scale * length for length in (top, left, height, width)))


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Yield an empty folder whose files move to `folder`, the manifest last, only if all goes well."""
    try:
        if folder.exists() and (folder.is_file() or any(folder.iterdir())):
            raise OutputError(f"{folder} already exists. Remove it or choose another folder.")
        folder.parent.mkdir(parents=True, exist_ok=True)
        # An empty folder is filled and not replaced: it may be a mount point, or the shell's own.
        with TemporaryDirectory(
            dir=folder if folder.exists() else folder.parent, prefix=".dataset-"
        ) as draft:
            yield Path(draft)
            folder.mkdir(exist_ok=True)
            for file in sorted(Path(draft).iterdir(), key=lambda file: file.name == "dataset.json"):
                file.rename(folder / file.name)
    except OSError as error:
        raise OutputError(f"Cannot write {folder}: {error.strerror}.") from error


def write_store(folder: Path, recipe: str, cropping: Cropping, entries: Iterable[Entry]) -> None:
    """Write `entries` into the empty `folder`, holding only one in memory at a time."""
    windows: dict[str, list[NDArray[np.int64]]] = {"train": [], "validation": []}
    documents: dict[str, dict[str, None]] = {"train": {}, "validation": {}}
    examples = []
    with (folder / "sharp.bin").open("wb") as one, (folder / "damaged.bin").open("wb") as other:
        sharp, damaged = StackWriter(one), StackWriter(other)
        for number, entry in enumerate(entries):
            sharp.append(entry.sharp)
            if entry.damaged is not None:
                damaged.append(entry.damaged)
            split = "validation" if entry.held_out else "train"
            documents[split][entry.document] = None
            if entry.corners:
                windows[split].append(np.array([(number, *corner) for corner in entry.corners]))
            if entry.held_out and entry.example:
                examples.append(number)
    if not damaged.layout:
        (folder / "damaged.bin").unlink()
    for split, found in windows.items():
        if not found:
            raise InputError(f"The {split} pages are blank, or too small to give a single crop.")

    train, validation = (np.concatenate(found) for found in windows.values())
    share = min(1, (cropping.most or math.inf) / (len(train) + len(validation)))
    index = {
        "sharp": np.array(sharp.layout, "<i8"),
        "damaged": np.array(damaged.layout, "<i8"),
        "train": _subsampled(train, share * len(train)),
        "validation": _subsampled(
            validation, min(share * len(validation), cropping.most_validation or math.inf)
        ),
    }
    np.savez_compressed(folder / "index.npz", allow_pickle=False, **index)
    contents = [sharp.hash.digest(), damaged.hash.digest(), *(table.tobytes() for table in index.values())]
    manifest = {
        "format_version": FORMAT_VERSION,
        "recipe": recipe,
        "digest": hashlib.sha256(b"".join(contents)).hexdigest(),
        "crop": cropping.size,
        "jitter": cropping.jitter,
        "examples": examples[:EXAMPLES],
        "documents": {split: list(names) for split, names in documents.items()},
    }
    (folder / "dataset.json").write_text(json.dumps(manifest, indent=1) + "\n")


def _subsampled(windows: NDArray[np.int64], count: float) -> NDArray[np.int64]:
    kept = max(1, round(count))
    return windows[np.arange(kept) * len(windows) // kept].astype("<i8")


def read_store(folder: Path) -> Store:
    """Open a folder that `write_store` wrote."""
    if not (folder / "dataset.json").is_file():
        raise InputError(f"{folder} is not a dataset. Make one with: legibly dataset SOURCE -o FOLDER")
    try:
        manifest = json.loads((folder / "dataset.json").read_bytes())
        version = manifest["format_version"]
        if version in range(1, FORMAT_VERSION + 1):
            with (folder / "index.npz").open("rb") as file, np.load(file) as index:
                sharp, damaged = index["sharp"], index["damaged"]
                # A page keeps its channels when it is restored, so colour is only made from colour.
                outputs, inputs = (max(int(row[2]) for row in rows) for rows in (sharp, (*sharp, *damaged)))
                return Store(
                    **manifest,
                    train=index["train"],
                    validation=index["validation"],
                    sharp=Stack(folder / "sharp.bin", sharp, outputs),
                    damaged=Stack(folder / "damaged.bin", damaged, inputs) if len(damaged) else None,
                )
    except (OSError, EOFError, ValueError, KeyError, TypeError, BadZipFile) as error:
        raise InputError(f"The dataset in {folder} is incomplete or damaged. Make it again.") from error
    raise InputError(f"{folder} has dataset format {version}; this Legibly reads up to {FORMAT_VERSION}.")
