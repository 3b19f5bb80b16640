"""Pages whose words and their places are known, and poppler's view of a PDF's."""

import html
import re

import numpy as np
from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont

from tests.files.samples import tool

LINES = ["Invoice 4711 is due today", "Please pay 38.50 by cheque", "Thank you very much"]
TEXT = "\n".join(LINES)
SIZE = 480, 200


def _font(size):
    return ImageFont.truetype(findfont("DejaVu Sans"), size)


def drawn(placed, size=SIZE, font_size=26):
    """A page with each text at its (x, y)."""
    image = Image.new("L", size, 255)
    for text, corner in placed:
        ImageDraw.Draw(image).text(corner, text, 0, _font(font_size))
    return image


def letter():
    return drawn((line, (40, 40 + 45 * row)) for row, line in enumerate(LINES))


def box_of(word):
    """Where a word lies on `letter()`."""
    row, line = next((row, line) for row, line in enumerate(LINES) if word in line.split())
    left = 40 + _font(26).getlength(line[: line.index(word)])
    return round(left), 40 + 45 * row, round(left + _font(26).getlength(word)), 70 + 45 * row


def middle(box):
    return np.reshape(box, (2, 2)).mean(axis=0)


def poppler_words(path, *options):
    """Each word's box, in points from the top left of the page as it is shown."""
    found = tool("pdftotext", "-bbox", "-cropbox", *options, path, "-").decode()
    words = re.findall(r'xMin="(.*?)" yMin="(.*?)" xMax="(.*?)" yMax="(.*?)">(.*?)</word>', found)
    return {html.unescape(text): tuple(map(float, box)) for *box, text in words}
