import numpy as np
import pytest

from legibly.blocks import check_gradient
from legibly.figures.saving import save_figure


@pytest.mark.parametrize(("shape", "flat"), [((5,), (1, 5)), ((2, 3), (2, 3)), ((2, 3, 4, 5), (6, 20))])
def test_a_wrong_element_stands_alone_in_the_difference(shape, flat, rng, tmp_path):
    x = rng.standard_normal(shape)
    dx = 2 * x
    dx.flat[-1] += 1
    figure = check_gradient(lambda x: (x**2).sum(), x, dx).plot()
    panels = {axes.get_title(): axes.images[0] for axes in figure.axes if axes.images}
    expected = np.zeros(flat)
    expected[-1, -1] = 1
    np.testing.assert_allclose(panels["Difference"].get_array(), expected, atol=1e-5)
    assert panels["Given"].get_clim() == panels["Numerical"].get_clim()
    save_figure(figure, tmp_path / "check.png")
