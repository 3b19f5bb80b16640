"""A small blurred page for the scripts here, and the comparison of two restorations of it.

python .ci/page.py make FILE...
python .ci/page.py compare IMAGE IMAGE
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

TEXT = "Please pay 310.25\nwithin thirty days"


def make(*paths: str) -> None:
    """Write the page to each path, each time a little less blurred."""
    page = Image.new("L", (208, 96), 235)
    ImageDraw.Draw(page).text((16, 20), TEXT, 30, ImageFont.load_default(20), spacing=8)
    for path, radius in zip(paths, np.linspace(2, 1.7, len(paths)).tolist(), strict=True):
        page.filter(ImageFilter.GaussianBlur(radius)).save(path, quality=95)


def compare(*paths: str) -> None:
    """Fail unless the two are within one grey level, and the text beside each is the page's."""
    first, second = (np.asarray(Image.open(path), int) for path in paths)
    difference = np.abs(first - second)
    print(
        f"{np.count_nonzero(difference)} of {difference.size} pixels differ, by at most {difference.max()}."
    )
    texts = [Path(path).with_suffix(".txt").read_text("utf-8") for path in paths]
    if difference.max() > 1 or any(text.split() != TEXT.split() for text in texts):
        sys.exit(f"The results are not alike. Their texts are {texts}.")


if __name__ == "__main__":
    {"make": make, "compare": compare}[sys.argv[1]](*sys.argv[2:])
