"""Fonts, and what each can write."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
from numpy.random import Generator

from legibly.errors import InputError, needs_extra

_BUILT_IN = ("DejaVuSans", "DejaVuSansMono", "DejaVuSerif", "STIXGeneral")
_REGULAR = {"Regular", "Book", "Roman", "Medium", "Normal"}


@dataclass(frozen=True)
class Font:
    """A TrueType or OpenType file."""

    path: Path
    regular: bool
    """Neither bold, light nor slanted."""
    characters: frozenset[str] = field(repr=False)
    monospaced: bool = False


def matplotlib_data() -> Path:
    """The folder of the fonts and sample pictures that come with matplotlib."""
    with needs_extra("figures"):
        import matplotlib
    return Path(matplotlib.get_data_path())


def read_font(path: Path) -> Font:
    """Read a font file's style and characters."""
    with needs_extra("figures"):
        from matplotlib.ft2font import FT2Font
    try:
        face = FT2Font(str(path))
    except (OSError, RuntimeError) as error:
        raise InputError(f"{path} cannot be read as a font.") from error
    characters = frozenset(map(chr, face.get_charmap()))
    face.set_size(12, 72)  # without a size, every width is 0
    widths = {face.load_char(ord(each)).linearHoriAdvance for each in characters & set("iM0")}
    return Font(path, face.style_name.split(" ")[-1] in _REGULAR, characters, monospaced=len(widths) == 1)


@cache
def built_in_fonts() -> tuple[Font, ...]:
    """The text faces that come with matplotlib, DejaVu Sans first."""
    folder = matplotlib_data() / "fonts" / "ttf"
    paths = [path for path in folder.glob("*.ttf") if path.name.startswith(_BUILT_IN)]
    return tuple(
        read_font(path) for path in sorted(paths, key=lambda p: p.stem) if "Display" not in path.stem
    )


def find_fonts(folder: Path | None = None) -> list[Font]:
    """matplotlib's fonts, and those in or under `folder`."""
    if folder is None:
        return list(built_in_fonts())
    paths = [path for path in folder.rglob("[!.]*") if path.suffix.lower() in (".ttf", ".otf", ".ttc")]
    if not paths:
        raise InputError(f"{folder} holds no .ttf, .otf or .ttc font.")
    return [*built_in_fonts(), *map(read_font, sorted(paths))]


def choose_font(rng: Generator, fonts: Sequence[Font], letters: str = "AZaz09.,") -> Font:
    """One of the fonts that have `letters`. Regular faces are favoured, as they are in print."""
    suitable = [font for font in fonts if font.characters.issuperset(letters)]
    weights = np.array([4 if font.regular else 1 for font in suitable])
    return suitable[rng.choice(len(suitable), p=weights / weights.sum())]
