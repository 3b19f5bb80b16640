"""The text of a result, and searchable PDFs."""

import io
import threading

import pikepdf
import pytest

from legibly import reading
from legibly.jobs import batch
from legibly.reading import read
from legibly.restore import Result, Verdict
from tests.files.samples import add_page, image_stream, text_page
from tests.web.serving import PATIENCE, SAMPLE_TEXT, Gate, encoded, eventually, read_sample


def test_a_page_is_read_once_and_only_when_asked_for(client, monkeypatch):
    monkeypatch.setattr(reading, "read", gate := Gate(read_sample))
    job, _ = client.finish(encoded(text_page(), text_page(), format="TIFF"), pages="1")
    assert gate.arrived == 0
    gate.let_through()
    for _ in range(2):
        answer = client.get(f"{job}/text/1").json
    assert (answer["text"], answer["lines"][0]["box"]) == (SAMPLE_TEXT, [4, 24, 86, 37])
    assert client.get(f"{job}/text/2").json == {"text": "", "lines": []}  # nobody has judged its blur
    assert gate.arrived == 1
    assert client.get(f"{job}/text/3").status == 404


@pytest.mark.parametrize("kind", ["image", "pdf"])
def test_a_guess_is_never_given_as_read(client, monkeypatch, kind):
    monkeypatch.setattr(reading, "read", read)
    image = text_page(size=(384, 256), font_size=44)
    second_line = ((0, 76, 384, 130),)
    monkeypatch.setattr(
        batch, "restore", lambda given, *_: Result(given, Verdict.UNRELIABLE, True, second_line)
    )
    with pikepdf.new() as pdf:  # four pixels a point
        add_page(pdf, Scan=image_stream(pdf, image))
        pdf.save(scan := io.BytesIO())
    job, _ = client.finish(encoded(image) if kind == "image" else scan.getvalue(), guess=1)
    assert client.get(f"{job}/text/1").json["text"] == "Invoice 4711\n[unreadable]"


def test_hanging_up_stops_the_reading(client, monkeypatch):
    seen, ended = [], threading.Event()

    def hold(result, shape, progress, *_):
        seen.append(progress)
        ended.wait(PATIENCE)
        return []

    monkeypatch.setattr(reading, "read", hold)
    job, _ = client.finish(encoded())
    with client.connect() as connection:
        connection.request("GET", f"{job}/text/1")
        eventually(lambda: seen)
        assert not seen[0].cancelled()
    eventually(seen[0].cancelled)
    ended.set()


def test_a_searchable_result_is_a_pdf(client):
    job, status = client.finish(encoded(), name="a.png", searchable=1)
    assert status["result"] == "a.legibly.pdf"
    assert client.get(f"{job}/result").body.startswith(b"%PDF")
    assert client.get(f"{job}/text/1").status == 409


def test_a_photo_under_a_heading_is_read_with_the_heading(client, monkeypatch):
    monkeypatch.setattr(reading, "read", read)
    with pikepdf.new() as pdf:
        content = "BT /F 12 Tf 20 280 Td (Receipts for March) Tj ET 96 0 0 64 20 200 cm /Photo Do"
        add_page(pdf, content, (200, 300), Photo=image_stream(pdf, text_page(size=(384, 256), font_size=44)))
        pdf.save(file := io.BytesIO())
    job, _ = client.finish(file.getvalue())
    assert client.get(f"{job}/text/1").json["text"] == "Receipts for March\nInvoice 4711\nTotal due 38.50"
