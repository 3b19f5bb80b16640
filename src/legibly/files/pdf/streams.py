"""Describe and decode a PDF's image streams. pikepdf's `PdfImage` would cut 16-bit colour to 8 bits."""

import io
import math
from contextlib import suppress
from typing import Any

import numpy as np
import pikepdf
from pikepdf import Name, Object

from legibly.files import formats
from legibly.files.document import Unexamined
from legibly.files.limits import MAX_PIXELS
from legibly.files.raster import Pixels, Raster, to_full_range

SPACES = {1: Name.DeviceGray, 3: Name.DeviceRGB, 4: Name.DeviceCMYK}  # by their numbers of channels
_CHANNELS = {str(name): count for count, name in SPACES.items()} | {"/CalGray": 1, "/CalRGB": 3}
_CODECS = {"/DCTDecode": formats.JPEG, "/JPXDecode": formats.JP2}
_BLOCK = 16  # the side of a JPEG's largest usual block, to which scanners round a picture's size


def size(image: Object) -> tuple[int, int]:
    """Width and height, in pixels."""
    return int(image.Width), int(image.Height)


def sample_type(image: Object) -> tuple[int | None, bool]:
    """The number of channels, if the colour space is one we know, and whether they are 16-bit."""
    space = _stated_space(image)
    family = _listed(space)[0] if space is not None else None
    channels = int(space[1].N) if space is not None and family == "/ICCBased" else _CHANNELS.get(str(family))
    return channels, image.get("/BitsPerComponent") == 16


def is_one_bit(image: Object | None) -> bool:
    """Whether it is an image or a mask of black and white alone."""
    return isinstance(image, pikepdf.Stream) and bool(
        image.get("/ImageMask") or image.get("/BitsPerComponent") == 1
    )


def has_matte(image: Object) -> bool:
    """Whether its soft mask is premultiplied, for which PDF requires that both have one size."""
    mask = image.get("/SMask")
    return isinstance(mask, pikepdf.Stream) and "/Matte" in mask


def codec_of(image: Object) -> formats.Format | None:
    """The image format that the stream is in, if it holds more than plain samples."""
    return next((_CODECS.get(str(name)) for name in _listed(image.get("/Filter"))[-1:]), None)


def is_inverted_jpeg2000(image: Object) -> bool:
    """Viewers disagree on these: poppler and Ghostscript apply /Decode, and PDFium does so only at times."""
    return codec_of(image) is formats.JP2 and _listed(image.get("/Decode"))[:2] == [1, 0]


def base_space(image: Object, decoded: Raster) -> Object:
    """The colour space that the decoded samples are in."""
    space = _stated_space(image)
    return SPACES[decoded.colour.shape[2]] if space is None else space


