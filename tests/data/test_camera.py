import numpy as np

from legibly.data import camera
from legibly.data.documents import SourceDocument


def test_paper_rules_and_specks_give_no_crops_but_text_and_soft_photos_do(page, rng):
    sheet = np.full((128, 5 * 128), 250, np.uint8)
    sheet[60:62, :128] = 0
    sheet[60:64, 180:184] = 0
    sheet[:, 256:384] = 200 + page[100:228, 100:228] // 5  # faint pencil
    sheet[:, 384:512] = np.arange(60, 188)
    sheet[:, 512:] -= rng.integers(0, 8, (128, 128), np.uint8)  # a scanner's grain
    assert camera.busy_corners(sheet) == [(0, 256), (0, 384)]


def test_a_pdf_is_seen_at_many_resolutions_and_an_image_once_as_it_is(page, rng):
    resolutions = set()
    pdf = SourceDocument("a.pdf", 2, lambda index, dpi: resolutions.add(dpi) or page, scalable=True)
    assert len(list(camera.entries(pdf, False, 6, rng))) == len(resolutions) == 6
    [entry] = camera.entries(SourceDocument("a.png", 1, lambda *_: page), False, 6, rng)
    np.testing.assert_array_equal(entry.sharp, page)
