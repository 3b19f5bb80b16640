import io
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pikepdf
import pytest
from PIL import Image

import legibly
from legibly.jobs import batch
from legibly.restore import RestoreSettings
from legibly.web import app
from legibly.web.job import Job
from tests.files.samples import add_page, difference, image_stream, marked, text_page, write_scan
from tests.web.serving import PATIENCE, Gate, encoded, eventually, pixels


def test_the_result_is_the_file_that_the_command_writes(client, model, tmp_path):
    (source := tmp_path / "photo.jpg").write_bytes(encoded(format="JPEG"))
    answer = client.ask("POST", "/deblur", source.read_bytes(), name="photo.jpg")
    assert answer.body == legibly.deblur_file(source, model=model).output.read_bytes()
    assert answer.headers["Content-Disposition"] == 'attachment; filename="photo.legibly.jpg"'
    assert (answer.headers["Content-Type"], answer.headers["Legibly-Verdict"]) == ("image/jpeg", "restored")


def test_twenty_uploads_at_once_each_get_their_own_result(client, rng):
    pages = rng.integers(0, 256, (20, 40, 50), np.uint8)

    def deblur(page):
        return client.ask("POST", "/deblur", encoded(Image.fromarray(page)), name="same.png")

    with ThreadPoolExecutor(20) as pool:
        for page, answer in zip(pages, pool.map(deblur, pages), strict=True):
            np.testing.assert_array_equal(pixels(answer.body), marked(page))


def test_each_page_has_its_verdict(client):
    pages = text_page(), Image.new("L", (9, 9), 255), Image.new("L", (9, 9)), text_page()
    _, status = client.finish(encoded(*pages, format="TIFF"), name="a.tif", pages="1-3")
    assert (status["state"], status["verdict"], status["result"]) == ("done", "unreliable", "a.legibly.tif")
    assert [(page["verdict"], page["unreliable"]) for page in status["pages"]] == [
        ("restored", []),
        ("sharp", []),
        ("unreliable", [[1, 2, 3, 4]]),
        ("skipped", []),
    ]


def test_options_reach_the_network(client, monkeypatch):
    seen, restore = [], batch.restore
    monkeypatch.setattr(batch, "restore", lambda *given: seen.append(given[2]) or restore(*given))
    for query in {}, {"clean": 1, "guess": "false"}, {"guess": ""}, {"region": ["1,2,30,40", "5,6,7,8"]}:
        client.finish(encoded(), **query)
    regions = (1, 2, 30, 40), (5, 6, 7, 8)
    assert seen == [
        RestoreSettings(),
        RestoreSettings(clean=True),
        RestoreSettings(guess=True),
        RestoreSettings(regions=regions),
    ]


@pytest.mark.parametrize("links", [True, False])
def test_a_job_is_redone_without_its_file_and_outlives_the_first(client, monkeypatch, links):
    def refuse(*_):
        raise OSError

    if not links:
        monkeypatch.setattr(Path, "hardlink_to", refuse)
    first, status = client.finish(encoded(Image.new("L", (9, 9))), name="a.png")
    second = client.ask("POST", f"{first}/redo", guess=1).headers["Location"]
    assert client.get(first).json["result"] == status["result"] == "a.legibly.png"
    client.ask("DELETE", first)
    assert client.get(second, wait=PATIENCE).json["result"] == "a.guess.legibly.png"
    assert client.get(f"{second}/before/1").status == 200


def test_a_redo_is_refused_with_its_reason(client):
    assert client.ask("POST", f"{client.finish(b'words')[0]}/redo").status == 409
    assert client.ask("POST", f"{client.finish(encoded())[0]}/redo", name="b.png").status == 400
    assert client.ask("POST", f"/jobs/{'0' * 32}/redo").status == 404


def test_a_result_is_named_a_guess_only_if_it_holds_one(client):
    assert client.finish(encoded(), name="a.png", guess=1)[1]["result"] == "a.legibly.png"


@pytest.mark.parametrize(
    ("body", "arguments", "status", "message"),
    [
        (b"", {}, 422, "a.png is empty."),
        (b"words", {}, 422, "a.png is none of: PNG"),
        (encoded()[:200], {}, 422, "a.png is damaged"),
        (encoded(), {"pages": "x"}, 400, "'x' is no page range."),
        (encoded(), {"clean": "maybe"}, 400, "clean is 1 or 0"),
        (encoded(), {"region": "1,2"}, 400, "'1,2' is no region."),
        (encoded(), {"batch": "mine"}, 400, "batch is 16 to 64"),
        (encoded(), {"claen": 1}, 400, "'claen' is none of: name"),
        (encoded(), {"name": "n" * 256}, 400, "A file's name can have 255"),
        (encoded(), {"headers": {"Content-Type": "multipart/form-data"}}, 400, "Send the file itself"),
    ],
    ids=["empty", "text", "cut", "pages", "switch", "region", "batch", "misspelt", "long name", "form"],
)
def test_bad_input_gets_one_sentence_and_is_not_kept(client, storage, body, arguments, status, message):
    answer = client.ask("POST", "/deblur", body, **{"name": "a.png"} | arguments)
    assert (answer.status, answer.text[: len(message)]) == (status, message)
    assert answer.headers["Content-Type"].startswith("text/plain")
    assert not list(storage.iterdir())


