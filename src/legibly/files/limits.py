"""How large a page may be. Readers check it from the header, before they decode."""

from legibly.errors import InputError

MAX_PIXELS = 250_000_000


def check_size(name: object, *pictures: tuple[int, int]) -> None:
    """Refuse a page whose pictures, each a width and a height, are too large together."""
    pixels = sum(width * height for width, height in pictures)
    if pixels > MAX_PIXELS:
        raise InputError(f"{name} has a page of {pixels:,} pixels, and the limit is {MAX_PIXELS:,}.")
