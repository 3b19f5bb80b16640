"""A PDF whose scans are replaced in place, so that all else in it stays."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
import pikepdf
from pikepdf import Name, Object

from legibly.errors import EncryptedError, InputError
from legibly.files.document import Box, Document, Picture, Scan, Unexamined
from legibly.files.enlarging import showing
from legibly.files.formats import PDF, Format
from legibly.files.image_file import scan_of
from legibly.files.limits import check_size
from legibly.files.lines import Line, Phrase
from legibly.files.pdf import c2pa, encoding, streams
from legibly.files.pdf.layout import Placement, layout_of
from legibly.files.pdf.mosaic import Mosaic, scans_in
from legibly.files.raster import Pixels, as_stored
from legibly.files.signatures import CONTENT_SIGNATURE, warn_left_out

if TYPE_CHECKING:
    from legibly.files.pdf.viewer import PdfViewer

_TAIL = 2**16


class PdfFile(Document):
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
        self.restored: dict[int, list[tuple[Placement, encoding.Encoded]]] = defaultdict(list)
        self.texts: dict[int, Sequence[Line]] = {}
        self._resources = ExitStack()
        self._resources.callback(self.pdf.close)

    def __len__(self) -> int:
        return len(self.pages)

    def close(self) -> None:
        self._resources.close()

    def scans(self, index: int, scale: int = 1) -> list[Scan]:
        mosaics = scans_in(layout_of(self.pages[index]))
        check_size(self.name, *(mosaic.size for mosaic in mosaics), scale=scale)
        images = (placement.image for mosaic in mosaics for placement, _ in mosaic.pieces)
        if scale > 1 and any(map(streams.has_matte, images)):
            raise Unexamined("the scan's transparency is tied to its size")
        return [self._scan(index, mosaic, scale) for mosaic in mosaics]

    def picture(self, index: int) -> Picture:
        return self._viewer.picture(index, layout_of(self.pages[index]).matrix)

    def own_text(self, index: int) -> list[Phrase]:
        return self._viewer.text(index, layout_of(self.pages[index]).matrix)

    def has_text_layer(self, index: int) -> bool:
        return layout_of(self.pages[index]).has_hidden_text

    def add_text_layer(self, index: int, lines: Sequence[Line]) -> None:
        self.texts[index] = lines

    @cached_property
    def _viewer(self) -> "PdfViewer":
        from legibly.files.pdf.viewer import PdfViewer  # only reading needs PDFium

        return self._resources.enter_context(closing(PdfViewer(Path(self._file.name), self.password)))

    def _scan(self, index: int, mosaic: Mosaic, scale: int) -> Scan:
        pieces = [(placement, corner, streams.decode(placement.image)) for placement, corner in mosaic.pieces]
        seen = [scan_of(raster, placement.orientation) for placement, _, raster in pieces]

        def windows(n: int) -> list[tuple[slice, slice]]:
            """Each piece's part of the whole picture, if that is `n` times as large."""
            return [
                np.s_[n * top : n * (top + part.shape[0]), n * left : n * (left + part.shape[1])]
                for (_, (left, top), _), part in zip(pieces, seen, strict=True)
            ]

        whole = seen[0]
        if len(seen) > 1:
            whole = np.empty((*mosaic.size[::-1], *whole.shape[2:]), whole.dtype)
            for window, part in zip(windows(1), seen, strict=True):
                whole[window] = part

        def put_back(pixels: Pixels) -> None:
            changed = [
                (placement, showing(raster, as_stored(pixels[window], placement.orientation)))
                for (placement, _, raster), window in zip(pieces, windows(scale), strict=True)
            ]
            placements, rasters = zip(*changed, strict=True)
            encoded = encoding.replacements(rasters, [placement.image for placement in placements], scale)
            for each, raster in zip(encoded, rasters, strict=True):
                each.entries.update(zip(("/Height", "/Width"), raster.colour.shape[:2], strict=True))
            self.restored[index] += zip(placements, encoded, strict=True)

        pixel_size = np.subtract(mosaic.end, mosaic.start) / mosaic.size  # in points

        def on_page(box: Box) -> Box:
            return _rounded(np.reshape(box, (2, 2)) * pixel_size + mosaic.start)

        def in_pixels(box: Box) -> Box:
            return _rounded((np.reshape(box, (2, 2)) - mosaic.start) / pixel_size)

        aspect, place = float(pixel_size[0] / pixel_size[1]), (*mosaic.start, *mosaic.end)
        return Scan(whole, put_back, on_page, in_pixels, pixel_aspect=aspect, place=place)

    def check_fits(self, target: Format, scale: int = 1) -> None:
        if target is not PDF:
            raise InputError(f"{self.name} is a PDF, and can only be written as one.")

    def save(self, file: BinaryIO, target: Format, xmp: bytes) -> None:
        filters = [encoded.entries["/Filter"] for page in self.restored.values() for _, encoded in page]
        self._replace_images()
        if self.texts:
            from legibly.files.pdf.text_layer import add_text_layers  # fontTools is slow to import

            add_text_layers(self.pdf, self.texts)
        set_xmp(self.pdf, xmp)
        if c2pa.remove_manifests(self.pdf):
            warn_left_out(self.name, CONTENT_SIGNATURE)
        self.pdf.save(
            file,
            encryption=self.encrypted,
            linearize=self.pdf.is_linearized,
            min_version="1.5" if Name.JPXDecode in filters else "",
            fix_metadata_version=False,
        )

    def _replace_images(self) -> None:
        """Only now, since pages may share an image, and each must be read as it was."""
        kept = set()
        for index, page in enumerate(self.pages):
            if index not in self.restored:
                with suppress(pikepdf.PdfError, ValueError, RecursionError):  # a damaged page shows nothing
                    kept |= {each.image.objgen for each in layout_of(page).placements}
        copies: dict[tuple[int, int], Object] = {}
        while self.restored:
            index, replacements = self.restored.popitem()
            for placement, encoded in replacements:
                image = placement.image
                if image.objgen in kept:
                    if image.objgen not in copies:
                        copies[image.objgen] = self._twin(image)
                    image = copies[image.objgen]
                    self._rebind(self.pages[index].obj, self.pages[index].resources, placement.names, image)
                encoded.write_to(image)

    def _rebind(self, owner: Object, resources: Object, names: tuple[str, ...], image: Object) -> None:
        """Make `names` lead to `image`, copying what lies on the way, which other pages may share."""
        owner.Resources = resources = copy(owner.get("/Resources", resources))
        resources.XObject = copy(resources.XObject)
        name, inner = names[0], names[1:]
        resources.XObject[name] = self._twin(resources.XObject[name]) if inner else image
        if inner:
            self._rebind(resources.XObject[name], resources, inner, image)

    def _twin(self, stream: Object) -> Object:
        return self.pdf.make_stream(
            stream.read_raw_bytes(), {key: value for key, value in stream.items() if key != "/Length"}
        )


def set_xmp(pdf: pikepdf.Pdf, xmp: bytes) -> None:
    pdf.Root.Metadata = pdf.make_stream(xmp, Type=Name.Metadata, Subtype=Name.XML)


def _rounded(corners: Pixels) -> Box:
    return tuple(corners.round().astype(int).ravel().tolist())


def _unlocked(file: BinaryIO, name: object, password: str) -> tuple[pikepdf.Pdf, str]:
    """One password serves a whole batch, in which other files need none."""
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
