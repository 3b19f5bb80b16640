"""TIFF. A page that was not restored is copied strip by strip, and one that was keeps its tags."""

import io
from collections.abc import Iterable
from dataclasses import replace
from typing import BinaryIO

import numpy as np

from legibly.files import exif, ifd
from legibly.files.image_page import ONE_BIT, ImagePage
from legibly.files.raster import Raster, to_full_range
from legibly.files.signatures import CONTENT_SIGNATURE

# The codes of tags.
_SUBFILE_TYPE, _WIDTH, _HEIGHT, _BITS, _COMPRESSION, _PHOTOMETRIC = 254, 256, 257, 258, 259, 262
_EXTRA_SAMPLES, _SAMPLE_FORMAT, _XMP, _IPTC, _ICC, _C2PA = 338, 339, 700, 33723, 34675, 52545
# Their values.
_WHITE_IS_ZERO, _GREY, _RGB, _PALETTE, _CMYK, _YCBCR = 0, 1, 2, 3, 5, 6
_UNCOMPRESSED, _LZW, _OLD_JPEG, _JPEG = 1, 5, 6, 7
_PREMULTIPLIED_ALPHA, _ALPHA = 1, 2
_UNSIGNED, _IS_PREVIEW = 1, 1

# The tags that say how pixels are stored, as against what they show.
_LAYOUT = {256, 257, 258, 259, 262, 266, 273, 277, 278, 279, 280, 281, 284, 292, 293, 317, 320, 347}
_LAYOUT |= {322, 323, 324, 325, 338, 339, 340, 341, *range(512, 522), 529, 530, 531, 532}
# Those that do not belong in an EXIF block: also page numbers, other metadata and Photoshop's data.
_NOT_EXIF = _LAYOUT | {254, 255, 297, _XMP, _IPTC, _ICC, 34377, 37724}


def read(file: BinaryIO) -> list[ImagePage]:
    end = file.seek(0, io.SEEK_END)
    directories = ifd.read(file)
    if any(offset + size > end for each in directories for offset, size in ifd.segments(each)):
        raise ValueError("it ends too early")
    signatures = [each.tags.pop(_C2PA) for each in directories if _C2PA in each.tags]
    first, *rest = (_page(each) for each in directories if each.tags)  # a signature may be alone in one
    return [replace(first, left_out=CONTENT_SIGNATURE if signatures else ""), *rest]


def write(pages: Iterable[ImagePage], file: BinaryIO) -> None:
    directories = []
    for page in pages:
        directory = page.codec_data or compressed(page).codec_data
        if page.xmp:
            directory.tags[_XMP] = ifd.BYTE, page.xmp
        directories.append(directory)
    ifd.write(directories, file)


def compressed(page: ImagePage) -> ImagePage:
    """The page compressed in memory, by the method it had if that suits grey and colour."""
    import tifffile

    raster, before = page.decode(), page.codec_data or _metadata_tags(page)
    method = before.number(_COMPRESSION)
    lossy = method in (_OLD_JPEG, _JPEG) and raster.white == 255 and raster.alpha is None and not raster.cmyk
    compression = "jpeg" if lossy else {_UNCOMPRESSED: None, _LZW: "lzw"}.get(method, "zlib")
    buffer = io.BytesIO()
    tifffile.imwrite(
        buffer,
        raster.samples(),
        byteorder=before.order,
        photometric={1: "minisblack", 3: "rgb", 4: "separated"}[raster.colour.shape[2]],
        planarconfig="contig" if raster.alpha is not None or raster.colour.shape[2] > 1 else None,
        extrasamples=None if raster.alpha is None else ["unassalpha"],
        compression=compression,
        compressionargs={"jpeg": {"level": 95}, "zlib": {"level": 3}}.get(compression or ""),
        subsampling=(1, 1) if lossy and raster.colour.shape[2] == 3 else None,
        predictor=compression in ("zlib", "lzw"),
        maxworkers=1,
    )
    (new,) = ifd.read(buffer)
    new.tags = new.subset(new.tags.keys() & _LAYOUT).tags | before.subset(before.tags.keys() - _LAYOUT).tags
    new.nested = before.nested
    if page.scale > 1 and page.dpi:
        exif.set_dpi(new, page.dpi)
    return replace(page, decode=lambda: _decode(new), codec_data=new)


