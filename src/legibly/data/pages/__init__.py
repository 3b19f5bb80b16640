"""Pages made from nothing but fonts, with their true text."""

from legibly.data.pages.fonts import Font, choose_font, find_fonts
from legibly.data.pages.page import KINDS, GeneratedPage, generate_page, varied_page
from legibly.data.pages.turning import random_angle, turned

__all__ = [
    "KINDS",
    "Font",
    "GeneratedPage",
    "choose_font",
    "find_fonts",
    "generate_page",
    "random_angle",
    "turned",
    "varied_page",
]
