"""Follow one simulated photo through the stages of deblurring, and draw the pictures for how-it-works.md.

Run it from the root of a clone: python -m examples.stages FOLDER
"""

import io
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon, Rectangle
from PIL import Image
from scipy import ndimage

import legibly
from examples.demo import LETTER, printed
from legibly.arrays import Array
from legibly.restore import Box, Progress, RestoreSettings, Result, restorer_for
from legibly.restore.canvas import Canvas
from legibly.restore.cells import CELL
from legibly.restore.estimates import Solver, guides_for
from legibly.restore.finder import TextMap, find_text
from legibly.restore.seed import Seed
from legibly.restore.seed_search import find_seed
from legibly.restore.text_blocks import blocks_of
from legibly.restore.text_masks import text_mask
from recipes.scenes.phone import Shot, photograph

SHOT = Shot(defocus=(1.5, 1.5), shake=(19, 19), tilt=(10, 10), size=(0.86, 0.86))
SENSOR = 2000, 1500  # pixels, down and across
SMUDGE = 0.602, 0.835  # its centre, as shares of the sheet's height and width. The total stands there
SMUDGE_BLUR = 1 / 190  # of the sheet's width
CLOSE_UP = 100, 856, 1500, 1490  # the part of the photo round the amounts
WIDTH = 11  # of each picture, in inches


def take_photo() -> Array:
    """A shaken photo, H×W×3, of a letter on which the ink of one number has run."""
    letter = printed(LETTER)
    height, width = letter.pixels.shape
    rows, columns = np.ogrid[0 : 1 : height * 1j, 0 : 1 : width * 1j]
    distance = np.hypot((rows - SMUDGE[0]) / 0.018, (columns - SMUDGE[1]) / 0.07)
    smudged = ndimage.gaussian_filter(
        letter.pixels * (distance < 1) + 255.0 * (distance >= 1), SMUDGE_BLUR * width
    )
    pixels = np.where(distance < 1.1, smudged, letter.pixels).astype(np.uint8)
    jpeg = photograph(np.random.default_rng(0), replace(letter, pixels=pixels), SHOT, SENSOR).jpeg
    return np.array(Image.open(io.BytesIO(jpeg)))


def panels(images: dict[str, Array]) -> list[Axes]:
    """The axes of a new figure, with the images side by side under their titles. Grey ones are in 0..1."""
    widths = [image.shape[1] / image.shape[0] for image in images.values()]
    figure = Figure((WIDTH, WIDTH / sum(widths) + 0.35), layout="constrained")
    row = figure.subplots(1, len(images), width_ratios=widths)
    for axes, (title, image) in zip(row, images.items(), strict=True):
        axes.imshow(image, "gray", vmin=0, vmax=1)
        axes.set(title=title, xticks=[], yticks=[])
    return list(row)


def outline(axes: Axes, box: Box, colour: str, width: float = 1) -> None:
    left, top, right, bottom = box
    axes.add_patch(Rectangle((left, top), right - left, bottom - top, fill=False, ec=colour, lw=width))


def draw_finding(photo: Array, found: TextMap) -> Figure:
    blur = np.where(text_mask(found), found.blur, np.nan)
    row = panels({"The photo": photo, "Sheet": found.sheet, "Text": found.text, "Blur, in pixels": blur})
    row[3].images[0].set(cmap="viridis", clim=(0, np.nanmax(blur)))
    row[3].figure.colorbar(row[3].images[0], cax=row[3].inset_axes((0.1, 0.07, 0.8, 0.02)), location="bottom")
    return row[0].figure


def draw_lighting(seed: Seed) -> Figure:
    page = seed.page
    before = page.as_brightness(page.pixels)
    light = page.as_brightness(np.ones_like(page.pixels))
    row = panels(
        {"The block of text": before, "Its illumination": light, "Evenly lit, in tiles": page.pixels}
    )
    for tile in seed.tiles:
        outline(row[2], tile.box, "tab:blue")
    outline(row[2], seed.first.box, "tab:red", 2.5)
    return row[0].figure