def _page(tags: ifd.Directory) -> ImagePage:
    exif_tags = tags.subset(tags.tags.keys() - _NOT_EXIF)
    return ImagePage(
        (tags.number(_WIDTH), tags.number(_HEIGHT)),
        lambda: _decode(tags),
        orientation=exif.orientation(tags),
        dpi=exif.dpi(tags),
        icc=tags.data(_ICC),
        exif=ifd.to_bytes(exif_tags),
        xmp=tags.data(_XMP),
        iptc=tags.data(_IPTC),
        lossy=tags.number(_COMPRESSION) in (_OLD_JPEG, _JPEG),
        skip_reason=_skip_reason(tags),
        codec_data=tags,
    )


def _skip_reason(tags: ifd.Directory) -> str:
    bits, photometric, extra = tags.number(_BITS, 1), tags.number(_PHOTOMETRIC), tags.numbers(_EXTRA_SAMPLES)
    if bits == 1:
        return ONE_BIT
    if bits > 16 or tags.number(_SAMPLE_FORMAT, _UNSIGNED) != _UNSIGNED:
        return "its samples are signed, floating-point or over 16 bits"
    spaces, alphas = [_WHITE_IS_ZERO, _GREY, _RGB, _CMYK], [(_ALPHA,)]
    if bits <= 8:  # Pillow decodes these, and knows more kinds
        spaces, alphas = [*spaces, _PALETTE, _YCBCR], [*alphas, (_PREMULTIPLIED_ALPHA,)]
    if photometric not in spaces:
        return "its colours are not grey, RGB or CMYK"
    if extra and (photometric == _CMYK or extra not in alphas):
        return "it has channels beyond colour and plain alpha"
    return "it is a preview of another page" if tags.number(_SUBFILE_TYPE) & _IS_PREVIEW else ""


def _decode(tags: ifd.Directory) -> Raster:
    # Decoders are given the pixels alone, so that they neither turn them nor stumble on other tags.
    plain = replace(tags.subset(tags.tags.keys() & _LAYOUT), nested={})
    bits, photometric = tags.number(_BITS, 1), tags.number(_PHOTOMETRIC)
    file = io.BytesIO(ifd.to_bytes(plain))
    if not 8 < bits <= 16:
        from PIL.TiffImagePlugin import TiffImageFile

        from legibly.files.codecs.pillow import from_pillow

        return from_pillow(TiffImageFile(file))

    import tifffile  # Pillow would drop the low byte of colour

    with tifffile.TiffFile(file) as tiff:
        planes = tiff.pages.first.asarray(squeeze=False, maxworkers=1)  # planes × 1 × H × W × samples
    samples = np.moveaxis(planes[:, 0], 0, 3).reshape(tags.number(_HEIGHT), tags.number(_WIDTH), -1)
    raster = Raster.of(to_full_range(samples, bits), photometric == _CMYK)
    return Raster(~raster.colour, raster.alpha) if photometric == _WHITE_IS_ZERO else raster


def _metadata_tags(page: ImagePage) -> ifd.Directory:
    """Tags for the metadata of a page from another format."""
    found = exif.parse(page.exif)
    tags = found.subset(found.tags.keys() - _NOT_EXIF)
    if page.dpi:
        exif.set_dpi(tags, page.dpi)
    tags.tags |= {
        code: (ifd.UNDEFINED, data) for code, data in ((_ICC, page.icc), (_IPTC, page.iptc)) if data
    }
    return tags
