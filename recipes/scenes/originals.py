"""Flat, sharp things that bear text: pages, receipts, notes, signs and screens, with where the text is."""

import re
import string
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import cv2
import numpy as np
import pypdfium2 as pdfium
from numpy.random import Generator
from PIL import Image

from legibly.arrays import Array
from legibly.data.pages import Font, choose_font, layouts
from legibly.data.pages.page import fill_at_random, random_style
from legibly.data.pages.sheet import SUPERSAMPLING, Pen, Rectangle, Sheet
from legibly.data.pages.words import amount, code, sentences, word
from recipes.scenes.backgrounds import background

LABEL_STEP = 4  # pixels of an original for each value of its `heights`
UNKNOWN = -1  # a picture in a PDF may hold text or not
_PADDING = 0.3  # of the text's height, so that the lines of a paragraph join
_PDF_DPI = 300
_HANDWRITING_FONTS = re.compile(
    "comic|dkg|breip|humor|dancing|kristi|kaushan|rufscript|steve|delphine|ecolier", re.I
)


@dataclass(frozen=True)
class Material:
    """What scenes are made from. Only `fonts` must not be empty."""

    fonts: Sequence[Font]
    photos: Sequence[Path] = ()
    pdfs: Sequence[Path] = ()


@dataclass(frozen=True)
class Original:
    pixels: Array  # H×W uint8, mostly black on white
    heights: Array  # H/4×W/4: the font's size in pixels where there is text, else 0 or UNKNOWN
    text: str
    is_sign: bool = False


def random_original(rng: Generator, material: Material) -> Original:
    kinds = {_pdf_page: 0.3 if material.pdfs else 0, _page: 0.25, _sign: 0.26, _notes: 0.1, _screen: 0.07}
    kinds |= {_illustrated_page: 0.12, till_receipt: 0.06, _plate: 0.1}
    shares = np.array([*kinds.values()])
    return [*kinds][rng.choice(len(kinds), p=shares / shares.sum())](rng, material)


def read_pdf_page(path: Path, index: int, dpi: float = _PDF_DPI) -> Original:
    """Page `index`, modulo the number of pages, labelled from the PDF's own text."""
    with closing(pdfium.PdfDocument(path)) as pdf:
        page, zoom = pdf[index % len(pdf)], dpi / 72
        page.set_rotation(0)
        pixels = np.array(page.render(scale=zoom, grayscale=True).to_pil().convert("L"))
        x, _, _, y = page.get_bbox()

        def in_pixels(left: float, bottom: float, right: float, top: float) -> Rectangle:
            return (left - x) * zoom, (y - top) * zoom, (right - x) * zoom, (y - bottom) * zoom

        pictures = page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE, pdfium.raw.FPDF_PAGEOBJ_FORM], 1)
        boxes: list[tuple[Rectangle, float]] = [(in_pixels(*each.get_bounds()), UNKNOWN) for each in pictures]
        letters, matrix = page.get_textpage(), pdfium.raw.FS_MATRIX()
        for number in range(letters.count_chars()):
            if chr(pdfium.raw.FPDFText_GetUnicode(letters, number)).isalnum():
                pdfium.raw.FPDFText_GetMatrix(letters, number, matrix)
                size = pdfium.raw.FPDFText_GetFontSize(letters, number) * np.hypot(matrix.c, matrix.d) * zoom
                left, top, right, bottom = in_pixels(*letters.get_charbox(number))
                spare = max(size - (bottom - top), 0) / 2
                boxes.append(((left, top - spare, right, bottom + spare), size))
        return Original(pixels, _height_map(pixels.shape, boxes), letters.get_text_bounded())


def original_of(sheet: Sheet, is_sign: bool = False) -> Original:
    pixels = np.array(sheet.image)
    boxes = (
        (tuple(SUPERSAMPLING * edge for edge in box), SUPERSAMPLING * size) for box, size in sheet.written
    )
    return Original(pixels, _height_map(pixels.shape, boxes), sheet.text, is_sign)


