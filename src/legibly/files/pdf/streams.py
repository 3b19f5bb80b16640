"""An image stream's samples, and the stream that replaces it."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import imagecodecs
import numpy as np
import pikepdf
from pikepdf import Name, Object

from legibly.files import formats
from legibly.files.codecs.pillow import to_pillow
from legibly.files.document import Unexamined
from legibly.files.raster import Pixels, Raster, widened

SPACES = {1: Name.DeviceGray, 3: Name.DeviceRGB, 4: Name.DeviceCMYK}
_CHANNELS = {str(name): count for count, name in SPACES.items()} | {"/CalGray": 1, "/CalRGB": 3}
_CODECS = {"/DCTDecode": formats.JPEG, "/JPXDecode": formats.JP2}
_GROWTH = 1.4  # leaves room for the provenance, within the half by which a file may grow
_QUALITIES = (92, 80, 65, 50, 35, 25, 15, 8)


@dataclass(frozen=True)
class Encoded:
    """A stream's bytes, and the entries of its dictionary that describe them."""

    data: bytes
    entries: dict[str, Any]

    def write_to(self, image: Object) -> None:
        image.write(self.data, filter=self.entries["/Filter"], decode_parms=self.entries.get("/DecodeParms"))
        for key, value in self.entries.items():
            image[key] = value
        if "/Decode" in image:
            del image["/Decode"]


def size(image: Object) -> tuple[int, int]:
    return int(image.Width), int(image.Height)


def kind(image: Object) -> tuple[int | None, bool]:
    """The number of channels, if the colour space is one we know, and whether they are 16-bit."""
    space = _base_space(image)
    family = _listed(space)[0] if space is not None else None
    channels = int(space[1].N) if space is not None and family == "/ICCBased" else _CHANNELS.get(str(family))
    return channels, image.get("/BitsPerComponent") == 16


def is_bilevel(image: Object) -> bool:
    """Whether the image is 1-bit, or is only the colour of a 1-bit mask."""
    mask = image.get("/Mask", image.get("/SMask"))
    masked = isinstance(mask, pikepdf.Stream) and (
        mask.get("/ImageMask") or mask.get("/BitsPerComponent") == 1
    )
    return bool(masked or image.get("/ImageMask") or image.get("/BitsPerComponent") == 1)


