"""`legibly.examine` and regions, with the shipped model."""

import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import legibly
from legibly import jobs
from legibly.data.blurs import spread
from legibly.errors import CancelledError, InputError
from legibly.files.render import render_page
from legibly.jobs.options import parse_region
from legibly.restore import blur_field
from tests.jobs.fakes import sharpening_model
from tests.restore.samples import defocused, page, psnr, stored

SHARP = page(shape=(320, 600))
BLURRED = stored(defocused(SHARP, 3))


def test_the_result_has_maps_and_the_kernels_found():
    image = np.vstack([BLURRED, stored(np.ones((203, 600)))])
    result = legibly.examine(Image.fromarray(image))
    assert (result.verdict, result.unreliable, result.image.size) == ("restored", (), (600, 523))
    assert result.text_map.shape == result.doubt_map.shape == (66, 75)
    assert result.text_map[4:32, 4:60].mean() > 0.9
    assert result.text_map[46:].max() < 0.2
    assert 0 < np.median(result.doubt_map[4:32, 4:60]) < 0.02
    assert not result.doubt_map[46:].any()
    assert len(result.kernels) > 1
    for (_, top, _, _), kernel, scale in result.kernels:
        assert top < 320
        assert scale * spread(kernel) == pytest.approx(1.5, abs=0.3)


def test_any_number_of_threads_gives_one_result(monkeypatch):
    monkeypatch.setattr(blur_field, "_SMALL_PAGE", 0)
    results = []
    try:
        for threads in 1, 3:
            legibly.set_threads(threads)
            results.append(legibly.deblur(BLURRED))
    finally:
        legibly.set_threads(None)
    np.testing.assert_allclose(*results, atol=1)


def test_progress_rises_to_one():
    shares = []
    legibly.examine(BLURRED, on_progress=shares.append)
    assert shares == sorted(shares)
    assert len(set(shares)) > 3
    assert shares[0] >= 0
    assert shares[-1] == 1


def test_cancelling_stops_within_a_pass_or_two_of_the_network(monkeypatch):
    model, passes = legibly.load(precision="fast"), []
    guided = model.guided
    monkeypatch.setattr(model, "guided", lambda *given: passes.append(1) or guided(*given))
    with pytest.raises(CancelledError):
        legibly.examine(BLURRED, model, cancelled=lambda: len(passes) >= 2)
    assert len(passes) == 2


def test_a_file_that_is_cancelled_within_its_page_is_not_written(tmp_path):
    Image.fromarray(BLURRED).save(tmp_path / "a.png")
    shares, tasks = [0], jobs.plan([tmp_path / "a.png"]).tasks
    results = jobs.run(
        tasks,
        legibly.load(),
        jobs.Options(),
        cancelled=lambda: shares[-1] > 0.2,
        on_progress=lambda _, share: shares.append(share),
    )
    assert list(results) == []
    assert shares[-1] < 1
    assert [path.name for path in tmp_path.iterdir()] == ["a.png"]


@pytest.mark.parametrize("model", [None, sharpening_model()], ids=["shipped", "plain"])
def test_only_the_regions_change(model):
    result = legibly.examine(BLURRED, model, regions=[(21, 43, 290, 150), (400, 200, 9000, 9000)])
    inside = np.zeros(SHARP.shape, bool)
    inside[43:150, 21:290] = inside[200:, 400:] = True
    assert result.verdict == "restored"
    np.testing.assert_array_equal(result.image[~inside], BLURRED[~inside])
    assert psnr(result.image[inside], SHARP[inside]) > psnr(BLURRED[inside], SHARP[inside]) + (
        0.05 if model else 8
    )


def test_a_region_is_restored_where_the_finder_sees_no_text():
    sharp = np.ones((300, 300))
    cv2.circle(sharp, (150, 150), 50, 0, 3)
    cv2.line(sharp, (110, 110), (190, 180), 0, 2)
    pixels = stored(defocused(sharp, 3))
    assert not legibly.examine(pixels).changed
    result = legibly.examine(pixels, regions=[(80, 80, 220, 220)])
    assert result.verdict == "restored"
    assert psnr(result.image, sharp) > psnr(pixels, sharp) + 5


def test_a_region_gets_the_usual_verdicts():
    pixels, region = stored(np.vstack([SHARP, ndimage.gaussian_filter(SHARP, 6.5)])), (100, 400, 400, 560)
    assert legibly.examine(pixels, regions=[(100, 50, 400, 200)]).verdict == "sharp"
    assert legibly.examine(pixels, regions=[(700, 0, 800, 50)]).reason == "no region lies on it"
    result = legibly.examine(pixels, regions=[region])
    assert (result.verdict, result.changed) == ("unreliable", False)
    assert result.reason == "all of the text is too blurred to trust"
    assert (np.array(result.unreliable)[:, :2] >= region[:2]).all()
    assert (np.array(result.unreliable)[:, 2:] <= region[2:]).all()


@pytest.mark.parametrize("region", [(0, 0, 1, 1), (599, 319, 600, 320), (0, 100, 600, 101)])
def test_a_region_may_be_of_any_size(region):
    left, top, right, bottom = region
    changed = legibly.deblur(BLURRED, regions=[region]) != BLURRED
    assert changed.sum() == changed[top:bottom, left:right].sum()


@pytest.mark.parametrize(
    "regions", [(1, 2, 3, 4), [(1, 2, 3)], [(5, 0, 5, 9)], [(0, 0, 0.5, 0.5)], "1,2,3,4", None]
)
def test_what_is_no_list_of_boxes_is_refused(regions):
    with pytest.raises(InputError, match="region"):
        legibly.examine(BLURRED, regions=regions)


@pytest.mark.parametrize(
    "text",
    ["10,20,300,80", " 10, 20, 300, 80 ", "[10, 20, 300, 80]", "(10, 20, 300, 80)", "10.2,20,299.6,80"],
)
def test_a_region_is_read_as_people_type_or_paste_it(text):
    assert parse_region(text) == (10, 20, 300, 80)


@pytest.mark.parametrize(
    "text", ["", "10,20,300", "1,2,3,4,5", "a,b,c,d", "nan,0,1,1", "0,0,inf,1", "300,20,10,80"]
)
def test_what_is_no_region_is_refused(text):
    with pytest.raises(InputError, match="region"):
        parse_region(text)


def test_the_command_takes_a_pdfs_regions_in_points_on_each_chosen_page(tmp_path):
    image = Image.fromarray(BLURRED)
    image.save(tmp_path / "in.pdf", resolution=144, save_all=True, append_images=[image] * 2, quality=98)
    command = [sys.executable, "-m", "legibly", "deblur", tmp_path / "in.pdf", "--json", "--pages", "1-2"]
    rows = subprocess.check_output([*command, "--region", "10,20,140,80"]).splitlines()
    assert [json.loads(row)["verdict"] for row in rows] == ["restored", "restored", "skipped"]
    for index in 0, 1:
        after = render_page(tmp_path / "in.legibly.pdf", index, 144)
        assert psnr(after[40:160, 20:280], SHARP[40:160, 20:280]) > 22
        assert psnr(after[:, 290:], BLURRED[:, 290:] / 255) > 35
    other = subprocess.run(
        [*command, "--region", "10,20,140,90"], capture_output=True, text=True, check=False
    )
    assert "Pass --overwrite" in other.stderr
