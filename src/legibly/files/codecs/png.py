"""PNG. libpng codes the pixels, at any depth; the other chunks are carried over."""

import io
import logging
import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import BinaryIO

import imagecodecs

from legibly.files import exif
from legibly.files.codecs import photoshop
from legibly.files.image_page import ANIMATED, ONE_BIT, ImagePage
from legibly.files.raster import Raster
from legibly.files.signatures import CONTENT_SIGNATURE

Chunk = tuple[bytes, bytes]  # type and data

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PIXELS = {b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND"}
_TIED_TO_PIXELS = _PIXELS | {b"bKGD", b"hIST", b"sBIT", b"iDOT"}  # these describe the old encoding
# Chunks whose names mark them as unsafe to copy, but which are known to hold for restored pixels too.
_STILL_VALID = {b"cHRM", b"gAMA", b"iCCP", b"sRGB", b"cICP", b"mDCV", b"cLLI", b"sPLT", b"tIME"}
_STILL_VALID |= {b"pCAL", b"sCAL", b"sTER"}
_SIGNATURES = {b"caBX", b"dSIG"}
_TEXT = {b"tEXt", b"zTXt", b"iTXt"}
_XMP, _RAW = b"XML:com.adobe.xmp\0", b"Raw profile type "
_INCH = 0.0254  # metres
_MAX_INFLATED = 2**26  # bytes of one piece of compressed metadata

logging.getLogger("imagecodecs").addHandler(logging.NullHandler())  # libpng warns of every interlaced file


def read(file: BinaryIO) -> list[ImagePage]:
    chunks = list(_chunks(file, without=b"IDAT"))
    found = dict(chunks)
    width, height, bits = struct.unpack_from(">IIB", found[b"IHDR"])
    icc = _inflated(found[b"iCCP"].partition(b"\0")[2][1:]) if b"iCCP" in found else b""
    block = (
        found.get(b"eXIf") or _raw_profile(chunks, b"exif") or _raw_profile(chunks, b"APP1")
    ).removeprefix(exif.PREFIX)
    iptc = _raw_profile(chunks, b"iptc")
    x, y, in_metres = struct.unpack(">IIB", found.get(b"pHYs", bytes(9)))
    palette = found.get(b"PLTE", b"") if found[b"IHDR"][9] == 3 else b""
    grey_palette = palette and not icc and palette[0::3] == palette[1::3] == palette[2::3]

    # By the PNG standard, an editor of the pixels drops unknown chunks whose last letter is a capital.
    unsafe = {kind for kind in found if kind[3:].isupper()} - _TIED_TO_PIXELS - _STILL_VALID

    def decode() -> Raster:
        plain = _joined(chunk for chunk in _chunks(file) if chunk[0] in _PIXELS)
        raster = Raster.of(imagecodecs.png_decode(plain))
        return Raster(raster.colour[..., :1], raster.alpha) if grey_palette else raster

    page = ImagePage(
        (width, height),
        decode,
        orientation=exif.orientation(exif.parse(block)),
        dpi=(x * _INCH, y * _INCH) if in_metres and x and y else None,
        icc=icc,
        cicp=(codes[0], codes[1]) if len(codes := found.get(b"cICP", b"")) == 4 else None,
        exif=block,
        xmp=_text(chunks, _XMP) or _raw_profile(chunks, b"xmp"),
        iptc=photoshop.iptc_in(iptc) or iptc,
        skip_reason=ANIMATED if b"acTL" in found else ONE_BIT if bits == 1 else "",
        left_out=_describe_unsafe(unsafe),
        codec_data=[
            chunk for chunk in chunks if chunk[0] not in _TIED_TO_PIXELS | unsafe and not _is_xmp(chunk)
        ],
    )
    return [page]


def write(pages: Iterable[ImagePage], file: BinaryIO) -> None:
    (page,) = pages
    # Run-length coding of the differences between rows makes scans as small as zlib's default does, and
    # is ten times as fast.
    options = {"filter": imagecodecs.PNG.FILTER.UP, "strategy": imagecodecs.PNG.STRATEGY.RLE}
    plain = imagecodecs.png_encode(page.decode().samples(), level=1, **options)
    header, *rest = (chunk for chunk in _chunks(io.BytesIO(plain)) if chunk[0] in _PIXELS)
    carried = _metadata_chunks(page) if page.codec_data is None else page.codec_data
    if page.codec_data and page.scale > 1:
        new = {kind: data for kind, data in _metadata_chunks(page) if kind in (b"pHYs", b"eXIf")}
        carried = [(kind, new.get(kind, data)) for kind, data in page.codec_data]
    file.write(_joined([header, *carried, (b"iTXt", _XMP + bytes(4) + page.xmp), *rest]))


def _describe_unsafe(unsafe: set[bytes]) -> str:
    """What to tell the user of chunks that an editor of the pixels must not copy."""
    if unsafe & _SIGNATURES:
        return CONTENT_SIGNATURE
    names = sorted(kind.decode() for kind in unsafe if kind.isalpha())
    return f"PNG data {', '.join(names)}" if names else ""


def _metadata_chunks(page: ImagePage) -> Iterator[Chunk]:
    """Chunks for the metadata of a page from another format."""
    if page.icc:
        yield b"iCCP", b"ICC profile\0\0" + zlib.compress(page.icc)
    if page.dpi:
        yield b"pHYs", struct.pack(">IIB", *(round(dots / _INCH) for dots in page.dpi), 1)
    if page.exif:
        yield b"eXIf", page.exif
    if page.iptc:
        blocks = photoshop.wrap_iptc(page.iptc)
        yield b"tEXt", _RAW + f"iptc\0\niptc\n{len(blocks):8}\n{blocks.hex()}\n".encode()


def _chunks(file: BinaryIO, without: bytes = b"") -> Iterator[Chunk]:
    """The file's chunks, except those of the type `without`, which are not even read."""
    end, at, kind = file.seek(0, io.SEEK_END), len(_SIGNATURE), b""
    while kind != b"IEND":
        file.seek(at)
        size, kind = struct.unpack(">I4s", file.read(8).ljust(8))
        at += size + 12
        if at > end:
            raise ValueError("it ends too early")
        if kind != without:
            data = file.read(size)
            if kind in _PIXELS and file.read(4) != _checksum(kind, data):
                raise ValueError("a checksum is wrong")
            yield kind, data


def _checksum(kind: bytes, data: bytes) -> bytes:
    return zlib.crc32(data, zlib.crc32(kind)).to_bytes(4)


def _joined(chunks: Iterable[Chunk]) -> bytes:
    """A PNG file of these chunks."""
    parts = [_SIGNATURE]
    for kind, data in chunks:
        parts += len(data).to_bytes(4), kind, data, _checksum(kind, data)
    return b"".join(parts)


def _is_xmp(chunk: Chunk) -> bool:
    return chunk[0] in _TEXT and chunk[1].startswith((_XMP, _RAW + b"xmp\0"))


def _text(chunks: list[Chunk], keyword: bytes) -> bytes:
    """The first text under that keyword, from any of the three types of text chunk."""
    for kind, data in chunks:
        if kind in _TEXT and data.startswith(keyword):
            body = data.removeprefix(keyword)
            if kind == b"iTXt":
                text = body[2:].split(b"\0", 2)[-1]  # after the language and the translated keyword
                return _inflated(text) if body[:1] == b"\1" else text
            return _inflated(body[1:]) if kind == b"zTXt" else body
    return b""


def _raw_profile(chunks: list[Chunk], name: bytes) -> bytes:
    """ImageMagick's and ExifTool's way to keep a block in a text chunk: its name, its size, then hex."""
    lines = _text(chunks, _RAW + name + b"\0").split(b"\n")
    with suppress(ValueError):  # damaged metadata is carried over unread, and does not stop the picture
        return bytes.fromhex(b"".join(lines[3:]).decode())
    return b""


def _inflated(data: bytes) -> bytes:
    with suppress(zlib.error):
        return zlib.decompressobj().decompress(data, _MAX_INFLATED)
    return b""
