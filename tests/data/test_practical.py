import numpy as np
import pytest
import torch
from torch.nn import functional

from legibly.data import open_dataset, practical
from legibly.data.build import from_pages
from legibly.data.documents import SourceDocument
from legibly.data.sources import find_documents


def test_the_blur_is_a_5x5_gaussian_of_sigma_2_with_paper_beyond_the_edge(rng):
    page = rng.integers(0, 2, (128, 128), np.uint8).repeat(4, 0).repeat(4, 1) * 255
    [entry] = practical.entries(SourceDocument("a", 1, lambda *_: page), False, 1, rng)
    row = torch.exp(-(torch.arange(-2.0, 3) ** 2) / 8)
    kernel = torch.outer(row, row) / row.sum() ** 2
    expected = functional.conv2d(torch.tensor(page / 255 - 1).float()[None], kernel[None, None], padding=2)
    np.testing.assert_allclose(entry.damaged / 65535 - 1, expected[0], atol=2e-5)
    assert len(entry.corners) == 64


def test_the_middle_is_taken_at_a_height_of_1536_and_flat_tiles_are_dropped(rng):
    page = np.full((3072, 2048), 255, np.uint8)
    page[1024 + 160 : 1024 + 200, 512 + 300 : 512 + 340] = 0
    [entry] = practical.entries(SourceDocument("a", 1, lambda *_: page), False, 1, rng)
    assert entry.sharp.shape == (512, 512) and entry.corners == [(64, 128)]
    assert np.argwhere(entry.sharp < 128)[[0, -1]].tolist() == [[80, 150], [99, 169]]


@pytest.mark.parametrize(
    ("length", "wanted", "taken"), [(9, 1, [2]), (9, 2, [2, 3]), (3, 2, [1, 2]), (1, 2, [0])]
)
def test_pages_are_taken_from_the_third_on(page, rng, length, wanted, taken):
    read = []
    document = SourceDocument("a", length, lambda index, dpi: read.append((index, dpi)) or page)
    list(practical.entries(document, False, wanted, rng))
    assert read == [(index, 300) for index in taken]


def test_the_papers_give_3000_tiles_at_17_decibels(shared, tmp_path):
    store = from_pages(find_documents([shared / "data" / "papers"]), tmp_path, "practical")
    assert [len(store.train), len(store.validation)] == pytest.approx([2290, 710], abs=10)
    damaged, sharp = open_dataset(tmp_path).validation.batch(range(len(store.validation)), 0)
    psnr = -10 * (damaged - sharp).square().mean(dim=(1, 2, 3)).log10()
    assert psnr.mean() == pytest.approx(17.1, abs=0.1)
