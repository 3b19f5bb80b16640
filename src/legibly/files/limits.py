"""How large a page may be. Readers check it from the header, before they decode."""

from legibly.errors import InputError

MAX_PIXELS = 250_000_000


def check_size(name: object, width: int, height: int) -> None:
    """Refuse a page that is too large."""
    if width * height > MAX_PIXELS:
        raise InputError(
            f"{name} has a page of {width}×{height} pixels, over the limit of {MAX_PIXELS // 10**6} million."
        )