def _height_map(shape: tuple[int, ...], boxes: Iterable[tuple[Rectangle, float]]) -> Array:
    heights = np.zeros([side // LABEL_STEP for side in shape], np.float32)
    for box, size in boxes:
        margin = _PADDING * max(size, 0)
        left, top = (max(round((edge - margin) / LABEL_STEP), 0) for edge in box[:2])
        right, bottom = (max(round((edge + margin) / LABEL_STEP), 0) for edge in box[2:])
        heights[top:bottom, left:right] = size
    return heights


def _sheet(rng: Generator, height: float, width: float) -> Sheet:
    return Sheet(round(height), round(width), Random(int(rng.integers(1 << 62))))


def _pdf_page(rng: Generator, material: Material) -> Original:
    return read_pdf_page(material.pdfs[rng.integers(len(material.pdfs))], int(rng.integers(1000)))


def _page(rng: Generator, material: Material) -> Original:
    sheet = _sheet(rng, *rng.uniform(300, 700, 2))
    fill_at_random(sheet, rng, material.fonts)
    return original_of(sheet)


def _illustrated_page(rng: Generator, material: Material) -> Original:
    """Text, with a photo below it or beside it."""
    sheet, style = _sheet(rng, *rng.uniform(400, 700, 2)), random_style(rng, material.fonts)
    layouts.prose(sheet, style)
    original = original_of(sheet)
    height, width = original.heights.shape
    top, bottom = (
        round(height * rng.uniform(0.2, 0.55)),
        round(height * rng.choice([rng.uniform(0.75, 0.9), 1])),
    )
    left = round(width * rng.choice([0, 0, rng.uniform(0, 0.5)]))
    original.heights[top:bottom, left:] = 0
    area = original.pixels[top * LABEL_STEP : bottom * LABEL_STEP, left * LABEL_STEP :]
    area[:] = 255
    margin = round(rng.uniform(0.1, 1.2) * style.body.size * SUPERSAMPLING)
    frame = area[margin:-margin, margin:-margin]
    picture = cv2.resize(background(rng, material.photos, 700), (max(frame.shape),) * 2)
    frame[:] = 255 * picture[: frame.shape[0], : frame.shape[1]]
    return original


def till_receipt(rng: Generator, material: Material) -> Original:
    """A narrow roll with columns of words, codes and prices."""
    pen = Pen(choose_font(rng, material.fonts), 16)
    sheet = _sheet(rng, rng.uniform(900, 1200), rng.uniform(380, 440))
    for y in layouts.baselines(sheet, layouts.Style(pen, pen), rng.uniform(1.3, 2), top=16):
        price = f"{rng.uniform(0, 10 ** rng.integers(1, 4)):.2f}"
        sheet.write(30, y, word(sheet.rng).upper()[:8], pen)
        sheet.write(0.42 * sheet.width, y, str(rng.integers(10**6, 10**7)), pen)
        sheet.write(sheet.width - 30 - pen.width(price), y, price, pen)
    return original_of(sheet)


def _notes(rng: Generator, material: Material) -> Original:
    """Unsteady handwriting on plain, ruled or squared paper, part of which stays empty."""
    hands = [font for font in material.fonts if _HANDWRITING_FONTS.match(font.path.name)]
    pen = Pen(choose_font(rng, hands or material.fonts, "AZaz"), 20, int(rng.integers(150)))
    sheet, step = _sheet(rng, *rng.uniform(400, 700, 2)), pen.size * rng.uniform(1.1, 1.9)
    ruling, tone, words = rng.integers(3), int(rng.integers(120, 225)), sentences(sheet.rng)
    for place in np.arange(step, 700, step / (ruling or 1)):
        for ends in [[(0, place), (700, place)], [(place, 0), (place, 700)]][:ruling]:
            sheet.line(ends, 0.7, tone)
    for y in np.arange(step, sheet.height * rng.uniform(0.6, 1), step):
        x, end = rng.uniform(10, 90), sheet.width * rng.choice([0, rng.random(), 1, 1])
        while x < end:
            text, own = next(words), replace(pen, size=round(pen.size * rng.uniform(0.9, 1.15)))
            sheet.write(x, y + rng.normal(0, 1), text, own, wobble=0.03)
            x += own.width(text) + rng.uniform(6, 18)
    original = original_of(sheet)
    # Bending the strokes makes each letter differ from other copies of it.
    shape = original.pixels.shape
    bends = rng.normal(0, rng.uniform(0.5, 2.5), (shape[0] // 18, shape[1] // 18, 2)).astype(np.float32)
    places = np.indices(shape, np.float32)[::-1].transpose(1, 2, 0) + cv2.resize(bends, shape[::-1])
    bent = cv2.remap(original.pixels, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return replace(original, pixels=bent)


def _sign(rng: Generator, material: Material) -> Original:
    """One to four short lines: a number plate, a label or a shop's sign."""
    style, random = random_style(rng, material.fonts), Random(int(rng.integers(1 << 62)))
    bold = [font for font in material.fonts if "bold" in font.path.name.lower()]
    is_bold = not style.alphabet and rng.random() < 0.5
    pen = Pen(choose_font(rng, bold) if is_bold else style.body.font, 40)

    def line() -> str:
        plate = "".join(random.choices(string.ascii_uppercase + 3 * string.digits, k=random.randint(3, 5)))
        parts = [
            plate,
            amount(random),
            code(random),
            word(random, style.alphabet),
            word(random, style.alphabet),
        ]
        text = " ".join(random.sample(parts, random.randint(1, 3)))
        return text.upper() if random.random() < 0.6 else text

    lines = [line() for _ in range(rng.choice([1, 1, 1, 2, 3, 4]))]
    margins, step = (
        pen.size * rng.uniform(0.05, 0.8, 2) * rng.choice([1, 1, 3]),
        pen.size * rng.uniform(1.1, 1.7),
    )
    height, width = 2 * margins + (pen.size + step * (len(lines) - 1), max(map(pen.width, lines)))
    sheet = _sheet(rng, height + 7, width + 1)
    if rng.random() < 0.4:
        sheet.rectangle((2, 2, sheet.width - 3, sheet.height - 3), ink=0, thickness=rng.uniform(0.5, 5))
    for number, text in enumerate(lines):
        sheet.write((width - pen.width(text)) / 2, margins[0] + 0.85 * pen.size + number * step, text, pen)
    return original_of(sheet, is_sign=True)


def _plate(rng: Generator, material: Material) -> Original:
    """A vehicle's number in heavy capitals, in a frame, perhaps between two lines of small print."""
    random = Random(int(rng.integers(1 << 62)))
    pen = Pen(choose_font(rng, [font for font in material.fonts if not font.regular] or material.fonts), 40)
    letters = random.choices(string.ascii_uppercase + 4 * string.digits, k=random.randint(5, 7))
    letters.insert(random.randint(1, 4), random.choice(["", " ", "-"]))
    number, margin = "".join(letters), rng.uniform(4, 22)
    sheet = _sheet(rng, 30 + 2 * margin, pen.width(number) + rng.uniform(8, 30))
    sheet.rectangle(
        (1, 1, sheet.width - 2, sheet.height - 2), ink=random.randint(0, 200), thickness=margin / 6
    )
    small = replace(pen, size=0.6 * margin, ink=random.randint(0, 170))
    for baseline in (0.8 * margin, sheet.height - 0.3 * margin) if margin > 10 else ():
        caption = word(random).upper()
        sheet.write((sheet.width - small.width(caption)) / 2, baseline, caption, small)
    sheet.write((sheet.width - pen.width(number)) / 2, margin + 29, number, pen)
    return original_of(sheet, is_sign=True)


def _screen(rng: Generator, material: Material) -> Original:
    """Panels with labels, buttons, icons, graphs and pictures."""
    sheet, pen = _sheet(rng, 600, 800), Pen(choose_font(rng, material.fonts), 14)
    edges = [np.r_[0, np.sort(rng.uniform(0, side, 3)), side] for side in (sheet.height, sheet.width)]
    for top, bottom in zip(edges[0][:-1], edges[0][1:], strict=True):
        for left, right in zip(edges[1][:-1], edges[1][1:], strict=True):
            box, tone, content = (
                (left, top, right, bottom),
                int(rng.choice([255, 240, 215, 60])),
                rng.random(),
            )
            sheet.rectangle(box, tone, int(rng.integers(256)))
            if content < 0.15 and min(right - left, bottom - top) > 2:
                sheet.paste(Image.fromarray(np.uint8(255 * background(rng, material.photos, 600))), box)
            elif content < 0.3:
                values = top + (bottom - top) * (0.5 + rng.normal(0, 0.06, 60).cumsum()).clip(0, 1)
                sheet.line(zip(np.linspace(left, right, 60), values, strict=True), 1, 128)
            else:
                _controls(sheet, box, replace(pen, ink=255 if tone < 128 else int(rng.integers(130))))
    return original_of(sheet)


def _controls(sheet: Sheet, panel: Rectangle, pen: Pen) -> None:
    left, top, right, bottom = panel
    for y in np.arange(top + 20, bottom - 6, sheet.rng.uniform(18, 45)):
        x = left + 22
        while x + pen.width(text := sheet.rng.choice([word, word, code])(sheet.rng)) < right - 6:
            if (kind := sheet.rng.random()) < 0.2:
                sheet.rectangle((x - 5, y - 14, x + pen.width(text) + 5, y + 5), ink=150)
            elif kind < 0.4:
                sheet.ellipse((x - 17, y - 11, x - 5, y + 1), sheet.rng.randint(0, 255))
            sheet.write(x, y, text, pen)
            x += pen.width(text) + sheet.rng.uniform(20, 160)
