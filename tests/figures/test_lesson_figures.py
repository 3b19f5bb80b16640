"""Channels, filters, batches, receptive fields and the challenge's plot."""

from itertools import combinations

import numpy as np
import pytest

from legibly.errors import InputError
from legibly.figures.channels import plot_channels, plot_filters
from legibly.figures.images import plot_images, plot_receptive_fields
from legibly.figures.lines import plot_trade_off


def panels(figure):
    return {axes.get_title(): axes for axes in figure.axes if axes.images}


def test_each_channel_of_each_image_has_a_panel_on_one_scale_around_zero(rng):
    y = rng.random((2, 4, 5, 3))
    found = panels(plot_channels(y, ["a", "b", "c"]))
    assert len(found) == 6
    np.testing.assert_array_equal(found["image 1, b"].images[0].get_array(), y[1, :, :, 1])
    ((low, high),) = {axes.images[0].get_clim() for axes in found.values()}
    assert -low == high > 0.9


def test_a_filter_is_drawn_unflipped_with_its_numbers():
    w = np.arange(24.0).reshape(2, 3, 2, 2)
    axes = panels(plot_filters(w))["channel 1, filter 0"]
    np.testing.assert_array_equal(axes.images[0].get_array(), w[:, :, 1, 0])
    assert {text.get_position(): text.get_text() for text in axes.texts}[2, 0] == "10"


def test_batches_are_rows_and_single_images_stand_side_by_side(rng):
    a, b = rng.random((2, 3, 4, 4, 1))
    figure = plot_images({"a": a, "b": b})
    assert figure.axes[3].get_ylabel() == "b"
    np.testing.assert_array_equal(figure.axes[4].images[0].get_array(), b[1, :, :, 0])
    assert list(panels(plot_images({"a": a[:1], "b": b[:1]}))) == ["a", "b"]


def test_a_field_encloses_whole_pixels_around_its_centre():
    _, box = plot_receptive_fields(np.ones((9, 12)), {"wide": (3, 7)}, pixel=(4, 6)).axes[0].patches
    assert box.get_bbox().extents.tolist() == [2.5, 2.5, 9.5, 5.5]


RIVALS = {"small": (9_792, 19.2), "large": (24_640, 22.1), "shipped": (203_328, 25)}


@pytest.mark.parametrize("costs", [[9_792], [1_100, 7_488], [0, 3_000_000], [9_792] * 20], ids=str)
def test_the_challenges_labels_never_collide_and_no_network_is_at_the_edge(costs):
    figure = plot_trade_off({**RIVALS, **{f"mine-{n}": (cost, 19.2) for n, cost in enumerate(costs)}}, 15)
    figure.draw_without_rendering()
    (axes,), (legend,) = figure.axes, figure.legends
    low, high = axes.get_xlim()
    ticks = [label for label in axes.get_xticklabels() if low <= label.get_position()[0] <= high]
    boxes = [text.get_window_extent() for text in [*ticks, *legend.get_texts()]]
    assert len(ticks) >= 2
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    points = axes.lines[:-1]
    across = (axes.transData + axes.transAxes.inverted()).transform([p.get_xydata()[0] for p in points])[:, 0]
    assert 0.09 < across.min() < across.max() < 0.91
    assert len({(point.get_marker(), point.get_color()) for point in points}) == len(points)


@pytest.mark.parametrize(
    ("draw", "words"),
    [
        (lambda: plot_channels(np.ones((4, 4))), "N×H×W×C"),
        (lambda: plot_channels(np.ones((1, 4, 4, 2)), ["one"]), "1 titles for 2"),
        (lambda: plot_filters(np.ones((3, 3, 32, 32))), "too many"),
        (lambda: plot_images({"a": np.ones((1, 4, 4, 1)), "b": np.ones((2, 4, 4, 1))}), "the same N"),
    ],
)
def test_what_cannot_be_drawn_is_refused(draw, words):
    with pytest.raises(InputError, match=words):
        draw()
