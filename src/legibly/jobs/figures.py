"""Decide which of a PDF's figures go to the restorer. Logos, charts and ordinary photos do not."""

import hashlib

from legibly.files.document import Scan
from legibly.restore import PageRestorer, Progress, RestoreSettings
from legibly.restore.boxes import intersection, whole


class FigureScreen:
    """Serves one file. It remembers its answers, since a logo or a background may be on every page."""

    def __init__(self) -> None:
        self._is_blurred: dict[tuple[object, ...], bool] = {}

    def passes(
        self, figure: Scan, settings: RestoreSettings, restorer: PageRestorer, progress: Progress
    ) -> bool:
        """Whether a figure holds blurred text or, if the user chose regions, whether one lies on it."""
        pixels, aspect = figure.pixels, figure.pixel_aspect
        if settings.regions:
            return any(intersection(region, whole(pixels.shape)) for region in settings.regions)
        key = hashlib.sha256(pixels.data).digest(), pixels.shape, aspect
        if key not in self._is_blurred:
            self._is_blurred[key] = restorer.has_blurred_text(pixels, progress, aspect)
        return self._is_blurred[key]
