"""The challenge: fixed pages that no generated dataset holds, and a ranking by quality and cost."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from legibly.arrays import Array
from legibly.data import practical
from legibly.data.documents import Document
from legibly.data.pages import find_fonts
from legibly.errors import InputError
from legibly.figures.lines import plot_trade_off
from legibly.figures.tables import html_table, text_table
from legibly.network import Model, load
from legibly.teaching.measures import multiply_adds, psnr

PAGES = 12  # with seeds from 0, where those of a dataset's pages start at 2³²
RIVALS = {
    "small": Path(__file__).with_name("small.safetensors"),
    "large": Path(__file__).with_name("large.safetensors"),
    "shipped": None,
}


class Score(NamedTuple):
    name: str
    psnr: float
    multiply_adds: int

    def beats(self, other: "Score") -> bool:
        """Better in one of the two, and no worse in the other."""
        return self.psnr >= other.psnr and self.multiply_adds <= other.multiply_adds and self[1:] != other[1:]


@dataclass(frozen=True, repr=False)
class Ranking:
    """Scores from the highest PSNR down, and the PSNR of the blurred pages themselves."""

    scores: list[Score]
    untouched: float

    def plot(self) -> Figure:
        """Quality against cost."""
        return plot_trade_off({s.name: (s.multiply_adds, s.psnr) for s in self.scores}, self.untouched)

    def _table(self) -> tuple[list[list[str]], str]:
        rows = [["rank", "network", "PSNR", "multiply-adds", "beats"]]
        for place, score in enumerate(self.scores, start=1):
            beaten = ", ".join(other.name for other in self.scores if score.beats(other))
            rows.append([str(place), score.name, f"{score.psnr:.2f}", f"{score.multiply_adds:,}", beaten])
        return rows, f"The blurred pages score {self.untouched:.2f} dB."

    def __repr__(self) -> str:
        return text_table(*self._table())

    def _repr_html_(self) -> str:
        return html_table(*self._table())


@cache
def challenge_pages() -> tuple[Array, Array]:
    """The blurred and the sharp pages, each 12×512×512×1 in 0..1 and read-only."""
    pages = Document("challenge", PAGES, lambda seed, dpi: practical.generate(seed, find_fonts()))
    entries = list(practical.entries(pages, True, PAGES, np.random.default_rng(0)))
    blurred = np.array([entry.damaged for entry in entries], np.float32)[..., None] / 65535
    sharp = np.array([entry.sharp for entry in entries], np.float32)[..., None] / 255
    blurred.flags.writeable = sharp.flags.writeable = False
    return blurred, sharp


def rank(models: dict[str, Model]) -> Ranking:
    """Score trained models, by their names, beside the small, large and shipped networks."""
    if not isinstance(models, dict) or not all(isinstance(model, Model) for model in models.values()):
        raise InputError('Rank what `legibly.train` returns, with a name: rank({"mine": model}).')
    if taken := RIVALS.keys() & models:
        raise InputError(f"{min(taken)!r} is a rival's name. Give your model another.")
    scores = [*(_score(str(name), model) for name, model in models.items()), *_rivals()]
    return Ranking(sorted(scores, key=lambda s: (-s.psnr, s.multiply_adds)), psnr(*challenge_pages()))


@cache
def _rivals() -> list[Score]:
    return [_score(name, load(path)) for name, path in RIVALS.items()]


def _score(name: str, model: Model) -> Score:
    blurred, sharp = challenge_pages()
    return Score(name, psnr(model(blurred), sharp), multiply_adds(model.network))
