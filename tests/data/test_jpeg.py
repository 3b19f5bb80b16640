import io

import numpy as np
import pytest
import torch
from PIL import Image

from legibly.data.jpeg import jpeg


@pytest.mark.parametrize("quality", [20, 50, 85])
def test_agrees_with_libjpeg(page, quality):
    crop, file = page[:61, :90], io.BytesIO()
    Image.fromarray(crop).save(file, "JPEG", quality=quality)
    theirs = np.asarray(Image.open(file)) / 255
    ours = (
        jpeg(torch.tensor(crop / 255).float()[None], [(quality, 0, 0)])[0]
        .clamp(0, 1)
        .mul(255)
        .round()
        .numpy()
        / 255
    )
    assert abs(ours - theirs).mean() < 0.1 * abs(crop / 255 - theirs).mean()


def test_the_blocks_start_where_they_are_told(page):
    image = torch.tensor(page[:64, :64] / 255).float()[None]
    whole, part = jpeg(image, [(40, 0, 0)]), jpeg(image[:, 3:, 5:], [(40, 3, 5)])
    torch.testing.assert_close(part[:, 5:, 3:], whole[:, 8:, 8:])
