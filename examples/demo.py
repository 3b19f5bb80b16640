"""Blur a generated page as a shaky camera would, deblur it, and draw the two side by side."""

import sys
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.signal import fftconvolve

import legibly
from legibly.data import Blurs, generate_page, random_kernels

TEXT = """Legibly makes blurred text readable. This page was shaken by about the height of a letter, and
then given the noise of a small sensor. Nobody told the network how the camera moved: it worked that out
from the page itself. Invoice 20417 comes to 1,386.95, of which 231.16 is tax, and is due on 14 March.
Digits are the real test, since spelling cannot help with them: 7052 9183 4460 3378. Where the blur is
beyond it, Legibly says so, and leaves the pixels as they were."""

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
before, after, both = (folder / f"{name}.png" for name in ("blurred", "restored", "before-and-after"))

rng = np.random.default_rng(3)
sharp = generate_page(0, shape=(400, 520), text_height=21, text=TEXT).pixels
shake = Blurs(gaussian=0, defocus=0, straight_shake=0, defocused_shake=0, in_focus=0, span=(17, 17))
blurred = fftconvolve(np.pad(sharp, 15, "edge"), random_kernels(1, rng, shake)[0], "valid")
Image.fromarray(rng.normal(blurred, 2).clip(0, 255).round().astype(np.uint8)).save(before)

result = legibly.deblur_file(before, after, overwrite=True)

Image.fromarray(np.hstack([Image.open(before), Image.open(after)])).save(both)
print(f"{result.verdict}: see {both}")
