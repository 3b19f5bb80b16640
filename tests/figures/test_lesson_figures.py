"""Channels, filters, batches and receptive fields."""

import numpy as np
import pytest

from legibly.errors import InputError
from legibly.figures.channels import plot_channels, plot_filters
from legibly.figures.images import plot_images, plot_receptive_fields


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
