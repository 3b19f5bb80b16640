"""An HDR screen multiplies a JPEG by its gain map, so blur left there shows as a halo round each word."""

import io

import cv2
import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageFilter

from tests.files.samples import rewrite, text_page

SHARP = text_page("RGB", (256, 128), font_size=30)
BLURRED = SHARP.filter(ImageFilter.GaussianBlur(3))
VIDEO = b"\0\0\0\x18ftypmp42 and more"
NAMES = [
    b"urn:iso:std:iso:ts:21496:-1\0",
    b"http://ns.adobe.com/hdr-gain-map/1.0/",
    b"urn:com:apple:photo:2020:aux:hdrgainmap",
]


def halo(image):
    """How far the paper beside the sharp letters falls below the paper far from them."""
    ink = (np.asarray(SHARP.convert("L")) < 235).astype(np.uint8)
    distance = cv2.distanceTransform(1 - ink, cv2.DIST_L2, 3)
    return 1 - image[(distance > 2) & (distance < 5)].mean() / image[distance > 15].mean()


def second_picture(path):
    with Image.open(path) as image:
        _, entry = image.mpinfo[0xB002]
        image.seek(1)
        return path.read_bytes()[image.offset :][: entry["Size"]]


def write_with_gain_map(path, name, scale=1):
    gain = BLURRED.convert("L").reduce(scale).point(lambda tone: 200 * (tone / 255) ** 1.5)
    gain.encoderinfo = {"extra": b"\xff\xe2" + (len(name) + 2).to_bytes(2) + name, "quality": 85}
    BLURRED.save(path, "MPO", save_all=True, append_images=[gain], quality=95)
    path.write_bytes(path.read_bytes() + VIDEO)
    return path


def test_an_ultra_hdr_photo_has_no_halo_on_an_hdr_screen(tmp_path):
    source, output = tmp_path / "in.jpg", tmp_path / "out.jpg"
    light = 4 * (np.asarray(BLURRED.convert("RGBA")) / 255) ** 2.2
    source.write_bytes(imagecodecs.ultrahdr_encode(light.astype(np.float16)))
    with Image.open(source) as image:  # the encoder chooses its own tones for ordinary screens
        tones = np.asarray(image)[..., 1].ravel()
    greens = np.asarray(BLURRED)[..., 1].ravel()
    order = greens.argsort()
    sharp = np.interp(np.asarray(SHARP)[..., 1], greens[order], tones[order])

    def sharpened(pixels):
        return (sharp[..., None] / sharp[0, 0] * pixels[0, 0]).clip(0, 255).round().astype(np.uint8)

    rewrite(source, output, sharpened)
    before, after = (
        imagecodecs.ultrahdr_decode(path.read_bytes())[..., 1].astype(float) for path in (source, output)
    )
    assert abs(halo(after)) < halo(before) / 5
    assert after[0, 0] == pytest.approx(before[0, 0], rel=0.03)


@pytest.mark.parametrize("scale", [1, 2])
@pytest.mark.parametrize("name", NAMES)
def test_a_gain_map_follows_the_photo_and_keeps_its_length_and_header(tmp_path, name, scale):
    source, output = write_with_gain_map(tmp_path / "in.jpg", name, scale), tmp_path / "out.jpg"
    rewrite(source, output, lambda _: np.asarray(SHARP))
    old, new = second_picture(source), second_picture(output)
    before, after = (np.asarray(Image.open(io.BytesIO(data)).resize(SHARP.size)) for data in (old, new))
    assert abs(halo(after)) < halo(before) / 4
    assert name in new
    assert len(new) == len(old)
    assert output.read_bytes().endswith(new + VIDEO)


def test_a_damaged_gain_map_does_not_stop_the_photo(tmp_path):
    source = write_with_gain_map(tmp_path / "in.jpg", NAMES[0])
    source.write_bytes(source.read_bytes()[:-500])
    rewrite(source, tmp_path / "out.jpg")
    assert (tmp_path / "out.jpg").read_bytes().endswith(source.read_bytes()[-1000:])
