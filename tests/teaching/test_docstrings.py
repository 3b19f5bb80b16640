"""What the lessons tell students to call is documented, and its examples run."""

import doctest

import pytest

from legibly import teaching
from legibly.figures.chain import plot_chain
from legibly.figures.channels import plot_channels, plot_filters
from legibly.figures.images import plot_images, plot_receptive_fields
from legibly.figures.lines import plot_lines
from legibly.teaching import check

FUNCTIONS = [
    *(getattr(teaching, name) for name in teaching.__all__ if name not in ("Ranking", "check")),
    *(getattr(check, name) for name in check.__all__ if name != "Feedback"),
    *(plot_chain, plot_channels, plot_filters, plot_images, plot_receptive_fields, plot_lines),
]


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_the_example_in_its_docstring_runs(function, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (example,) = doctest.DocTestFinder(recurse=False).find(function)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(example)
    assert attempted and not failed
