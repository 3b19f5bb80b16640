"""A picture of what a dataset holds, to check by eye."""

import numpy as np
from PIL import Image

from legibly.data.store import Store

_ROWS, _COLUMNS, _GAP = 6, 12, 4


def contact_sheet(store: Store) -> Image.Image:
    """Training crops from all over the dataset. A stored damaged crop stands above its sharp one."""
    cutters = [store.cut_sharp] if store.damaged is None else [store.damaged.cut, store.cut_sharp]
    count = min(len(store.train), _ROWS * _COLUMNS // len(cutters))
    chosen = np.sort(np.random.default_rng(0).choice(len(store.train), count, replace=False))
    side = store.crop * store.scale
    step = side + _GAP
    rows = -(-count // _COLUMNS) * len(cutters)
    sheet = Image.new("RGB", (_COLUMNS * step + _GAP, rows * step + _GAP), "steelblue")
    for place, (image, top, left) in enumerate(store.train[chosen]):
        row, column = divmod(place, _COLUMNS)
        for half, cut in enumerate(cutters):
            crop = np.rint(cut(image, top, left, store.crop, store.crop) * 255).astype(np.uint8)
            corner = _GAP + column * step, _GAP + (row * len(cutters) + half) * step
            sheet.paste(
                Image.fromarray(crop.squeeze()).resize((side, side), Image.Resampling.NEAREST), corner
            )
    return sheet
