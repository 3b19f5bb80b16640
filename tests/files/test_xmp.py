from xml.etree import ElementTree

import pytest

from legibly.files import xmp

PACKET = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="uuid:1" xmlns:dc="http://purl.org/dc/elements/1.1/" dc:source="Café" {}/>
</rdf:RDF></x:xmpmeta>"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_stamp_leaves_the_rest_of_the_packet(encoding):
    stamped = xmp.with_provenance(PACKET.format("").encode(encoding), {"Verdict": "a < b & \\1"})
    theirs, ours = ElementTree.fromstring(stamped)[0]
    assert list(theirs.attrib.values()) == ["uuid:1", "Café"]
    assert list(ours.attrib.values()) == ["uuid:1"]
    assert xmp.provenance(stamped) == {"Verdict": "a < b & \\1"} == {"Verdict": ours[0].text}


def test_a_new_stamp_replaces_one_that_another_program_rewrote():
    packet = PACKET.format(f"xmlns:legibly='{xmp.NAMESPACE}' legibly:Model='old'").encode()
    assert xmp.provenance(packet) == {"Model": "old"}
    assert b"old" not in xmp.with_provenance(packet, {"Model": "new"})


def test_a_pdfa_file_declares_our_properties():
    packet = PACKET.format('xmlns:pdfaid="http://www.aiim.org/pdfa/ns/id/" pdfaid:part="2"').encode()
    root = ElementTree.fromstring(xmp.with_provenance(packet, {"Model": "m", "Source": "s"}))
    names = root.iter("{http://www.aiim.org/pdfa/ns/property#}name")
    assert [name.text for name in names] == ["Model", "Source"]
    again = ElementTree.fromstring(
        xmp.with_provenance(ElementTree.tostring(root), {"Model": "m", "Source": "s"})
    )
    assert [each.tag for each in again.iter()] == [each.tag for each in root.iter()]


@pytest.mark.parametrize(
    ("damaged", "meant"),
    [(b"Caf\xe9", "Café"), (b"A & B &amp; C", "A & B & C"), (b"A\1B", "AB")],
    ids=["Latin-1", "bare ampersand", "control character"],
)
@pytest.mark.parametrize("tail", [b"", b"\0\0", b"</x:xmpmeta>junk"])
def test_a_packet_that_is_not_well_formed_keeps_its_text(damaged, meant, tail):
    packet = PACKET.format("").encode().replace("Café".encode(), damaged) + tail
    theirs, _ = ElementTree.fromstring(xmp.with_provenance(packet, {"Model": "m"}))[0]
    assert list(theirs.attrib.values()) == ["uuid:1", meant]


@pytest.mark.parametrize("packet", [b"", b"\xff\xfe\0", b"no XML", b"<other/>"])
def test_what_is_no_packet_is_replaced(packet):
    assert xmp.provenance(packet) == {}
    assert xmp.provenance(xmp.with_provenance(packet, {"Model": "m"})) == {"Model": "m"}


@pytest.mark.parametrize(
    "form", ["t:Orientation = '6'/>", "><t:Orientation>\n6</t:Orientation></rdf:Description>"]
)
def test_a_property_is_found_under_any_prefix_and_in_either_form(form):
    packet = PACKET.replace("{}/>", f"xmlns:t='http://ns.adobe.com/tiff/1.0/' {form}").encode()
    (description,) = ElementTree.fromstring(xmp.turned_upright(packet))[0]
    name = "{http://ns.adobe.com/tiff/1.0/}Orientation"
    assert (description.get(name) or description.findtext(name)) == "1"


def test_a_packet_that_needs_no_edit_keeps_its_bytes():
    packet = PACKET.format("").encode("utf-16")
    assert xmp.turned_upright(packet) == packet