def decode(image: Object) -> Raster:
    """The image in its own colour space, with a palette looked up and an inversion undone."""
    (channels, _), filters, palette = kind(image), _listed(image.get("/Filter")), _palette(image)
    codec = _CODECS.get(str(filters[-1])) if filters else None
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

    top = 1 if palette is None else 2**bits - 1
    mapping = [float(value) for value in image.get("/Decode", [0, top])]
    if codec is not formats.JP2 and mapping != [0, top] * (len(mapping) // 2):
        if mapping != [top, 0] * (len(mapping) // 2):
            raise Unexamined("the scan's values are mapped to a range of their own")
        samples = (2**bits - 1) - samples
    if palette is not None:
        return Raster(palette.reshape(-1, channels or 1).take(samples[..., 0], axis=0, mode="clip"))
    if samples.shape[2] not in ([channels] if channels else SPACES):
        raise Unexamined("the scan has other channels than its colour space")
    return Raster(widened(samples, bits) if codec is None else samples)


def encode(raster: Raster, image: Object) -> Encoded:
    """The best encoding of `raster` that is not much larger than `image`, or else the smallest."""
    budget = _GROWTH * len(image.read_raw_bytes())
    lossy = any(str(name) in _CODECS for name in _listed(image.get("/Filter")))
    tried = []
    for encoded in _encodings(raster, lossy):
        tried.append(encoded)
        if len(encoded.data) <= budget:
            break
    best = min(tried, key=lambda encoded: len(encoded.data))
    space = _base_space(image)
    return Encoded(
        best.data, best.entries | {"/ColorSpace": SPACES[raster.colour.shape[2]] if space is None else space}
    )


def flate(raster: Raster, dropped_bits: int = 0) -> Encoded:
    """Deflated differences between rows, as in PNG."""
    samples = raster.colour
    height, width, channels = samples.shape
    bits = 8 * samples.itemsize
    if dropped_bits:
        samples = widened(samples >> dropped_bits, bits - dropped_bits)
    rows = np.ascontiguousarray(samples, f">u{samples.itemsize}").reshape(height, -1).view(np.uint8)
    data = np.full((height, 1 + rows.shape[1]), 2, np.uint8)  # each row starts with its filter's code: Up
    data[0, 1:] = rows[0]
    np.subtract(rows[1:], rows[:-1], out=data[1:, 1:])
    parameters = pikepdf.Dictionary(Predictor=15, Columns=width, Colors=channels, BitsPerComponent=bits)
    entries = {"/Filter": Name.FlateDecode, "/DecodeParms": parameters, "/BitsPerComponent": bits}
    return Encoded(bytes(imagecodecs.deflate_encode(data.tobytes(), level=5)), entries)


def jpeg(raster: Raster, quality: int) -> Encoded:
    buffer = io.BytesIO()
    raster = raster.in_8_bits()
    image = to_pillow(Raster(~raster.colour) if raster.cmyk else raster)  # Pillow inverts CMYK; PDF does not
    image.save(buffer, "JPEG", quality=quality, optimize=True)
    return Encoded(buffer.getvalue(), {"/Filter": Name.DCTDecode, "/BitsPerComponent": 8})


def _encodings(raster: Raster, lossy: bool) -> Iterator[Encoded]:
    """From the most faithful down. Few grey levels harm text less than the lowest JPEG qualities do."""
    bits = 8 * raster.colour.itemsize
    if not lossy:
        yield from (flate(raster, bits - kept) for kept in (16, 12, 8, 6, 4) if kept <= bits)
    yield from (jpeg(raster, quality) for quality in _QUALITIES)


def _unpacked(image: Object, channels: int, bits: int) -> Pixels:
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
    *wrappers, _ = _listed(image.Filter)
    data, parameters = image.read_raw_bytes(), _listed(image.get("/DecodeParms"))
    if wrappers:
        with pikepdf.new() as scratch:
            stream = scratch.make_stream(data, Filter=wrappers)
            if len(parameters) > 1:
                stream.DecodeParms = Object.parse(pikepdf.Array(parameters[:-1]).unparse(resolved=True))
            data = stream.read_bytes(pikepdf.StreamDecodeLevel.specialized)
    if format is formats.JP2 and formats.by_content(data[:12]) is not format:
        raise Unexamined("the scan is JPEG 2000 without its container")
    if (
        parameters
        and parameters[-1] is not None
        and parameters[-1].get("/ColorTransform") == 0
        and kind(image)[0] == 3
    ):
        raise Unexamined("the scan is a JPEG with its colour transform switched off")
    (page,) = format.codec.read(io.BytesIO(data))
    if page.size != size(image):
        raise ValueError("an image is not of the size that its dictionary states")
    raster = page.decode()
    samples = np.atleast_3d(raster.samples())
    return ~samples if raster.cmyk and format is formats.JPEG else samples


def _listed(value: Object | None) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, pikepdf.Array) else [value]


def _base_space(image: Object) -> Object | None:
    space = image.get("/ColorSpace")
    return space[1] if space is not None and _listed(space)[0] == "/Indexed" else space


def _palette(image: Object) -> Pixels | None:
    space = _listed(image.get("/ColorSpace"))
    if space[:1] != ["/Indexed"]:
        return None
    table = space[3].read_bytes() if isinstance(space[3], pikepdf.Stream) else bytes(space[3])
    channels = kind(image)[0] or 1
    return np.frombuffer(table, np.uint8, len(table) // channels * channels)
