"""A PDF whose pictures are replaced in place, so that all else in it stays."""

import logging
import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
import pikepdf
from pikepdf import Name

from legibly.errors import EncryptedError, InputError
from legibly.files.document import Document, Picture, Scan, Unexamined
from legibly.files.enlarging import with_new_pixels
from legibly.files.formats import PDF, Format
from legibly.files.image_file import upright_on_white
from legibly.files.limits import check_size
from legibly.files.lines import Line, Phrase
from legibly.files.pdf import c2pa, encoding, streams
from legibly.files.pdf.content import content_of
from legibly.files.pdf.mosaic import Mosaic
from legibly.files.pdf.replacing import Replacements, replace_images
from legibly.files.pdf.sorting import figures_in, scans_in
from legibly.files.pdf.text_layer import add_text_layers
from legibly.files.raster import Pixels, Raster, as_stored
from legibly.files.signatures import CONTENT_SIGNATURE, warn_left_out

if TYPE_CHECKING:
    from legibly.files.pdf.viewer import PdfViewer

log = logging.getLogger(__name__)

_TAIL = 2**16  # bytes at the end of the file, in which its end marker must lie


class PdfFile(Document):
    """Its pages have scans and figures: see `sorting.py`. Messages call the file `name`."""

    format = PDF

    def __init__(self, file: BinaryIO, name: object, password: str) -> None:
        self.name, self._file = name, file
        # qpdf would rebuild what is left of half a download, and pages would go missing unnoticed.
        file.seek(max(0, file.seek(0, 2) - _TAIL))
        if b"%%EOF" not in file.read().rpartition(b"endobj")[2]:
            raise ValueError("it ends too early")
        self.pdf, self.password = _unlocked(file, name, password)
        self.pages = list(self.pdf.pages)
        if not self.pages:
            raise InputError(f"{name} has no pages.")
        metadata = self.pdf.Root.get("/Metadata")
        self.xmp = metadata.read_bytes() if isinstance(metadata, pikepdf.Stream) else b""
        self.encrypted = self.pdf.is_encrypted
        self.signed = _is_signed(self.pdf)
        self._replacements: Replacements = defaultdict(dict)
        self._text_layers: dict[int, Sequence[Line]] = {}
        pages = self.pages
        self._content = lru_cache(maxsize=2)(lambda index: content_of(pages[index]))
        self._resources = ExitStack()
        self._resources.callback(self.pdf.close)

    def __len__(self) -> int:
        return len(self.pages)

    def close(self) -> None:
        self._resources.close()

    def scans(self, index: int, scale: int = 1) -> list[Scan]:
        mosaics = scans_in(self._content(index))
        check_size(self.name, *(mosaic.size for mosaic in mosaics), scale=scale)
        return [self._decoded(index, mosaic, scale) for mosaic in mosaics]

    def figures(self, index: int, scale: int = 1) -> list[Scan]:
        figures: list[Scan] = []
        sizes: list[tuple[int, int]] = []
        for mosaic in figures_in(self._content(index)):
            try:
                check_size(self.name, *sizes, mosaic.size, scale=scale)
                figures.append(self._decoded(index, mosaic, scale, is_figure=True))
                sizes.append(mosaic.size)
            except Unexamined:  # a logo in a spot colour, say, is not worth a warning
                continue
            except Exception as error:  # decoders raise all kinds, and the rest of the page is still good
                log.warning(
                    "A figure on page %d of %r was not examined: %s", index + 1, str(self.name), error
                )
        return figures

    def picture(self, index: int) -> Picture:
        return self._viewer.picture(index, self._content(index).matrix)

    def digital_text(self, index: int) -> list[Phrase]:
        return self._viewer.text(index, self._content(index).matrix)

    def has_text_layer(self, index: int) -> bool:
        return self._content(index).has_hidden_text

    def add_text_layer(self, index: int, lines: Sequence[Line]) -> None:
        self._text_layers[index] = lines

    @cached_property
    def _viewer(self) -> "PdfViewer":
        from legibly.files.pdf.viewer import PdfViewer  # only reading needs PDFium

        return self._resources.enter_context(closing(PdfViewer(Path(self._file.name), self.password)))

    def _decoded(self, index: int, mosaic: Mosaic, scale: int, is_figure: bool = False) -> Scan:
        """A picture's pixels, with the function that cuts new ones into its pieces and compresses them."""
        placements = [placement for placement, _ in mosaic.pieces]
        images = [placement.image for placement in placements]
        if scale > 1 and any(map(streams.has_matte, images)):
            raise Unexamined("the scan's transparency is tied to its size")
        rasters = list(map(streams.decode_with_mask, images))
        parts = [
            upright_on_white(raster, each.orientation)
            for raster, each in zip(rasters, placements, strict=True)
        ]

        def windows(n: int) -> list[tuple[slice, slice]]:
            """Each piece's part of the whole picture, if that is `n` times as large."""
            return [
                np.s_[n * top : n * (top + part.shape[0]), n * left : n * (left + part.shape[1])]
                for (_, (left, top)), part in zip(mosaic.pieces, parts, strict=True)
            ]

        whole = parts[0]
        if len(parts) > 1:
            whole = np.empty((*mosaic.size[::-1], *whole.shape[2:]), whole.dtype)
            for window, part in zip(windows(1), parts, strict=True):
                whole[window] = part

        def put_back(pixels: Pixels) -> None:
            new = [
                Raster(with_new_pixels(raster, as_stored(pixels[window], placement.orientation)).colour)
                for placement, raster, window in zip(placements, rasters, windows(scale), strict=True)
            ]
            for image, raster, encoded in zip(
                images, new, encoding.replacements(new, images, scale), strict=True
            ):
                encoded.entries.update({"/Height": raster.colour.shape[0], "/Width": raster.colour.shape[1]})
                self._replacements[image.objgen][index] = encoded

        places = mosaic.places()
        aspect = round(math.hypot(*places[0].across) / math.hypot(*places[0].down), 6)
        return Scan(whole, put_back, pixel_aspect=aspect, places=places, is_figure=is_figure)

    def check_fits(self, target: Format, scale: int = 1) -> None:
        if target is not PDF:
            raise InputError(f"{self.name} is a PDF, and can only be written as one.")

    def save(self, file: BinaryIO, target: Format, xmp: bytes) -> None:
        filters = [
            encoded.entries["/Filter"] for each in self._replacements.values() for encoded in each.values()
        ]
        replace_images(self.pdf, self._replacements)  # only now, so that each page was read as it came
        if self._text_layers:
            add_text_layers(self.pdf, self._text_layers)
        set_xmp(self.pdf, xmp)
        if c2pa.remove_manifests(self.pdf):
            warn_left_out(self.name, CONTENT_SIGNATURE)
        self.pdf.save(
            file,
            encryption=self.encrypted,
            deterministic_id=not self.encrypted,  # the same work gives the same bytes
            linearize=self.pdf.is_linearized,
            min_version="1.5" if Name.JPXDecode in filters else "",
            fix_metadata_version=False,
        )


