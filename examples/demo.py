"""Photograph a letter with a simulated shaky phone, deblur it, and draw both with the text that is read.

Run it from the root of a clone: python -m examples.demo FOLDER
"""

import sys
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

import legibly
from legibly.data.pages.fonts import built_in_fonts
from legibly.data.pages.sheet import Pen, Sheet
from recipes.scenes.originals import Original, original_of
from recipes.scenes.phone import Shot, photograph

LETTER = """Invoice 20417

Dear customer,

Thank you for bringing your bicycle to our workshop
on 14 March. We have rebuilt the rear wheel, fitted
a new chain and adjusted both brakes. The frame is
sound, and should serve you for many more years.

Rim and 36 spokes|84.50
Chain, 11 speeds|32.95
Brake pads, two pairs|27.80
Labour, 3 hours|165.00
Total|310.25

Please pay within 30 days to account 7052 9183 4460,
and quote the number at the top of this page. All of
our work is guaranteed for twelve months.

Yours sincerely,
The bicycle workshop"""
SHOT = Shot(defocus=(3, 3), shake=(36, 36), tilt=(10, 10), size=(0.74, 0.74))
FONT = built_in_fonts()[0]
PANEL, GAP, HEADING = (600, 800), 16, 52  # pixels


def printed(text: str) -> Original:
    """A sheet with the text. What follows a | stands at the right margin."""
    sheet, pen = Sheet(820, 600, Random(0)), Pen(FONT, 17)
    for row, line in enumerate(text.splitlines()):
        words, _, amount = line.partition("|")
        sheet.write(60, 110 + 30 * row, words, pen)
        sheet.write(530 - pen.width(amount), 110 + 30 * row, amount, pen)
    return original_of(sheet)


def side_by_side(before: Path, after: Path, text: str) -> Image.Image:
    """The two photos and the text, each under a heading."""
    picture = Image.new("RGB", (3 * PANEL[0] + 2 * GAP, HEADING + PANEL[1]), "white")
    draw, lefts = ImageDraw.Draw(picture), range(0, picture.width, PANEL[0] + GAP)
    for left, heading in zip(lefts, ("Photo", "Restored", "Text"), strict=True):
        draw.text((left + GAP, 10), heading, "black", ImageFont.truetype(FONT.path, 28))
    for left, path in zip(lefts[:2], (before, after), strict=True):
        with Image.open(path) as photo:
            picture.paste(ImageOps.contain(photo, PANEL, Image.Resampling.LANCZOS), (left, HEADING))
    draw.rectangle((lefts[2], HEADING, *picture.size), "whitesmoke")
    draw.text((lefts[2] + GAP, HEADING + 40), text, "black", ImageFont.truetype(FONT.path, 20), spacing=22)
    return picture


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    before, after, both = folder / "photo.jpg", folder / "restored.jpg", folder / "before-and-after.png"
    before.write_bytes(photograph(np.random.default_rng(0), printed(LETTER), SHOT).jpeg)

    result = legibly.deblur_file(before, after, text=True, overwrite=True)

    side_by_side(before, after, result.pages[0].text).save(both, optimize=True)
    print(f"{result.verdict}: see {both} and {result.text_file}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
