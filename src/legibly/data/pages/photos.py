"""Pictures with the statistics of photos, so that a network learns not to turn them into text."""

from functools import cache

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter
from scipy import fft

from legibly.data.pages.fonts import matplotlib_data


def photo(rng: Generator, height: int, width: int) -> Image.Image:
    """A grey picture: mostly dead leaves, sometimes a portrait, with shading and grain over it."""
    scene = _portraits(rng, height, width) if rng.random() < 0.2 else _dead_leaves(rng, height, width)
    values = np.asarray(scene) / 255
    # Texture comes in patches, as grass or cloth does, with smooth stretches between.
    patches = (clouds(rng, height, width, 2) + rng.uniform(-0.5, 1)).clip(0, 1)
    values += rng.uniform(0, 0.1) * patches * clouds(rng, height, width, rng.uniform(0.5, 1.2))
    values += rng.uniform(0, 0.12) * clouds(rng, height, width, 1.8)
    return Image.fromarray(np.rint(values.clip(0, 1) * 255).astype(np.uint8))


def _dead_leaves(rng: Generator, height: int, width: int) -> Image.Image:
    """Shapes that hide each other, with sizes in a power law: edges at all scales, as in a scene."""
    image = Image.new("L", (2 * width, 2 * height), 128)
    draw = ImageDraw.Draw(image)
    smallest, middle, spread = rng.uniform(3, 12), rng.uniform(80, 170), rng.uniform(25, 70)
    count = int(height * width / smallest**2 * rng.uniform(0.3, 0.8)) + 1
    radii = np.minimum(smallest / rng.random(count) ** 0.55, 400)
    centres = rng.random((count, 1, 2)) * image.size
    corners = centres + rng.normal(0, 1, (count, 4, 2)) * radii[:, None, None]
    tones = rng.normal(middle, spread, count).clip(0, 255).astype(int)
    round_share, soft = rng.random(), rng.integers(count)
    for number, (radius, (x, y), tone) in enumerate(zip(radii, centres[:, 0], tones.tolist(), strict=True)):
        if rng.random() < round_share:
            draw.ellipse((x - radius, y - radius, x + radius, y + radius), tone)
        else:
            draw.polygon(corners[number].ravel().tolist(), tone)
        if number == soft:  # what lies behind is out of focus, and should stay so
            image.paste(image.filter(ImageFilter.GaussianBlur(rng.uniform(1, 8))))
    return image.filter(ImageFilter.GaussianBlur(rng.uniform(0, 1.5))).reduce(2)


def _portraits(rng: Generator, height: int, width: int) -> Image.Image:
    portrait = _portrait()
    zoom = rng.uniform(0.35, 1.1)
    small = np.asarray(portrait.resize((round(portrait.width * zoom), round(portrait.height * zoom))))
    top, left = rng.integers(small.shape)
    return Image.fromarray(
        np.pad(small, [(0, height), (0, width)], "symmetric")[top:, left:][:height, :width]
    )


@cache
def _portrait() -> Image.Image:
    with Image.open(matplotlib_data() / "sample_data" / "grace_hopper.jpg") as image:
        return image.convert("L")


def clouds(rng: Generator, height: int, width: int, slope: float) -> NDArray[np.float64]:
    """Noise of unit variance whose amplitude falls with frequency to the power `slope`."""
    frequency = np.hypot(fft.fftfreq(height)[:, None], fft.rfftfreq(width)).clip(min=1 / 256)
    spectrum = fft.rfft2(rng.standard_normal((height, width), dtype=np.float32)) / frequency**slope
    noise = fft.irfft2(spectrum, (height, width))
    return noise / noise.std()
