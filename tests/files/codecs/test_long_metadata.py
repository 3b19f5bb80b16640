"""Metadata that needs more than one JPEG segment."""

import pytest
from PIL import Image, PngImagePlugin

from legibly.files import formats, xmp
from legibly.files.opening import open_document
from tests.files.samples import exiftool, rewrite, text_page, tool

LONG = "Größe " * 25_000 + "end"


def packet(length):
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description rdf:about="" xmlns:a="urn:a" a:long="{"a" * length}" a:short="kept"/>'
        "</rdf:RDF></x:xmpmeta>"
    ).encode()


def test_a_packet_that_provenance_would_overfill_is_extended(tmp_path):
    length = 65_500 - len(packet(0))
    text_page().save(tmp_path / "in.jpg", xmp=packet(length))
    rewrite(tmp_path / "in.jpg", tmp_path / "out.jpg")
    found = exiftool(tmp_path / "out.jpg")
    assert (found["XMP:Long"], found["XMP:Verdict"]) == ("a" * length, "restored")
    with Image.open(tmp_path / "out.jpg") as image:  # Pillow reads only the first packet
        assert b'a:short="kept"' in image.info["xmp"]
        assert xmp.provenance(image.info["xmp"]) == {"Verdict": "restored"}


@pytest.mark.parametrize("tag", ["XMP:Description", "EXIF:ImageDescription", "IPTC:Caption-Abstract"])
@pytest.mark.parametrize(("before", "after"), [(".jpg", ".jpg"), (".png", ".jpg"), (".jpg", ".png")])
def test_long_metadata_is_kept(tmp_path, before, after, tag):
    source, output, text = tmp_path / f"in{before}", tmp_path / f"out{after}", tmp_path / "text"
    text_page().save(source)
    text.write_text(LONG, encoding="utf-8")
    tool("exiftool", "-m", f"-{tag}<={text}", source)
    rewrite(source, output)
    assert tool("exiftool", "-b", f"-{tag}", output).decode() == LONG
    assert exiftool(output)["XMP:Verdict"] == "restored"


def test_long_provenance_is_read_back(tmp_path):
    text_page().save(tmp_path / "in.jpg")
    with open_document(tmp_path / "in.jpg") as document, (tmp_path / "out.jpg").open("wb") as file:
        document.save(file, formats.JPEG, xmp.with_provenance(b"", {"Pages": LONG, "Verdict": "restored"}))
    with open_document(tmp_path / "out.jpg") as document:
        assert xmp.provenance(document.xmp) == {"Pages": LONG, "Verdict": "restored"}


def test_a_damaged_extension_is_carried_as_it_is(tmp_path):
    body = b"http://ns.adobe.com/xmp/extension/\0" + b"0" * 32 + bytes(8) + b"<cut short"
    text_page().save(
        tmp_path / "in.jpg", extra=b"\xff\xe1" + (len(body) + 2).to_bytes(2) + body, xmp=packet(1)
    )
    rewrite(tmp_path / "in.jpg", tmp_path / "out.jpg")
    assert body in (tmp_path / "out.jpg").read_bytes()


def test_a_long_packet_that_is_not_well_formed_is_repaired(tmp_path):
    chunks = PngImagePlugin.PngInfo()
    chunks.add_itxt("XML:com.adobe.xmp", packet(70_000).decode().replace("kept", "&"))
    text_page().save(tmp_path / "in.png", pnginfo=chunks)
    rewrite(tmp_path / "in.png", tmp_path / "out.jpg")
    assert tool("exiftool", "-b", "-XMP:Long", "-XMP:Short", tmp_path / "out.jpg") == b"a" * 70_000 + b"&"
