import numpy as np
import pytest
from PIL import Image

from legibly.data.build import from_pages
from legibly.data.documents import SourceDocument, hold_out
from legibly.data.sources import find_documents
from legibly.errors import InputError


@pytest.mark.parametrize(
    ("count", "share", "held"), [(57, 0.25, 15), (4, 0.25, 1), (2, 0.1, 1), (30, 0.1, 3)]
)
def test_the_last_documents_are_held_out(count, share, held):
    assert [flag for _, flag in hold_out(range(count), share)] == [False] * (count - held) + [True] * held


@pytest.mark.parametrize("recipe", ["camera", "practical"])
def test_no_document_is_on_both_sides(save, page, tmp_path, recipe):
    save("in/a.pdf", [page, page[::-1]])
    save("in/b.pdf", [page[:, ::-1], page.T])
    store = from_pages(find_documents([tmp_path / "in"]), tmp_path / "out", recipe, pages=2)
    assert store.documents == {"train": ["a.pdf"], "validation": ["b.pdf"]}
    assert (set(store.train[:, 0]), set(store.validation[:, 0])) == ({0, 1}, {2, 3})


def test_the_seed_decides_the_contents(tmp_path):
    first, again, other = (
        from_pages([], tmp_path / str(number), "practical", generated=2, seed=seed).digest
        for number, seed in enumerate([0, 0, 1])
    )
    assert first == again != other


def test_the_contact_sheet_shows_each_damaged_tile_above_its_sharp_one(tmp_path):
    store = from_pages([], tmp_path, "practical", generated=2)
    sheet = np.asarray(Image.open(tmp_path / "contact-sheet.png"))[..., :1] / 255
    upper, lower = sheet[4:68, 4:68], sheet[72:136, 4:68]
    assert any(
        np.allclose(upper, store.damaged.cut(*window, 64, 64), atol=0.003)
        and np.allclose(lower, store.sharp.cut(*window, 64, 64), atol=0.003)
        for window in store.train
    )


def test_one_document_or_only_blank_ones_are_refused(tmp_path):
    blank = SourceDocument("blank", 1, lambda *_: np.full((200, 200), 255, np.uint8))
    with pytest.raises(InputError, match="two documents"):
        from_pages([blank], tmp_path)
    with pytest.raises(InputError, match="blank"):
        from_pages([blank, blank], tmp_path)
