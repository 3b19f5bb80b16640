"""Compress restored images for a PDF, as faithfully as a budget of bytes allows."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import imagecodecs
import numpy as np
from pikepdf import Dictionary, Name, Object

from legibly.files.codecs.pillow import to_pillow
from legibly.files.pdf import streams
from legibly.files.raster import Raster, to_full_range

# Sharp text needs more bytes than blurred text. A file may grow by half, which includes the provenance.
_GROWTH = 1.45
_DEPTHS = (16, 12, 8, 6, 4)  # bits that are kept of each sample, with lossless compression
_QUALITIES = (92, 85, 75, 65, 55, 45, 35, 28, 22, 17)  # of JPEG


@dataclass(frozen=True)
class Encoded:
    """A stream's bytes, and the entries of its dictionary that describe them."""

    data: bytes
    entries: dict[str, Any]

    def write_to(self, image: Object) -> None:
        """Replace the contents of an image stream."""
        image.write(self.data, filter=self.entries["/Filter"], decode_parms=self.entries.get("/DecodeParms"))
        if "/Decode" in image:
            del image["/Decode"]
        for key, value in self.entries.items():
            image[key] = value


def replacements(rasters: Sequence[Raster], images: Sequence[Object], scale: int = 1) -> list[Encoded]:
    """Compress `rasters`, which replace `images`, the pieces of one picture, and are `scale` times larger.

    All get the same method: the first that fits, of those listed from the most faithful to the least.
    """
    budget = _GROWTH * scale**2 * sum(len(image.read_raw_bytes()) for image in images)
    if any(map(streams.is_inverted_jpeg2000, images)):
        size = _jpeg2000_size(budget, sum(len(jpeg(each, _QUALITIES[-1]).data) for each in rasters))
        ratio = sum(each.colour.size for each in rasters) / size
        return [_jpeg2000_like(image, raster, ratio) for image, raster in zip(images, rasters, strict=True)]
    methods: list[Callable[[Raster], Encoded]] = [partial(jpeg, quality=quality) for quality in _QUALITIES]
    if not any(map(streams.codec_of, images)):
        methods[:0] = (partial(flate, depth=depth) for depth in _DEPTHS if 2**depth - 1 <= rasters[0].white)

    # A trial on every eighth band of rows rules out most methods for an eighth of the work.
    trials = [Raster(each.colour[np.arange(len(each.colour)) % 128 < 16]) for each in rasters]
    rows, trial_rows = (sum(len(each.colour) for each in group) for group in (rasters, trials))
    sizes = {}
    for method in methods:
        sizes[method] = sum(len(method(each).data) for each in trials) * rows / trial_rows
        if sizes[method] <= budget or trial_rows < 64 * len(trials):  # in short pieces, headers would mislead
            encoded = [method(each) for each in rasters]
            sizes[method] = sum(len(each.data) for each in encoded)
            if sizes[method] <= budget:
                break
    else:
        size = _jpeg2000_size(budget, sizes[methods[-1]])  # it is slow, but meets any size
        sizes[partial(jpeg2000, ratio=sum(each.colour.size for each in rasters) / size)] = size
        encoded = list(map(min(sizes, key=sizes.__getitem__), rasters))
    spaces = (streams.base_space(image, raster) for image, raster in zip(images, rasters, strict=True))
    return [
        Encoded(each.data, each.entries | {"/ColorSpace": space})
        for each, space in zip(encoded, spaces, strict=True)
    ]


def _jpeg2000_size(budget: float, worst_jpeg_size: float) -> float:
    """The size to aim at. Below a third of the worst JPEG's size, JPEG 2000 would blur the text again."""
    return max(0.98 * budget, worst_jpeg_size / 3)


def _jpeg2000_like(image: Object, raster: Raster, ratio: float) -> Encoded:
    """JPEG 2000 that is inverted if `image` is, so that each viewer treats it as it did before."""
    if streams.is_inverted_jpeg2000(image):
        encoded = jpeg2000(Raster(~raster.colour), ratio)
        return Encoded(encoded.data, encoded.entries | {"/Decode": list(image.Decode)})
    encoded = jpeg2000(raster, ratio)
    return Encoded(encoded.data, encoded.entries | {"/ColorSpace": streams.base_space(image, raster)})


def flate(raster: Raster, depth: int = 16) -> Encoded:
    """Deflated differences between rows, as in PNG, of samples cut to at most `depth` bits."""
    samples = raster.colour
    height, width, channels = samples.shape
    bits = 8 * samples.itemsize
    if depth < bits:
        samples = to_full_range(samples >> bits - depth, depth)
    rows = np.ascontiguousarray(samples, f">u{samples.itemsize}").reshape(height, -1).view(np.uint8)
    data = np.full((height, 1 + rows.shape[1]), 2, np.uint8)  # each row starts with its filter's code: Up
    data[0, 1:] = rows[0]
    np.subtract(rows[1:], rows[:-1], out=data[1:, 1:])
    parameters = Dictionary(Predictor=15, Columns=width, Colors=channels, BitsPerComponent=bits)
    entries = {"/Filter": Name.FlateDecode, "/DecodeParms": parameters, "/BitsPerComponent": bits}
    return Encoded(bytes(imagecodecs.deflate_encode(data.tobytes(), level=5)), entries)


def jpeg(raster: Raster, quality: int) -> Encoded:
    """JPEG of 8 bits, with a quality from 1 to 100."""
    buffer = io.BytesIO()
    raster = raster.in_8_bits()
    image = to_pillow(Raster(~raster.colour) if raster.cmyk else raster)  # Pillow inverts CMYK; PDF does not
    # Coloured ink stays sharp where there is room. In CMYK, subsampling would blur the black plate.
    subsampling = "4:4:4" if quality > 85 or raster.cmyk else "4:2:0"
    image.save(buffer, "JPEG", quality=quality, subsampling=subsampling, optimize=True)
    return Encoded(buffer.getvalue(), {"/Filter": Name.DCTDecode, "/BitsPerComponent": 8})


def jpeg2000(raster: Raster, ratio: float) -> Encoded:
    """JPEG 2000 of 8 bits, `ratio` times smaller than the raw samples."""
    buffer = io.BytesIO()
    options = {"irreversible": True, "quality_layers": [ratio], "mct": raster.colour.shape[2] == 3}
    to_pillow(raster.in_8_bits()).save(buffer, "JPEG2000", **options)
    return Encoded(buffer.getvalue(), {"/Filter": Name.JPXDecode, "/BitsPerComponent": 8})
