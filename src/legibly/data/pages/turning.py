"""Pages as they lie under a camera."""

import numpy as np
from numpy.random import Generator
from PIL import Image

from legibly.data.stack import Pixels


def random_angle(rng: Generator) -> float:
    """Degrees. Three pages in four are upright, some of them a little askew; the rest lie any way."""
    angles = [0, rng.normal(0, 2), 90 * int(rng.integers(1, 4)), rng.uniform(0, 360)]
    return float(rng.choice(angles, p=[0.55, 0.2, 0.07, 0.18]))


def turned(image: Image.Image, angle: float, supersampling: int, paper: int = 255) -> Pixels:
    """Turn an image that was drawn `supersampling` times too large, and average it down to its true size."""
    image = image.rotate(angle, Image.Resampling.BILINEAR, expand=angle % 90 == 0, fillcolor=paper)
    return np.array(image.reduce(supersampling))
