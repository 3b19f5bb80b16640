"""What the lessons import: checks for their tasks, measures, working folders and the challenge's ranking."""

from legibly.teaching import check
from legibly.teaching.challenge import Ranking, challenge_pages, rank, trained_model
from legibly.teaching.measures import multiply_adds, psnr, receptive_field
from legibly.teaching.workspace import generated_tiles, new_run, read_history, show

__all__ = [
    "Ranking",
    "challenge_pages",
    "check",
    "generated_tiles",
    "multiply_adds",
    "new_run",
    "psnr",
    "rank",
    "read_history",
    "receptive_field",
    "show",
    "trained_model",
]
