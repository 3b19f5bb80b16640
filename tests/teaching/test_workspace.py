import sys

import numpy as np
import pytest

from legibly.blocks import GradientCheck
from legibly.figures.channels import plot_filters
from legibly.network import Network, layers
from legibly.teaching import new_run, show


def test_a_new_run_never_has_an_earlier_ones_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert [new_run(name).name for name in "aab"] == ["a-1", "a-2", "b-1"]


def test_a_notebook_gets_pictures_and_tables(monkeypatch):
    display = pytest.importorskip("IPython.display")
    shown = []
    monkeypatch.setitem(sys.modules, "ipykernel", None)
    monkeypatch.setattr(display, "display", shown.append)
    show(plot_filters(np.ones((1, 1, 1, 1))))
    show(Network([layers.conv("<first>", (1, 7, 1, 2))]))
    show(GradientCheck(np.array([1, -4.0]), np.array([2, -4.0])))
    figure, network, report = shown
    assert figure.data.startswith(b"\x89PNG")
    assert "<td>&lt;first&gt;</td><td>conv</td><td>1×7</td>" in network._repr_html_()
    assert "<td>4</td><td>4</td><td>1</td><td>0.25</td>" in report._repr_html_()
