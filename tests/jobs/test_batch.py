import hashlib
import threading
import tracemalloc

import pikepdf
import pytest
from PIL import Image

from legibly import __version__, load
from legibly.files.codecs import png
from legibly.jobs import Options, batch, plan, run
from legibly.restore import RestoreSettings, Result, Verdict, restore
from tests.files.samples import add_page, contents, exiftool, image_stream, text_page, write_pages, write_scan
from tests.jobs.fakes import sharpening_model

pytestmark = pytest.mark.usefixtures("restored")


def deblur(source, output, model, **options):
    options = Options(**options)
    return {result.input.name: result for result in run(plan([source], output).tasks, model, options)}


def test_a_file_with_nothing_to_restore_is_copied(tmp_path, model):
    write_pages(tmp_path / "in", "blank.jpg", "blank.pdf", "text.jpg")
    results = deblur(tmp_path / "in", tmp_path / "out", model)
    before, after = contents(tmp_path / "in"), contents(tmp_path / "out")
    found = {name: (result.verdict, before[name] == after[name]) for name, result in results.items()}
    assert found == {
        "blank.jpg": ("sharp", True),
        "blank.pdf": ("sharp", True),
        "text.jpg": ("restored", False),
    }


def test_bad_files_are_reported_and_the_rest_go_on(tmp_path, model):
    folder = write_pages(tmp_path / "in", "a.png", "cut.jpg", "wide.webp", "z.png")
    (folder / "cut.jpg").write_bytes((folder / "cut.jpg").read_bytes()[:-300])
    (folder / "empty.pdf").touch()
    before = contents(folder)
    (tmp_path / "out/wide.webp").mkdir(parents=True)
    results = deblur(folder, tmp_path / "out", model, overwrite=True)
    assert [name for name, result in results.items() if result.error] == ["cut.jpg", "empty.pdf", "wide.webp"]
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"a.png", "wide.webp", "z.png"}
    assert contents(folder) == before


def test_a_page_that_breaks_the_restoration_does_not_end_the_batch(tmp_path, model, monkeypatch):
    def fussy(pixels, *_):
        if pixels.min() == 255:
            raise RuntimeError("Failed to allocate")
        return Result(pixels, Verdict.SHARP, changed=False)

    monkeypatch.setattr(batch, "restore", fussy)
    results = deblur(write_pages(tmp_path / "in", "blank.png", "z.png"), tmp_path / "out", model)
    assert "blank.png: the page could not be restored (Failed to allocate)" in str(results["blank.png"].error)
    assert list(contents(tmp_path / "out")) == ["z.png"]


@pytest.mark.parametrize("clean", [False, True])
def test_a_tiny_image_is_skipped_with_the_reason_and_copied(tmp_path, monkeypatch, clean):
    monkeypatch.setattr(batch, "restore", restore)
    text_page(size=(40, 15)).save(source := tmp_path / "a.png")
    (result,) = deblur(source, None, load(), settings=RestoreSettings(clean=clean)).values()
    assert (result.verdict, result.pages[0].reason) == ("skipped", "too small to hold a letter")
    assert result.output.read_bytes() == source.read_bytes()


def test_a_folder_that_cannot_be_written_fails_before_the_network_runs(tmp_path, model, restored):
    write_pages(tmp_path, "a.png", "taken.png")
    (result,) = deblur(tmp_path / "a.png", tmp_path / "taken.png/out/a.png", model).values()
    assert "not a folder that you may write in" in str(result.error)
    assert not restored


def test_an_encoders_refusal_is_one_sentence(tmp_path, model):
    text_page(size=(17_000, 40)).save(tmp_path / "wide.png")
    (result,) = deblur(tmp_path / "wide.png", tmp_path / "wide.webp", model).values()
    assert "Cannot write" in str(result.error)
    assert [path.name for path in tmp_path.iterdir()] == ["wide.png"]


def test_a_damaged_page_fails_alone(tmp_path, model):
    with pikepdf.open(write_scan(tmp_path / "good.pdf", pages=3)) as pdf:
        pdf.pages[1].Resources.XObject.Scan.write(b"no JPEG", filter=pikepdf.Name.DCTDecode)
        pdf.save(tmp_path / "in.pdf")
    (result,) = deblur(tmp_path / "in.pdf", tmp_path / "out.pdf", model).values()
    assert [page.verdict for page in result.pages] == ["restored", "failed", "restored"]
    assert str(tmp_path).encode() not in result.output.read_bytes()


@pytest.mark.parametrize("output", [None, "out", "in/out"])
def test_a_second_run_skips_what_is_done_and_leaves_our_outputs_out(tmp_path, model, restored, output):
    folder = write_pages(tmp_path / "in", "a.png", "b.bmp", "blank.png", "c.pdf", "deep/d.tif")
    Image.new("L", (9, 9)).save(folder / "hopeless.png")
    output = output and tmp_path / output
    first = deblur(folder, output, model)
    files = contents(tmp_path)
    restored.clear()
    second = deblur(folder, output, model)
    assert not restored
    assert contents(tmp_path) == files
    assert {name: (result.pages, result.earlier) for name, result in second.items()} == {
        name: (result.pages, True) for name, result in first.items()
    }
    assert deblur(tmp_path, None, model, check=True).keys() == first.keys()
    assert len(plan([tmp_path]).tasks) == len(plan(list(tmp_path.rglob("[!.]*.*"))).tasks) == 6


