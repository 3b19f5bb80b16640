"""Ways to fill a sheet with what is not text: drawings, machine-readable codes and photos."""

import numpy as np
from numpy.random import Generator
from PIL import Image

from legibly.data.pages.layouts import Style, prose
from legibly.data.pages.photos import photo
from legibly.data.pages.sheet import Sheet
from legibly.data.pages.words import amount, code, word


def drawing(sheet: Sheet, style: Style) -> None:
    """Curves, shapes, dots, hatching and scribbles, in ink and pencil, with labels."""
    rng = _generator(sheet)
    for _ in range(sheet.height * sheet.width // 9000):
        x, y = rng.uniform(0, sheet.width), rng.uniform(0, sheet.height)
        across, down = rng.uniform(10, 160, 2)
        ink, thickness = int(rng.choice([0, int(rng.integers(60, 205))])), 0.6 + 3 * rng.random() ** 3
        fill = int(rng.integers(256)) if rng.random() < 0.3 else None
        match int(rng.integers(6)):
            case 0:
                sheet.rectangle((x, y, x + across, y + down), fill, ink, thickness)
            case 1:
                sheet.ellipse((x, y, x + across, y + down), fill, ink, thickness)
            case 2:
                sheet.line(rng.normal(0, 50, (5, 2)).cumsum(axis=0) + np.array([x, y]), thickness, ink)
            case 3:
                for left, top in rng.normal((x, y), 25, (30, 2)):
                    sheet.ellipse((left, top, left + 2 * thickness, top + 2 * thickness), ink)
            case 4:
                slant = rng.uniform(-down, down)
                for left in np.arange(x, x + across, thickness + rng.uniform(2, 9)):
                    sheet.line([(left, y), (left + slant, y + down)], thickness, ink)
            case _:
                # A hand swings a few times a letter while it moves along: loops, as in a signature.
                time = np.linspace(0, 2 * across / style.body.size, 300)[:, None, None]
                swings = np.sin(time * rng.uniform(3, 12, (2, 4)) + rng.uniform(0, 7, (2, 4))).sum(axis=2)
                sheet.line((x, y) + (swings / 4 + time[:, 0] * (1, 0)) * style.body.size, thickness, ink)
    # Each label has a cell of its own, so none is written over another.
    size = style.body.size
    for y in np.arange(2 * size, sheet.height, 3 * size):
        for x in np.arange(size, sheet.width, 12 * size):
            label = sheet.rng.choice([word, amount, code])(sheet.rng)
            sheet.write(x + rng.uniform(0, 3 * size), y, label, style.body)


def codes(sheet: Sheet, style: Style) -> None:
    """Squares like QR codes and stripes like bar codes, each over a reference. They encode nothing."""
    rng = _generator(sheet)
    side = rng.uniform(90, 190)
    for top in np.arange(style.margin, sheet.height - side / 2, side + 2.5 * style.body.size):
        for left in np.arange(style.margin, sheet.width - side / 2, side + style.body.size):
            modules = _square_code(rng) if rng.random() < 0.65 else rng.random((1, int(side / 2))) < 0.5
            sheet.paste(Image.fromarray(modules).convert("L"), (left, top, left + side, top + side))
            label = code(sheet.rng)
            if style.body.width(label) < side:
                sheet.write(left, top + side + 1.2 * style.body.size, label, style.body)


def picture(sheet: Sheet, style: Style) -> None:
    """A photo, filling the sheet or above text."""
    bottom = round(sheet.height * sheet.rng.choice([1, 1, 0.75]))
    sheet.paste(photo(_generator(sheet), bottom, sheet.width), (0, 0, sheet.width, bottom))
    prose(sheet, style, top=bottom)


def _square_code(rng: Generator) -> np.ndarray:
    """A random grid of modules, as a QR code's small squares are called, with its three corner marks."""
    modules = rng.random((21 + 4 * rng.integers(6),) * 2) < 0.5
    ring = abs(np.mgrid[-3:5, -3:5]).max(axis=0)
    mark = (ring == 2) | (ring == 4)
    modules[:8, :8], modules[:8, -8:], modules[-8:, :8] = mark, mark[:, ::-1], mark[::-1]
    return modules


def _generator(sheet: Sheet) -> Generator:
    return np.random.default_rng(sheet.rng.getrandbits(64))
