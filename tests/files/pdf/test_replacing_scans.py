import io
import zlib

import numpy as np
import pikepdf
import pytest
from pikepdf import Name
from PIL import Image, ImageFilter, ImageOps

from legibly.errors import InputError
from tests.files.samples import (
    SRGB,
    add_page,
    difference,
    image_stream,
    marked,
    rendered,
    rewrite,
    text_page,
    tool,
    write_scan,
)


def indexed(pdf):
    image = text_page("P")
    palette = bytes(image.getpalette())
    return image_stream(pdf, image, ColorSpace=[Name.Indexed, Name.DeviceRGB, len(palette) // 3 - 1, palette])


def recoded(pdf, data, filters, mode="L", **entries):
    image = image_stream(pdf, text_page(mode), **entries)
    image.write(data, filter=filters)
    return image


def saved(format, mode="L"):
    buffer = io.BytesIO()
    text_page(mode).save(buffer, format, quality=95)
    return buffer.getvalue()


GREY = np.asarray(text_page())
STREAMS = {
    "grey": lambda pdf: image_stream(pdf, text_page()),
    "RGB JPEG": lambda pdf: image_stream(pdf, text_page("RGB"), jpeg=True),
    "CMYK": lambda pdf: image_stream(pdf, text_page("CMYK")),
    "CMYK JPEG": lambda pdf: image_stream(pdf, text_page("CMYK"), jpeg=True, Decode=[1, 0] * 4),
    "inverted": lambda pdf: image_stream(pdf, ImageOps.invert(text_page()), Decode=[1, 0]),
    "profile": lambda pdf: image_stream(
        pdf, text_page("RGB"), ColorSpace=[Name.ICCBased, pdf.make_stream(SRGB, N=3)]
    ),
    "palette": indexed,
    "soft mask": lambda pdf: image_stream(
        pdf, text_page(), SMask=image_stream(pdf, Image.new("L", (96, 64), 255))
    ),
    "4 bits": lambda pdf: recoded(
        pdf,
        (GREY[:, ::2] & 0xF0 | GREY[:, 1::2] >> 4).tobytes().hex().encode(),
        Name.ASCIIHexDecode,
        BitsPerComponent=4,
    ),
    "16 bits": lambda pdf: recoded(
        pdf, zlib.compress(GREY.repeat(2).tobytes(), 0), Name.FlateDecode, BitsPerComponent=16
    ),
    "deflated JPEG": lambda pdf: recoded(
        pdf, zlib.compress(saved("JPEG"), 0), [Name.FlateDecode, Name.DCTDecode]
    ),
    "JPEG 2000": lambda pdf: recoded(pdf, saved("JPEG2000", "RGB"), Name.JPXDecode, "RGB"),
}


@pytest.mark.parametrize("kind", STREAMS)
def test_every_kind_of_stream_is_restored_and_looks_the_same(tmp_path, kind):
    with pikepdf.new() as pdf:
        add_page(pdf, Scan=STREAMS[kind](pdf))
        pdf.save(tmp_path / "in.pdf", compress_streams=False)
    ((seen,),) = rewrite(tmp_path / "in.pdf", tmp_path / "out.pdf")
    assert (
        difference(
            seen / np.iinfo(seen.dtype).max * 255, np.asarray(text_page("RGB" if seen.ndim == 3 else "L"))
        )
        < 10
    )
    before, after = rendered(tmp_path / "in.pdf"), rendered(tmp_path / "out.pdf")
    assert difference(after[20:], before[20:]) < 2
    assert after[:14, :30].max() < 70
    tool("qpdf", "--check", tmp_path / "out.pdf")


def test_all_else_in_the_file_stays(tmp_path):
    with pikepdf.new() as pdf:
        content = "q 96 0 0 64 0 0 cm /Scan Do Q BT /F 9 Tf 3 Tr 5 5 Td (found) Tj ET"
        page = add_page(pdf, content, Scan=image_stream(pdf, text_page()))
        field = pdf.make_indirect(
            pikepdf.Dictionary(Subtype=Name.Widget, FT=Name.Tx, T="name", V="typed", Rect=[0, 0, 9, 9])
        )
        page.Annots, page.Rotate, pdf.Root.AcroForm = [field], 180, pikepdf.Dictionary(Fields=[field])
        with pdf.open_outline() as outline:
            outline.root.append(pikepdf.OutlineItem("Chapter", 0))
        with pdf.open_metadata() as metadata:
            metadata["dc:title"] = "Accounts"
        pdf.save(tmp_path / "in.pdf")
    rewrite(tmp_path / "in.pdf", tmp_path / "out.pdf")
    with pikepdf.open(tmp_path / "out.pdf") as pdf:
        page = pdf.pages[0]
        assert (page.Contents.read_bytes().decode(), page.Rotate, page.Annots[0].V) == (content, 180, "typed")
        assert pdf.Root.Outlines.First.Dest[0].objgen == page.objgen
        assert pdf.docinfo.Title == pdf.open_metadata()["dc:title"] == "Accounts"


@pytest.mark.parametrize("in_form", [False, True])
def test_a_page_that_is_not_restored_keeps_the_image_it_shared(tmp_path, in_form):
    with pikepdf.new() as pdf:
        scan = image_stream(pdf, text_page())
        if in_form:
            resources = pikepdf.Dictionary(XObject=pikepdf.Dictionary(Inner=scan))
            scan = pdf.make_stream(b"/Inner Do", Subtype=Name.Form, BBox=[0, 0, 1, 1], Resources=resources)
        first, second = add_page(pdf, Scan=scan), add_page(pdf)
        first.Resources = second.Resources = pdf.make_indirect(first.Resources)
        pdf.save(tmp_path / "in.pdf")
    rewrite(tmp_path / "in.pdf", tmp_path / "out.pdf", pages=[1])
    (first,), (second,) = rewrite(tmp_path / "out.pdf", tmp_path / "again.pdf")
    assert np.array_equal(first, GREY)
    assert np.array_equal(second, marked(GREY))


@pytest.mark.parametrize(("mode", "quality"), [("L", None), ("L", 75), ("L", 16), ("RGB", 12), ("CMYK", 75)])
def test_the_file_grows_by_at_most_half(tmp_path, mode, quality):
    sharp = np.tile(GREY[20:56], (24, 8))
    blurred = Image.fromarray(sharp).filter(ImageFilter.GaussianBlur(2)).convert(mode)
    if mode != "L":
        sharp = np.dstack([sharp] * 3)
    with pikepdf.new() as pdf:
        image = (
            image_stream(pdf, blurred, Decode=[1, 0] * 4) if mode == "CMYK" else image_stream(pdf, blurred)
        )
        if quality:
            blurred.save(buffer := io.BytesIO(), "JPEG", quality=quality, optimize=True)
            image.write(buffer.getvalue(), filter=Name.DCTDecode)
        else:
            image.write(zlib.compress(blurred.tobytes()), filter=Name.FlateDecode)
        add_page(pdf, Scan=image)
        pdf.save(tmp_path / "in.pdf")
    ((before,),) = rewrite(tmp_path / "in.pdf", tmp_path / "out.pdf", lambda _: sharp)
    assert (tmp_path / "out.pdf").stat().st_size <= 1.5 * (tmp_path / "in.pdf").stat().st_size
    ((after,),) = rewrite(tmp_path / "out.pdf", tmp_path / "again.pdf")
    assert difference(after, sharp) < difference(before, sharp) * 0.7
    assert abs(rendered(tmp_path / "out.pdf").mean() - sharp.mean()) < 12


@pytest.mark.parametrize("revision", [4, 6])
def test_encryption_and_restrictions_are_kept(tmp_path, revision):
    encryption = pikepdf.Encryption(
        user="open", owner="own", R=revision, allow=pikepdf.Permissions(extract=False)
    )
    source = write_scan(tmp_path / "in.pdf", encryption=encryption)
    for password, message in ("", "Pass --password"), ("guess", "password is wrong"):
        with pytest.raises(InputError, match=message):
            rewrite(source, tmp_path / "out.pdf", password=password)
    rewrite(source, tmp_path / "out.pdf", password="open")
    with pytest.raises(pikepdf.PasswordError):
        pikepdf.open(tmp_path / "out.pdf")
    with pikepdf.open(tmp_path / "out.pdf", password="own") as pdf:
        assert (pdf.owner_password_matched, pdf.encryption.R, pdf.allow.extract) == (True, revision, False)
    assert rendered(tmp_path / "out.pdf", password="open")[:14, :30].max() == 0


@pytest.mark.parametrize("encryption", [None, pikepdf.Encryption(user="", owner="own")])
def test_a_password_for_other_files_does_no_harm(tmp_path, encryption):
    source = write_scan(tmp_path / "in.pdf", encryption=encryption)
    rewrite(source, tmp_path / "out.pdf", password="for another file")
    with pikepdf.open(tmp_path / "out.pdf") as pdf:
        assert pdf.is_encrypted == bool(encryption)


def test_the_pages_of_a_tiff_become_a_pdf_at_their_dpi(tmp_path):
    text_page().save(tmp_path / "in.tif", save_all=True, append_images=[text_page("RGB")], dpi=(144, 144))
    rewrite(tmp_path / "in.tif", tmp_path / "out.pdf")
    assert rendered(tmp_path / "out.pdf", page=2).shape == (32, 48, 3)
    _, (second,) = rewrite(tmp_path / "out.pdf", tmp_path / "again.pdf")
    assert np.array_equal(second, marked(np.asarray(text_page("RGB"))))
