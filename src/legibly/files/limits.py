"""How large a page may be. Readers check it from the header, before they decode."""

from legibly.errors import InputError

MAX_PIXELS = 250_000_000
MAX_SIDES = {"WebP": 16_383, "JPEG": 65_500, "GIF": 65_535}  # pixels


def check_size(name: object, *pictures: tuple[int, int], scale: int = 1) -> None:
    """Refuse a page whose pictures, each a width and a height, are too large together at `scale`."""
    pixels = scale**2 * sum(width * height for width, height in pictures)
    if pixels > MAX_PIXELS:
        has = "has" if scale == 1 else f"at a scale of {scale} would have"
        raise InputError(f"{name} {has} a page of {pixels:,} pixels, and the limit is {MAX_PIXELS:,}.")
