"""From a page's pixels to its lines of text. Imported only when text is asked for."""

from legibly.reading.order import in_reading_order
from legibly.reading.page import read

__all__ = ["in_reading_order", "read"]
