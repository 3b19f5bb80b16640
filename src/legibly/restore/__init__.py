"""From a blurred page to a sharp one, with a verdict on how far to trust it."""

from legibly.restore.boxes import Box
from legibly.restore.page import PageRestorer, restore, restorer_for, with_own_scale
from legibly.restore.progress import Progress
from legibly.restore.result import RestoreSettings, Result, TileKernel, as_regions
from legibly.restore.verdict import Verdict

__all__ = [
    "Box",
    "PageRestorer",
    "Progress",
    "RestoreSettings",
    "Result",
    "TileKernel",
    "Verdict",
    "as_regions",
    "restore",
    "restorer_for",
    "with_own_scale",
]
