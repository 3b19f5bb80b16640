"""`legibly dataset`."""

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from legibly.cli.progress import printable, tracked
from legibly.errors import InputError


class Recipe(StrEnum):
    CAMERA = "camera"
    PRACTICAL = "practical"


def dataset(
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to make.")],
    sources: Annotated[
        list[Path] | None,
        typer.Argument(
            help="Sharp PDFs, images or folders, or a text_imdb.mat. With none, pages are generated."
        ),
    ] = None,
    recipe: Annotated[
        Recipe | None,
        typer.Option(help="camera, the default: all that a camera does. practical: one Gaussian blur."),
    ] = None,
    pages: Annotated[int | None, typer.Option(min=1, help="Pages to take from each document.")] = None,
    generated: Annotated[int | None, typer.Option(min=0, help="Generated pages to add.")] = None,
    fonts: Annotated[Path | None, typer.Option(help="A folder of more fonts for generated pages.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Another choice of pages.")] = None,
    damaged: Annotated[
        Path | None,
        typer.Option(help="A folder of damaged or smaller twins of the images in one source folder."),
    ] = None,
    register: Annotated[bool, typer.Option(help="Bring shifted or turned twins into line.")] = True,
) -> None:
    """Make a dataset to train on."""
    sources = sources or []
    track = partial(tracked, "Reading")
    options = {"recipe": recipe, "pages": pages, "generated": generated, "fonts": fonts, "seed": seed}
    given = {name: value for name, value in options.items() if value is not None}
    matlab = any(source.suffix.lower() == ".mat" for source in sources)
    if (damaged or matlab) and len(sources) != 1:
        raise InputError(
            "Ready-made pairs take exactly one source: a .mat file, or the folder of sharp images."
        )
    if (damaged or matlab) and given:
        raise InputError(f"--{next(iter(given))} does not apply to ready-made pairs.")

    if damaged:
        from legibly.data.pairs import from_pairs

        store = from_pairs(damaged, sources[0], output, register, track)
    elif matlab:
        from legibly.data.imdb import from_imdb

        store = from_imdb(sources[0], output)
    else:
        from legibly.data.build import from_pages

        documents = []
        if sources:  # generated pages need no PDF or image libraries
            from legibly.data.sources import find_documents

            documents = find_documents(sources)
        store = from_pages(documents, output, **given, track=track)  # type: ignore[arg-type]

    summary = (
        f"{output}: {len(store.train):,} training and {len(store.validation):,} validation crops "
        f"of {store.crop}×{store.crop}, from {len(store.documents['train']):,} "
        f"and {len(store.documents['validation']):,} documents. See {output / 'contact-sheet.png'}."
    )
    print(printable(summary))
