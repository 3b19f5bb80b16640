"""A signature of the old pixels is not copied onto new ones. These are stubs, where C2PA puts its own."""

import io

import pikepdf
import pillow_heif
import pytest
from PIL import Image, PngImagePlugin

from legibly.files import ifd
from legibly.jobs import deblur_file
from tests.files.samples import rewrite, text_page, write_scan
from tests.jobs.fakes import model, restored

__all__ = ["model", "restored"]

CLAIM = b"signed by the camera"


def box(kind, body):
    return (len(body) + 8).to_bytes(4) + kind + body


def jumbf(label, contents):
    return box(b"jumb", box(b"jumd", label + bytes(13)) + box(b"cbor", contents))


def app11(number, place, data):
    return b"\xff\xeb" + (len(data) + 10).to_bytes(2) + b"JP" + number.to_bytes(2) + place.to_bytes(4) + data


STORE = jumbf(b"c2pa", CLAIM)
UUID_BOX = box(b"uuid", bytes.fromhex("d8fec3d61b0e483c92975828877ec481") + STORE)


def saved(format, image=None, **options):
    (image or text_page("RGB")).save(buffer := io.BytesIO(), format, **options)
    return buffer.getvalue()


def png(*chunks, image=None):
    plain, added = saved("PNG", image), io.BytesIO()
    for kind, data in chunks:
        PngImagePlugin.putchunk(added, kind, data)
    return plain[:33] + added.getvalue() + plain[33:]  # after the header


def jpeg(others=b""):
    """The store goes on in a second segment, which repeats the header of its box."""
    return saved("JPEG", extra=app11(1, 1, STORE[:33]) + app11(1, 2, STORE[:8] + STORE[33:]) + others)


def webp():
    body = saved("WEBP")[8:] + b"C2PA" + len(CLAIM).to_bytes(4, "little") + CLAIM
    return b"RIFF" + len(body).to_bytes(4, "little") + body


def tiff_with_a_directory_for_it():
    (page,) = ifd.read(io.BytesIO(saved("TIFF")))
    store = ifd.Directory(page.order, page.source, {52545: (ifd.UNDEFINED, STORE)})
    ifd.write([page, store], buffer := io.BytesIO())
    return buffer.getvalue()


def heic():
    pillow_heif.from_pillow(text_page("RGB")).save(buffer := io.BytesIO())
    return buffer.getvalue() + UUID_BOX


def pdf():
    with pikepdf.open(write_scan(io.BytesIO())) as document:
        manifest = pikepdf.AttachedFileSpec(document, STORE, relationship=pikepdf.Name.C2PA_Manifest)
        document.attachments["manifest"] = manifest
        document.attachments["invoice"] = pikepdf.AttachedFileSpec(document, b"<invoice/>")
        document.Root.AF = [manifest.obj, document.attachments["invoice"].obj]
        document.save(buffer := io.BytesIO())
    return buffer.getvalue()


SIGNED = {
    "a.jpg": jpeg,
    "c2pa.png": lambda: png((b"caBX", STORE)),
    "dsig.png": lambda: png((b"dSIG", CLAIM)),
    "a.tif": lambda: saved("TIFF", tiffinfo={52545: STORE}),
    "apart.tif": tiff_with_a_directory_for_it,
    "a.jp2": lambda: saved("JPEG2000") + STORE,
    "a.webp": webp,
    "a.avif": lambda: saved("AVIF") + UUID_BOX,
    "a.heic": heic,
    "a.gif": lambda: saved("GIF")[:-1] + b"\x21\xff\x0bC2PA_GIF\1\0\0" + bytes([len(STORE)]) + STORE + b"\0;",
}


@pytest.mark.parametrize("other_format", [False, True])
@pytest.mark.parametrize("name", SIGNED)
def test_a_signature_is_left_out_with_a_warning(tmp_path, caplog, model, restored, name, other_format):
    (source := tmp_path / name).write_bytes(SIGNED[name]())
    assert CLAIM in source.read_bytes()
    result = deblur_file(source, tmp_path / "out.jpg" if other_format else None, model)
    assert len(result.pages) == 1
    assert CLAIM not in result.output.read_bytes()
    assert caplog.messages == [
        f"Left out the content signature of {str(source)!r}: it holds only for the original."
    ]


def test_a_pdf_loses_its_manifest_and_keeps_other_attachments(tmp_path, caplog):
    (tmp_path / "in.pdf").write_bytes(pdf())
    rewrite(tmp_path / "in.pdf", tmp_path / "out.pdf")
    with pikepdf.open(tmp_path / "out.pdf") as document:
        assert (list(document.attachments), len(document.Root.AF)) == (["invoice"], 1)
        assert STORE not in [
            each.read_bytes() for each in document.objects if isinstance(each, pikepdf.Stream)
        ]
    assert "content signature" in caplog.text


def test_a_file_with_nothing_to_restore_keeps_its_signature(tmp_path, caplog, model, restored):
    (source := tmp_path / "a.png").write_bytes(png((b"caBX", STORE), image=Image.new("L", (96, 64), 255)))
    assert deblur_file(source, model=model).output.read_bytes() == source.read_bytes()
    assert not caplog.messages


def test_a_jpegs_other_boxes_stay(tmp_path):
    other = app11(2, 1, jumbf(b"json", b"a panorama"))
    (tmp_path / "in.jpg").write_bytes(jpeg(other))
    rewrite(tmp_path / "in.jpg", tmp_path / "out.jpg")
    assert other in (tmp_path / "out.jpg").read_bytes()


def test_a_png_keeps_the_chunks_that_are_safe_to_copy_or_known(tmp_path, caplog):
    chunks = (b"prIv", b"a note"), (b"prIV", b"a checksum"), (b"gAMA", (45455).to_bytes(4))
    (tmp_path / "in.png").write_bytes(png(*chunks))
    rewrite(tmp_path / "in.png", tmp_path / "out.png")
    assert [kind + data in (tmp_path / "out.png").read_bytes() for kind, data in chunks] == [
        True,
        False,
        True,
    ]
    assert "PNG data prIV" in caplog.text