def draw_estimate(solver: Solver, seed: Seed) -> Figure:
    patch, blur = seed.first.patch, seed.estimate.blur
    row = panels(
        {
            "The first tile": patch.pixels[0],
            "The blind answer": solver.estimate(patch, None).sharp[0],
            "The fitted kernel": blur.kernels[0] / blur.kernels.max(),
            "A Wiener filter": patch.pixels[0] + guides_for(patch.pixels, blur)[0, ..., 0],
            "The guided answer": seed.estimate.sharp[0],
        }
    )
    return row[0].figure


def draw_kernels(photo: Array, result: Result) -> Figure:
    row = panels({"The photo": photo, "The kernel of each tile, enlarged": photo})
    for (left, top, right, bottom), kernel, _ in result.kernels:
        row[1].imshow(kernel, "gray", extent=(left, right, bottom, top))
        outline(row[1], (left, top, right, bottom), "tab:blue")
    return zoomed(row, [tile.box for tile in result.kernels])


def draw_check(guess: Result) -> Figure:
    doubt = ndimage.zoom(guess.doubt_map, CELL, order=0)
    row = panels(
        {"The answer, before the check": guess.image, "Likely mistakes, and the words that fail": doubt}
    )
    row[1].images[0].set(cmap="Blues", clim=(0, doubt.max()))
    for box in guess.unreliable:
        outline(row[1], box, "darkorange", 2.5)
    return zoomed(row, [CLOSE_UP])


def draw_result(photo: Array, result: Result) -> Figure:
    row = panels({"The photo": photo, f"The result: {result.verdict}": result.image})
    for box in result.unreliable:
        outline(row[1], box, "darkorange", 2)
    return zoomed(row, [CLOSE_UP])


def draw_text(result: Result) -> Figure:
    row = panels({"The words that were found": result.image, "The text": np.ones(result.image.shape[:2])})
    for line in result.lines:
        for word in line.words:
            row[0].add_patch(Polygon(word.corners, fill=False, ec="tab:blue"))
        left, top, _, bottom = line.box
        row[1].text(left, (top + bottom) / 2, line.text, va="center", size=10, clip_on=True)
    return zoomed(row, [CLOSE_UP])


def zoomed(row: list[Axes], boxes: list[Box]) -> Figure:
    """The figure of `row`, with each panel cut to what holds all the boxes."""
    (left, top), (right, bottom) = np.min(boxes, axis=0)[:2], np.max(boxes, axis=0)[2:]
    for axes in row:
        axes.set(xlim=(left, right), ylim=(bottom, top))
    row[0].figure.set_figheight(WIDTH / len(row) * (bottom - top) / (right - left) + 0.35)
    return row[0].figure


def main(folder: Path) -> None:
    photo, model = take_photo(), legibly.load()
    result, guess = legibly.examine(photo, model, text=True), legibly.examine(photo, model, guess=True)

    # The result holds nothing of the early stages, so run them again as `Restorer.restore` does.
    restorer, grey = restorer_for(model), Canvas(photo, 1, RestoreSettings()).grey
    found, solver = find_text(restorer.finder, grey, Progress()), Solver(restorer.model)
    block = max(blocks_of(found, text_mask(found), grey), key=lambda block: block.size)
    seed = find_seed(solver, restorer.finder, grey, block)

    figures = {
        "1-find": draw_finding(photo, found),
        "2-light": draw_lighting(seed),
        "3-estimate": draw_estimate(solver, seed),
        "4-kernels": draw_kernels(photo, result),
        "5-check": draw_check(guess),
        "6-result": draw_result(photo, result),
        "7-text": draw_text(result),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, figure in figures.items():
        figure.savefig(folder / f"{name}.jpg", dpi=110, pil_kwargs={"quality": 80, "optimize": True})
    print(f"{result.verdict}, {result.reason or 'with no box'}: see {folder}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
