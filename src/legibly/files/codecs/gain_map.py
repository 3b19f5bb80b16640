"""The gain map of an HDR JPEG: a second picture, which says how much brighter to show each pixel.

It has the blur of the photo that it was made from, so it must change as the photo does.
"""

import io
from contextlib import suppress

import numpy as np
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from legibly.files.codecs import trailer
from legibly.files.codecs.segments import join_segments
from legibly.files.limits import MAX_PIXELS
from legibly.files.raster import Pixels

# What a gain map's header holds by ISO 21496-1, in Ultra HDR, and from Apple.
_NAMES = b"urn:iso:std:iso:ts:21496:-1", b"ns.adobe.com/hdr-gain-map/", b"apple:photo:2020:aux:hdrgainmap"
_WINDOW = 65  # the side, in the photo's pixels, of a region that holds both ink and paper
_NOISE = 4.0  # the variance of tones, in grey levels squared, below which differences are noise
_QUALITIES = range(95, 0, -5)


def with_gain_maps_updated(old: bytes, new: bytes) -> bytes:
    """The JPEG file `old`, with its gain maps made to fit the JPEG picture `new`.

    Each keeps its length, so that the offsets in the index, in XMP and in data that phones append stay true.
    """
    for place in trailer.other_pictures(old):
        # These are Pillow's errors for a damaged picture, which viewers ignore too.
        with suppress(OSError, SyntaxError):
            picture = JpegImageFile(io.BytesIO(old[place]))
            is_gain_map = any(name in data for _, data in picture.applist for name in _NAMES)
            if is_gain_map and picture.mode in ("L", "RGB") and picture.width * picture.height <= MAX_PIXELS:
                before, after = (_tones(photo, picture) for photo in (old, new))
                window = max(_WINDOW * picture.width // JpegImageFile(io.BytesIO(new)).width, 3) | 1
                gain = _refitted(np.asarray(picture), before, after, window)
                if encoded := _encoded_in(len(old[place]), gain, picture):
                    old = old[: place.start] + encoded + old[place.stop :]
    return old


def _tones(photo: bytes, gain_map: Image.Image) -> Pixels:
    """A photo at the gain map's size, and with its channels."""
    image = JpegImageFile(io.BytesIO(photo)).convert(gain_map.mode)
    return np.asarray(image.resize(gain_map.size, Image.Resampling.BOX), np.float32)


def _refitted(gain: Pixels, before: Pixels, after: Pixels, window: int) -> Pixels:
    """The gain for the tones `after`, by a local linear fit of `gain` to `before`, as in a guided filter.

    A pixel whose tone is unchanged keeps its gain, and none leaves the range that its window held.
    """
    import cv2

    def mean(values: Pixels) -> Pixels:
        return cv2.blur(values, (window, window))

    values = gain.astype(np.float32)
    mean_tone, mean_gain = mean(before), mean(values)
    slope = (mean(before * values) - mean_tone * mean_gain) / (mean(before**2) - mean_tone**2 + _NOISE)
    fitted = mean_gain + slope * (after - mean_tone)
    changed = np.minimum((after - before) ** 2 / (4 * _NOISE), 1)
    square = np.ones((window, window), np.uint8)
    moved = (values + changed * (fitted - values)).round()
    return moved.clip(cv2.erode(gain, square), cv2.dilate(gain, square)).astype(np.uint8)


def _encoded_in(length: int, gain: Pixels, original: JpegImageFile) -> bytes | None:
    """The best JPEG with the original's metadata that fits in `length` bytes, padded to that length."""
    carried = [(name, data) for name, data in original.applist if not data.startswith((b"JFIF\0", b"Adobe"))]
    for quality in _QUALITIES:
        buffer = io.BytesIO()
        Image.fromarray(gain).save(
            buffer, "JPEG", quality=quality, optimize=True, extra=join_segments(carried)
        )
        if buffer.tell() <= length:
            return buffer.getvalue().ljust(length, b"\0")
    return None
