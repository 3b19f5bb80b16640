"""The challenge: its test pages, its rival models, and a ranking by quality and cost."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from legibly.arrays import Array
from legibly.data import practical
from legibly.data.documents import SourceDocument
from legibly.data.pages import find_fonts
from legibly.errors import InputError
from legibly.figures.lines import plot_trade_off
from legibly.figures.tables import html_table, text_table
from legibly.network import Model, load
from legibly.teaching.measures import multiply_adds, psnr

PAGES = 12  # They use seeds 0 to 11. A dataset's pages use seeds from 2³² up, so it never holds these.
RIVALS = {
    "small": Path(__file__).with_name("small.safetensors"),
    "large": Path(__file__).with_name("large.safetensors"),
    "shipped": None,  # `load(None)` is the shipped model
}


class ChallengeScore(NamedTuple):
    """One model's quality, in dB, and its cost for each pixel."""

    name: str
    psnr: float
    multiply_adds: int

    def beats(self, other: "ChallengeScore") -> bool:
        """Whether this model is better in quality or in cost, and worse in neither."""
        no_worse = self.psnr >= other.psnr and self.multiply_adds <= other.multiply_adds
        return no_worse and (self.psnr > other.psnr or self.multiply_adds < other.multiply_adds)


@dataclass(frozen=True, repr=False)
class Ranking:
    """What `rank` returns. It prints as a table.

    Attributes:
        scores: Each model's `name`, `psnr` and `multiply_adds`, from the highest PSNR down.
        input_psnr: The PSNR of the blurred pages themselves, which a useful model exceeds.
    """

    scores: list[ChallengeScore]
    input_psnr: float

    def plot(self) -> Figure:
        """A figure of each model's quality against its cost."""
        return plot_trade_off({s.name: (s.multiply_adds, s.psnr) for s in self.scores}, self.input_psnr)

    def _table(self) -> tuple[list[list[str]], str]:
        rows = [["rank", "network", "PSNR", "multiply-adds", "beats"]]
        for place, score in enumerate(self.scores, start=1):
            beaten = ", ".join(other.name for other in self.scores if score.beats(other))
            rows.append([str(place), score.name, f"{score.psnr:.2f}", f"{score.multiply_adds:,}", beaten])
        return rows, f"The blurred pages score {self.input_psnr:.2f} dB."

    def __repr__(self) -> str:
        return text_table(*self._table())

    def _repr_html_(self) -> str:
        return html_table(*self._table())


@cache
def challenge_pages() -> tuple[Array, Array]:
    """The challenge's test set: generated pages under the practical's Gaussian blur.

    Returns:
        The blurred pages and the sharp ones, each 12×512×512×1 in 0..1 and read-only.

    Example:
        >>> blurred, sharp = challenge_pages()
        >>> blurred.shape
        (12, 512, 512, 1)
    """
    pages = SourceDocument("challenge", PAGES, lambda seed, dpi: practical.generate(seed, find_fonts()))
    entries = list(practical.entries(pages, True, PAGES, np.random.default_rng(0)))
    blurred = np.array([entry.damaged for entry in entries], np.float32)[..., None] / 65535
    sharp = np.array([entry.sharp for entry in entries], np.float32)[..., None] / 255
    blurred.flags.writeable = sharp.flags.writeable = False
    return blurred, sharp


def trained_model(name: str) -> Model:
    """Load one of the challenge's rivals, ready trained.

    Args:
        name: "small" or "large", trained as in the third lesson, or "shipped".

    Returns:
        A model, which takes and gives N×H×W×1 images in 0..1.

    Example:
        >>> trained_model("small")(np.ones((1, 20, 30, 1))).shape
        (1, 20, 30, 1)
    """
    if name not in RIVALS:
        raise InputError(f"The trained models are {', '.join(RIVALS)}, not {name!r}.")
    return load(RIVALS[name])


def rank(models: dict[str, Model]) -> Ranking:
    """Score models on the challenge's pages, beside the small, large and shipped networks.

    Args:
        models: What `legibly.train` or `legibly.load` returns, each under a name of your choice.

    Returns:
        A `Ranking`. Pass it, or its `.plot()`, to `show`.

    Example:
        >>> ranking = rank({"mine": trained_model("small")})
        >>> sorted(score.name for score in ranking.scores)
        ['large', 'mine', 'shipped', 'small']
    """
    if not isinstance(models, dict) or not all(isinstance(model, Model) for model in models.values()):
        raise InputError('Rank what `legibly.train` returns, with a name: rank({"mine": model}).')
    if reserved := RIVALS.keys() & models:
        raise InputError(f"{min(reserved)!r} is a rival's name. Give your model another.")
    scores = [*(_score(str(name), model) for name, model in models.items()), *_rival_scores()]
    return Ranking(sorted(scores, key=lambda s: (-s.psnr, s.multiply_adds)), psnr(*challenge_pages()))


@cache
def _rival_scores() -> list[ChallengeScore]:
    return [_score(name, trained_model(name)) for name in RIVALS]


def _score(name: str, model: Model) -> ChallengeScore:
    blurred, sharp = challenge_pages()
    return ChallengeScore(name, psnr(model(blurred), sharp), multiply_adds(model.network))
