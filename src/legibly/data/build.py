"""Make a dataset's folder from documents, generated pages, pairs or the practical's MATLAB file."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from legibly.data import camera, practical
from legibly.data.contact_sheet import contact_sheet
from legibly.data.documents import SourceDocument, hold_out
from legibly.data.pages import find_fonts
from legibly.data.store import Cropping, Entry, Store, new_folder, read_store, write_store
from legibly.errors import InputError

Track = Callable[[Sequence[Any]], Iterable[Any]]
"""Wraps a list of work to show progress."""

RECIPES = {"camera": camera, "practical": practical}


def from_pages(
    documents: Sequence[SourceDocument],
    folder: Path,
    recipe: str = "camera",
    pages: int | None = None,
    generated: int | None = None,
    fonts: Path | None = None,
    seed: int = 0,
    track: Track = iter,
) -> Store:
    """A dataset of `pages` pages from each document, and `generated` pages more.

    Without either, the dataset has the recipe's usual size, and is generated if there are no documents.
    """
    steps = RECIPES[recipe]
    cropping = replace(steps.CROPPING, most=None) if pages or generated else steps.CROPPING
    if generated is None:
        generated = 0 if documents else steps.PAGES
    if max(len(documents), generated) < 2:
        raise InputError("A dataset needs two documents or more: one to train on and one to validate by.")
    if fonts and not generated:
        raise InputError("Fonts are only for generated pages. Say how many with --generated.")
    pages = pages or math.ceil(steps.PAGES / max(1, len(documents)))
    faces = find_fonts(fonts) if generated else []
    rng = np.random.default_rng(seed)

    def generated_document(page_seed: int) -> SourceDocument:
        return SourceDocument(
            f"generated {page_seed}", 1, lambda index, dpi: steps.generate(page_seed, faces)
        )

    # Page seeds start high, so that pages made by hand from small seeds are not among them.
    first = (seed + 1) << 32
    work = hold_out(documents, steps.HELD_OUT)
    work += hold_out([generated_document(first + number) for number in range(generated)], steps.HELD_OUT)

    def entries() -> Iterator[Entry]:
        for document, held_out in track(work):
            yield from steps.entries(document, held_out, pages, rng)

    return write_dataset(folder, recipe, cropping, entries())


def write_dataset(folder: Path, recipe: str, cropping: Cropping, entries: Iterable[Entry]) -> Store:
    """Write the folder with its contact sheet, whole or not at all."""
    with new_folder(folder) as draft:
        write_store(draft, recipe, cropping, entries)
        contact_sheet(read_store(draft)).save(draft / "contact-sheet.png")
    return read_store(folder)