@pytest.mark.parametrize("name", ["a.png", "blank.png"])
@pytest.mark.parametrize("change", ["input", "model", "settings", "output"])
def test_other_work_is_not_done_and_replaces_nothing_unasked(tmp_path, model, name, change):
    source, output = write_pages(tmp_path, name) / name, tmp_path / "out.png"
    deblur(source, output, model)
    settings = RestoreSettings(clean=change == "settings")
    model = sharpening_model(2) if change == "model" else model
    if change in ("input", "output"):
        text_page("RGB").save(source if change == "input" else output)
    before = output.read_bytes()
    assert "Pass --overwrite" in str(deblur(source, output, model, settings=settings)[name].error)
    assert output.read_bytes() == before
    assert deblur(source, output, model, settings=settings, overwrite=True)[name].output == output


@pytest.mark.parametrize("name", ["a.jpg", "a.pdf"])
def test_a_rewritten_file_says_how_it_was_made(tmp_path, model, name):
    source = write_pages(tmp_path, name) / name
    found = exiftool(deblur(source, None, model)[name].output)
    wanted = __version__, model.digest, hashlib.sha256(source.read_bytes()).hexdigest(), "restored"
    assert tuple(found[f"XMP:{key}"] for key in ("Version", "Model", "Source", "Verdict")) == wanted


def test_pages_not_asked_for_are_skipped(tmp_path, model):
    source = write_scan(tmp_path / "in.pdf", pages=4)
    (result,) = deblur(source, None, model, pages="2-3,9").values()
    assert [page.verdict for page in result.pages] == ["skipped", "restored", "restored", "skipped"]
    assert "has no page 5" in str(deblur(source, None, model, pages="5-")["in.pdf"].error)


def test_a_signed_pdf_is_refused_unless_the_user_insists(tmp_path, model):
    with pikepdf.new() as pdf:
        signature = pikepdf.Dictionary(ByteRange=[0, 1, 2, 3])
        field = pdf.make_indirect(pikepdf.Dictionary(FT=pikepdf.Name.Sig, T="invisible", V=signature))
        add_page(pdf, Scan=image_stream(pdf, text_page()))
        pdf.Root.AcroForm = pikepdf.Dictionary(Fields=[pdf.make_indirect(pikepdf.Dictionary(Kids=[field]))])
        pdf.save(tmp_path / "in.pdf")
    assert "is signed" in str(deblur(tmp_path, None, model)["in.pdf"].error)
    assert deblur(tmp_path, None, model, void_signatures=True)["in.pdf"].verdict == "restored"


def test_a_check_writes_nothing(tmp_path, model):
    write_pages(tmp_path, "a.png", "blank.png")
    results = deblur(tmp_path, tmp_path / "out", model, check=True)
    assert [(result.verdict, result.output) for result in results.values()] == [
        ("restored", None),
        ("sharp", None),
    ]
    assert len(list(tmp_path.iterdir())) == 2


def test_a_run_can_be_cancelled_between_pages(tmp_path, model):
    write_pages(tmp_path / "in", "a.png")
    write_scan(tmp_path / "in/b.pdf", pages=5)
    seen = []
    tasks = plan([tmp_path / "in"], tmp_path / "out").tasks
    results = run(
        tasks, model, Options(), lambda _, *page: seen.append(page), cancelled=lambda: len(seen) == 3
    )
    assert [result.input.name for result in results] == ["a.png"]
    assert seen == [(1, 1), (1, 5), (2, 5)]
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["a.png"]


def test_a_file_is_written_while_the_network_works_on_the_next(tmp_path, model, monkeypatch):
    written, overlaps = threading.Event(), []
    monkeypatch.setattr(png, "write", lambda *_: written.set())

    def restore(pixels, *_):
        overlaps.append(len(overlaps) != 1 or written.wait(30))
        return Result(pixels, Verdict.RESTORED, changed=True)

    monkeypatch.setattr(batch, "restore", restore)
    deblur(write_pages(tmp_path / "in", "a.png", "b.png"), tmp_path / "out", model)
    assert overlaps == [True, True]


@pytest.mark.parametrize("name", ["book.pdf", "book.tif", "{}.png"])
def test_memory_does_not_grow_with_pages_or_files(tmp_path, model, restored, name):
    page = text_page(size=(1000, 1000))
    for index in range(30 if "{" in name else 1):
        more = [] if "{" in name else [page] * 29
        page.save(
            tmp_path / name.format(index), append_images=more, save_all=bool(more), compression="tiff_lzw"
        )
    tracemalloc.start()
    list(run(plan([tmp_path]).tasks, model, Options(), lambda *_: restored.clear()))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15 * page.width * page.height
