import shutil

import pytest

from legibly.data.sources import find_documents
from legibly.errors import InputError


def found(*sources):
    return {document.name: document.pages for document in find_documents(sources)}


def test_a_subfolder_of_images_is_one_document(save, page, tmp_path):
    for number, name in enumerate(["letter/1.png", "letter/2.png", "note.PNG", ".thumbnails/note.png"]):
        save(name, page[number:])
    save("letter/reply.pdf", [page] * 3)
    (tmp_path / "._note.PNG").write_bytes(b"resource fork")
    (tmp_path / "read me.txt").write_text("not a page")
    assert found(tmp_path) == {"letter/": 2, "letter/reply.pdf": 3, "note.PNG": 1}


def test_a_lone_subfolder_is_looked_through(save, page, tmp_path):
    save("scans/1.png", page)
    save("scans/2.png", page.T)
    assert found(tmp_path) == {"scans/1.png": 1, "scans/2.png": 1}


def test_a_copy_cannot_leak_into_validation(save, page, tmp_path, caplog):
    shutil.copy(save("a.png", page), tmp_path / "z.png")
    assert found(tmp_path, tmp_path / "a.png") == {"a.png": 1}
    assert "z.png" in caplog.text


@pytest.mark.parametrize(
    ("name", "message"), [("gone", "does not exist"), ("a.txt", "no PDF or image"), ("a.pdf", "damaged")]
)
def test_a_bad_source_is_named(tmp_path, name, message):
    (tmp_path / "a.txt").write_text("words")
    (tmp_path / "a.pdf").write_text("words")
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        found(tmp_path / name)
