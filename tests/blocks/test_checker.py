import numpy as np
import pytest

from legibly import blocks
from legibly.blocks import Block, check_block, check_gradient
from legibly.errors import InputError

IMAGES = 2, 4, 6, 4
CASES = [
    (blocks.CONV, [IMAGES, (3, 3, 4, 2), (2,)], {"pad": 1}),
    (blocks.CONV, [IMAGES, (2, 3, 4, 2), (2,)], {"pad": (0, 2, 1, 3), "stride": (2, 1), "dilation": 2}),
    (blocks.RELU, [IMAGES], {}),
    (blocks.RELU, [IMAGES], {"leak": 0.2}),
    (blocks.MAX_POOL, [IMAGES], {"size": 3, "stride": 2, "pad": (1, 0, 2, 1)}),
    (blocks.DEPTH_TO_SPACE, [IMAGES], {}),
    (blocks.SPACE_TO_DEPTH, [IMAGES], {}),
    (blocks.ADD, [IMAGES, IMAGES], {}),
    (blocks.CONCATENATE, [IMAGES, IMAGES], {}),
    (blocks.L2_LOSS, [IMAGES, IMAGES], {}),
    (blocks.L1_LOSS, [IMAGES, IMAGES], {}),
]


@pytest.mark.parametrize(("block", "shapes", "options"), CASES, ids=[case[0].name for case in CASES])
def test_built_in_derivatives_match_finite_differences(rng, block, shapes, options):
    checks = check_block(block, *map(rng.standard_normal, shapes), **options)
    assert len(checks) == (1 if "loss" in block.name else len(shapes))
    assert max(check.error for check in checks) < 1e-6


def test_a_wrong_derivative_shows_in_the_error_and_the_plot(rng):
    (check,) = check_block(Block("square", np.square, lambda x, dy: x * dy), rng.standard_normal(IMAGES))
    assert check.error == pytest.approx(0.5)
    assert len([axes for axes in check.plot().axes if axes.images]) == 3


def test_the_step_suits_float32(rng):
    x = rng.standard_normal((3, 3), np.float32)
    assert check_gradient(lambda x: (x**2).sum(), x, 2 * x).error < 1e-3


def test_an_output_that_is_not_one_number_is_refused(rng):
    x = rng.standard_normal(3)
    with pytest.raises(InputError, match="Project its output"):
        check_gradient(np.square, x, 2 * x)


def test_a_derivative_of_the_wrong_shape_is_named(rng):
    with pytest.raises(InputError, match="total returns a derivative of a single number"):
        check_block(Block("total", np.sum, lambda x, dy: dy), rng.standard_normal(IMAGES))


def test_an_argument_of_none_is_passed_over(rng):
    checks = check_block(blocks.CONV, rng.standard_normal(IMAGES), rng.standard_normal((3, 3, 4, 2)), None)
    assert [check.error < 1e-6 for check in checks] == [True, True]
