"""Optical character recognition (OCR): from a page's pixels to its lines of text.

PP-OCR's detector finds the lines, and its recogniser reads each. Legibly's own text map (`Result.text_map`)
is a second opinion on where text is. This package is slow to load, so it is imported only when needed.
"""

from legibly.reading.order import in_reading_order
from legibly.reading.page import read

__all__ = ["in_reading_order", "read"]
