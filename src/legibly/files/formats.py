"""The formats: how each is recognised, what it can hold, and which module reads and writes it."""

import re
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType


@dataclass(frozen=True)
class Format:
    """A file format, and what Legibly can store in it."""

    name: str
    suffixes: tuple[str, ...]
    signature: bytes  # a regular expression for the start of the file
    module: str  # of its codec, within this package
    holds: frozenset[str]  # any of: 16-bit, alpha, cmyk, icc, xmp, pages

    @property
    def codec(self) -> ModuleType:
        """Has `read(file) -> list[ImagePage]` and `write(pages, file)`. Imported on first use."""
        return import_module(f"legibly.files.{self.module}")


def _format(name: str, suffixes: str, signature: bytes, module: str, holds: str) -> Format:
    return Format(name, tuple(suffixes.split()), signature, module, frozenset(holds.split()))


PNG = _format("PNG", ".png", rb"\x89PNG", "codecs.png", "16-bit alpha icc xmp")
JPEG = _format("JPEG", ".jpg .jpeg .jpe .jfif .mpo", rb"\xff\xd8\xff", "codecs.jpeg", "cmyk icc xmp")
TIFF = _format("TIFF", ".tif .tiff", rb"II[*+]\0|MM\0[*+]", "codecs.tiff", "16-bit alpha cmyk icc xmp pages")
WEBP = _format("WebP", ".webp", rb"RIFF....WEBP", "codecs.webp", "alpha icc xmp")
BMP = _format("BMP", ".bmp", rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0", "codecs.bmp", "alpha icc")
GIF = _format("GIF", ".gif", rb"GIF8[79]a", "codecs.gif", "alpha")
JP2 = _format("JPEG 2000", ".jp2", rb"\0\0\0\x0cjP  ", "codecs.jpeg2000", "16-bit alpha cmyk icc xmp")
AVIF = _format("AVIF", ".avif", rb"....ftyp(....){0,8}avi[fs]", "codecs.avif", "16-bit alpha icc xmp")
HEIC = _format("HEIC", ".heic .heif .hif", rb"....ftyp(hei|hev|m[is]f1)", "codecs.heic", "")
PDF = _format("PDF", ".pdf", rb".*%PDF-", "pdf.from_images", "16-bit cmyk icc xmp pages")
FORMATS = (PNG, JPEG, TIFF, WEBP, BMP, GIF, JP2, AVIF, HEIC, PDF)

HEADER_BYTES = 1024  # a PDF's signature may follow other bytes, this far in


def by_content(header: bytes) -> Format | None:
    """The format of a file that starts with these bytes."""
    return next((format for format in FORMATS if re.match(format.signature, header, re.DOTALL)), None)


def by_name(path: Path) -> Format | None:
    """The format that a file's extension stands for."""
    return next((format for format in FORMATS if path.suffix.lower() in format.suffixes), None)


def writable_name(path: Path) -> Path:
    """`path`, but as a JPEG if it names a HEIC: HEVC is patented, and many programs cannot show it."""
    return path.with_suffix(JPEG.suffixes[0]) if by_name(path) is HEIC else path
