import numpy as np
import pillow_heif
from PIL import Image

from tests.files.samples import SRGB, difference, look, marked, rewrite, text_page


def test_a_turned_photo_becomes_an_upright_jpeg_with_its_profile(tmp_path):
    source, output, exif = tmp_path / "in.heic", tmp_path / "out.jpg", Image.Exif()
    exif[274] = 6
    photo = text_page("RGB")
    pillow_heif.from_pillow(photo).save(source, quality=95, chroma=444, exif=exif.tobytes(), icc_profile=SRGB)
    rewrite(source, output)
    assert difference(look(output), marked(np.rot90(photo, -1))) < 2
    with Image.open(output) as image:
        assert image.info["icc_profile"] == SRGB