def decode(image: Object) -> Raster:
    """The image in its own colour space, with a palette looked up and an inversion undone."""
    channels, codec, palette = sample_type(image)[0], codec_of(image), _palette(image)
    if channels is None and (codec is not formats.JP2 or "/ColorSpace" in image):
        raise Unexamined("the scan's colours are not grey, RGB or CMYK")
    if isinstance(image.get("/Mask"), pikepdf.Array) or image.get("/SMaskInData"):
        raise Unexamined("the scan's transparency is tied to its pixel values")
    bits = int(image.get("/BitsPerComponent", 8))
    samples = (
        _unpacked(image, 1 if palette is not None else channels or 1, bits)
        if codec is None
        else _decoded(image, codec)
    )

    # /Decode gives the values that the lowest and the highest sample stand for, in each channel.
    top = 1 if palette is None else 2**bits - 1
    mapping = [float(value) for value in image.get("/Decode", [0, top])]
    if mapping != [0, top] * (len(mapping) // 2):
        if mapping != [top, 0] * (len(mapping) // 2) or (codec is formats.JP2 and palette is not None):
            raise Unexamined("the scan's values are mapped to a range of their own")
        samples = ~samples if codec is formats.JP2 else (2**bits - 1) - samples
    if palette is not None:
        return Raster(palette.reshape(-1, channels or 1).take(samples[..., 0], axis=0, mode="clip"))
    if samples.shape[2] not in ([channels] if channels else SPACES):
        raise Unexamined("the scan has other channels than its colour space")
    return Raster(to_full_range(samples, bits) if codec is None else samples)


def decode_with_mask(image: Object) -> Raster:
    """`decode(image)`, with an alpha of 0 where its soft mask hides it completely, and opaque elsewhere.

    Partial transparency is ignored: a drop shadow is a flat colour whose mask looks like blurred text.
    """
    raster, mask = decode(image), image.get("/SMask")
    if raster.cmyk or not isinstance(mask, pikepdf.Stream) or is_one_bit(mask):
        return raster
    with suppress(Exception):  # decoders raise all kinds, and a damaged mask must not stop the picture
        if math.prod(size(mask)) <= MAX_PIXELS and not (is_shown := decode(mask).colour[..., :1] > 0).all():
            # The mask may have another resolution than the image.
            rows, columns = (
                np.arange(new) * old // new
                for new, old in zip(raster.colour.shape[:2], is_shown.shape[:2], strict=True)
            )
            return Raster(raster.colour, is_shown[rows][:, columns] * raster.colour.dtype.type(raster.white))
    return raster


def _unpacked(image: Object, channels: int, bits: int) -> Pixels:
    """H×W×C samples from a stream of plain samples, whose rows each start on a whole byte."""
    width, height = size(image)
    stride = -(-width * channels * bits // 8)
    data = image.read_bytes(pikepdf.StreamDecodeLevel.specialized)
    rows = np.frombuffer(data, np.uint8, height * stride).reshape(height, stride)
    if bits == 16:
        rows = rows.view(">u2").astype(np.uint16)
    elif bits < 8:
        rows = rows[..., None] >> np.arange(8 - bits, -1, -bits, dtype=np.uint8) & 2**bits - 1
    return rows.reshape(height, -1)[:, : width * channels].reshape(height, width, channels)


def _decoded(image: Object, format: formats.Format) -> Pixels:
    """H×W×C samples from a JPEG or JPEG 2000 stream, which other filters may have encoded further."""
    *outer_filters, _ = _listed(image.Filter)
    data, parameters = image.read_raw_bytes(), _listed(image.get("/DecodeParms"))
    if outer_filters:
        with pikepdf.new() as scratch:
            stream = scratch.make_stream(data, Filter=outer_filters)
            if len(parameters) > 1:
                stream.DecodeParms = Object.parse(pikepdf.Array(parameters[:-1]).unparse(resolved=True))
            data = stream.read_bytes(pikepdf.StreamDecodeLevel.specialized)
    if format is formats.JP2 and formats.by_content(data[:12]) is not format:
        raise Unexamined("the scan is JPEG 2000 without its container")
    if (
        parameters
        and parameters[-1] is not None
        and parameters[-1].get("/ColorTransform") == 0
        and sample_type(image)[0] == 3
    ):
        raise Unexamined("the scan is a JPEG with its colour transform switched off")
    (page,) = format.codec.read(io.BytesIO(data))
    if np.abs(np.subtract(page.size, size(image))).max() >= _BLOCK:  # some viewers crop it, others scale it
        raise Unexamined("the scan is not of the size that the PDF states")
    raster = page.decode()
    samples = _fitted(np.atleast_3d(raster.samples()), *size(image))
    return ~samples if raster.cmyk and format is formats.JPEG else samples  # Pillow has inverted CMYK


def _fitted(samples: Pixels, width: int, height: int) -> Pixels:
    """The samples cropped, or extended by their last row and column, to the stated size."""
    samples = samples[:height, :width]
    missing = (0, height - samples.shape[0]), (0, width - samples.shape[1]), (0, 0)
    return np.pad(samples, missing, "edge") if np.any(missing) else samples


def _listed(value: Object | None) -> list[Any]:
    """PDF allows one value in place of an array."""
    return [] if value is None else list(value) if isinstance(value, pikepdf.Array) else [value]


def _stated_space(image: Object) -> Object | None:
    """The colour space, or for a palette image that of the palette."""
    space = image.get("/ColorSpace")
    return space[1] if space is not None and _listed(space)[0] == "/Indexed" else space


def _palette(image: Object) -> Pixels | None:
    """The colours of a palette image, one after another."""
    space = _listed(image.get("/ColorSpace"))
    if space[:1] != ["/Indexed"]:
        return None
    table = space[3].read_bytes() if isinstance(space[3], pikepdf.Stream) else bytes(space[3])
    channels = sample_type(image)[0] or 1
    return np.frombuffer(table, np.uint8, len(table) // channels * channels)
