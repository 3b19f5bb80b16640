from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from legibly.data.build import from_pages
from legibly.data.pages import generate_page


@pytest.fixture(scope="session")
def fixtures():
    return Path(__file__).parent / "fixtures"


@pytest.fixture(scope="session")
def page():
    return generate_page(0, shape=(300, 400), text_height=16).pixels


@pytest.fixture(scope="session")
def camera_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("camera")
    from_pages([], folder, generated=4)
    return folder


@pytest.fixture
def save(tmp_path):
    """Write an image, or a list of them as a PDF of 72 dpi, under a name in the test's folder."""

    def save(name, pixels):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(pixels, np.ndarray):
            Image.fromarray(pixels).save(path)
        else:
            first, *rest = map(Image.fromarray, pixels)
            first.save(path, save_all=True, append_images=rest)
        return path

    return save