def set_xmp(pdf: pikepdf.Pdf, xmp: bytes) -> None:
    """Make `xmp` the document's metadata."""
    pdf.Root.Metadata = pdf.make_stream(xmp, Type=Name.Metadata, Subtype=Name.XML)


def _unlocked(file: BinaryIO, name: object, password: str) -> tuple[pikepdf.Pdf, str]:
    """The PDF, and the password that opened it. A batch has one password, which some files do not need."""
    for attempt in ("", password):
        with suppress(pikepdf.PasswordError):
            return pikepdf.open(file, password=attempt), attempt
    raise EncryptedError(
        f"{name} is encrypted. {'The password is wrong.' if password else 'Pass --password.'}"
    )


def _is_signed(pdf: pikepdf.Pdf) -> bool:
    """Whether any form field, visible or not, holds a signature, or the document is certified."""
    form = pdf.Root.get("/AcroForm")
    fields, seen = list(form.get("/Fields", [])) if isinstance(form, pikepdf.Dictionary) else [], set()
    for field in fields:  # grows as it is walked
        if isinstance(field, pikepdf.Dictionary) and not (field.is_indirect and field.objgen in seen):
            seen.add(field.objgen)
            if isinstance(field.get("/V"), pikepdf.Dictionary) and "/ByteRange" in field.V:
                return True
            fields.extend(field.get("/Kids", []))
    return "/Perms" in pdf.Root