@pytest.mark.parametrize(
    ("place", "message"),
    [((batch, "restore"), "could not be restored"), ((Job, "_deblur"), "Legibly failed unexpectedly.")],
)
def test_a_crash_fails_one_job_only(client, monkeypatch, place, message):
    with monkeypatch.context() as patch:
        patch.setattr(*place, lambda *given: 1 / 0)
        job, status = client.finish(encoded())
    assert message in status["error"]
    assert client.get(f"{job}/result").status == 409
    assert client.finish(encoded())[1]["state"] == "done"


def test_an_encrypted_pdf_asks_for_its_password(client, tmp_path):
    password = "straße 100%"
    pdf = write_scan(tmp_path / "a.pdf", encryption=pikepdf.Encryption(user=password, owner="o")).read_bytes()
    _, status = client.finish(pdf, name="a.pdf")
    assert (status["error"], status["needs"]) == ("a.pdf is encrypted.", "password")
    assert client.finish(pdf, headers={"Legibly-Password": "wrong"})[1]["needs"] == "password"
    job, status = client.finish(pdf, headers={"Legibly-Password": quote(password)})
    assert status["verdict"] == "restored"
    assert pixels(client.get(f"{job}/after/1").body)[:50, :100].max() < 10


def test_a_password_that_is_not_needed_does_not_stop_the_preview(client, tmp_path):
    pdf = write_scan(tmp_path / "a.pdf", encryption=pikepdf.Encryption(user="", owner="o")).read_bytes()
    job, _ = client.finish(pdf, headers={"Legibly-Password": "for another file"})
    assert client.get(f"{job}/after/1").headers["Legibly-Page-Size"] == "96.0 64.0"


def test_a_signed_pdf_is_changed_only_on_request(client, tmp_path):
    with pikepdf.open(write_scan(tmp_path / "a.pdf")) as pdf:
        pdf.Root.Perms = pikepdf.Dictionary()
        pdf.save(signed := io.BytesIO())
    assert client.finish(signed.getvalue())[1]["needs"] == "void_signatures"
    assert client.finish(signed.getvalue(), void_signatures=1)[1]["verdict"] == "restored"


def test_previews_are_upright_and_of_8_bits(client):
    page = np.asarray(text_page())
    exif = Image.Exif()
    exif[0x0112] = 6
    job, _ = client.finish(encoded(Image.fromarray(np.rot90(page) * np.uint16(257)), exif=exif))
    before, after = client.get(f"{job}/before/1"), client.get(f"{job}/after/1")
    assert before.headers["Legibly-Page-Size"] == "96 64"
    assert difference(pixels(before.body), page) < 1
    assert difference(pixels(after.body), marked(page)) < 1
    assert [client.get(f"{job}/{path}").status for path in ("after/0", "after/2", "other/1")] == [404] * 3


def test_a_pdf_is_previewed_in_colour_and_measured_in_points(client):
    with pikepdf.new() as pdf:
        add_page(pdf, Scan=image_stream(pdf, text_page("RGB"))).Rotate = 90
        pdf.save(file := io.BytesIO())
    before = client.get(f"{client.finish(file.getvalue())[0]}/before/1")
    assert before.headers["Legibly-Page-Size"] == "64.0 96.0"
    np.testing.assert_allclose(pixels(before.body).shape, (400, 267, 3), atol=1)
    np.testing.assert_allclose(pixels(before.body)[5, 5], (250, 245, 230), atol=2)


def test_a_preview_is_reduced_to_what_browsers_draw(client):
    job, _ = client.finish(encoded(Image.new("L", (80_000, 10), 255)))
    before = client.get(f"{job}/before/1")
    assert (pixels(before.body).shape, before.headers["Legibly-Page-Size"]) == ((2, 16_000), "80000 10")


def test_previews_that_nobody_waits_for_are_not_drawn(client, monkeypatch):
    job, _ = client.finish(encoded())
    monkeypatch.setattr(app, "preview", gate := Gate(app.preview))
    for _ in range(5):
        with client.connect() as connection:
            connection.request("GET", f"{job}/after/1")
            eventually(lambda: gate.arrived)
    client.get(job)  # by its answer, the server has seen them hang up
    gate.let_through()
    assert client.get(f"{job}/after/1").status == 200
    assert gate.arrived == 2


def test_names_stay_text_in_headers_and_archives(client):
    names = {
        "../../up.png": "up.legibly.png",
        "C:\\scans\\UP.PNG": "UP.legibly (2).PNG",
        'a"\r\nSet-Cookie: b.png': "a___Set-Cookie_ b.legibly.png",
        "счёт 請求書.png": "счёт 請求書.legibly.png",
        "gnp.\u202eexe": "gnp._exe.legibly.png",
        "misnamed.jpg": "misnamed.legibly.png",
        "..": "upload.legibly.png",
        "я" * 250: "я" * 100 + ".legibly.png",
    }
    jobs = [client.finish(encoded(), name=name)[0] for name in names]
    ids = [job.removeprefix("/jobs/") for job in jobs]
    with zipfile.ZipFile(io.BytesIO(client.get("/archive", job=ids * 2).body)) as archive:
        assert archive.namelist() == list(names.values())
        for job, name in zip(jobs, names.values(), strict=True):
            answer = client.get(f"{job}/result")
            assert answer.body == archive.read(name)
            assert "Set-Cookie" not in answer.headers
            assert quote(name.replace(" (2)", "")) in answer.headers["Content-Disposition"]


def test_an_archive_is_never_silently_incomplete(client):
    assert client.get("/archive", job=[client.finish(encoded())[1]["id"], "0" * 32]).status == 404
    assert client.get("/archive").status == 400
