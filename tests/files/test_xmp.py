from xml.etree import ElementTree

import pytest

from legibly.files import xmp

PACKET = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="uuid:1" xmlns:dc="http://purl.org/dc/elements/1.1/" dc:source="Café" {}/>
</rdf:RDF></x:xmpmeta>"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_stamp_leaves_the_rest_of_the_packet(encoding):
    stamped = xmp.stamped(PACKET.format("").encode(encoding), {"Verdict": "a < b & \\1"})
    theirs, ours = ElementTree.fromstring(stamped)[0]
    assert list(theirs.attrib.values()) == ["uuid:1", "Café"]
    assert list(ours.attrib.values()) == ["uuid:1"]
    assert xmp.properties(stamped) == {"Verdict": "a < b & \\1"} == {"Verdict": ours[0].text}


def test_a_new_stamp_replaces_one_that_another_program_rewrote():
    packet = PACKET.format(f"xmlns:legibly='{xmp.NAMESPACE}' legibly:Model='old'").encode()
    assert xmp.properties(packet) == {"Model": "old"}
    assert b"old" not in xmp.stamped(packet, {"Model": "new"})


def test_a_pdfa_file_declares_our_properties():
    packet = PACKET.format('xmlns:pdfaid="http://www.aiim.org/pdfa/ns/id/" pdfaid:part="2"').encode()
    root = ElementTree.fromstring(xmp.stamped(packet, {"Model": "m", "Source": "s"}))
    names = root.iter("{http://www.aiim.org/pdfa/ns/property#}name")
    assert [name.text for name in names] == ["Model", "Source"]
