import numpy as np
import pytest

from legibly import blocks
from legibly.blocks import add, conv, conv_backward, depth_to_space, l2_loss, max_pool, relu
from legibly.errors import InputError

X, W, B = np.ones((1, 5, 5, 2), np.float32), np.ones((3, 3, 2, 4), np.float32), np.ones(4, np.float32)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: conv(X[0], W, B), "must be N×H×W×C"),
        (lambda: conv(X[:0], W, B), "not empty"),
        (lambda: conv(X.astype(np.uint8), W, B), "float32 or float64, not uint8"),
        (lambda: conv(X, W.astype(float), B), "w is float64 but x is float32"),
        (lambda: conv(X.tolist(), W, B), "must be a NumPy array"),
        (lambda: conv(X[..., :1], W, B), "filters must be H×W×1×K"),
        (lambda: conv(X, W, B[:3]), "4 filters need 4 biases"),
        (lambda: conv(X, W, B, stride=0), "stride must be"),
        (lambda: conv(X, W, B, pad=(1, 2, 3)), "pad must be"),
        (lambda: conv(X, W, B, pad="same"), "pad must be"),
        (lambda: conv(X, W, B, dilation=3), "7×7 window does not fit"),
        (lambda: conv_backward(X, W, B, X), "dy must be 1×3×3×4"),
        (lambda: relu(np.arange(3)), "float32 or float64"),
        (lambda: max_pool(X, 2, pad=2), "smaller than the window"),
        (lambda: depth_to_space(X), "multiple of 4 channels"),
        (lambda: add(X, X[..., :1]), "equal shapes"),
        (lambda: l2_loss(X, X[..., :1]), "must be the same"),
        (lambda: l2_loss(X.astype(np.uint8), X.astype(np.uint8)), "x must be float32 or float64"),
        (lambda: blocks.l1_loss_backward(X, X.tolist()), "r must be a NumPy array"),
        (lambda: conv(X, W, B, pad=True), "pad must be"),
        (lambda: relu(X, leak="small"), "leak must be a number"),
        (lambda: blocks.relu_backward(X, X, leak=np.nan), "leak must be a number"),
        (lambda: depth_to_space(X, (2, 2)), "factor must be a whole number"),
        (lambda: blocks.depth_to_space_backward(X[0], X), "x must be N×H×W×C"),
        (lambda: blocks.space_to_depth_backward(X, None), "dy must be a NumPy array"),
        (lambda: blocks.add_backward(X, X, 1), "dy must be a NumPy array"),
        (lambda: blocks.concatenate(), "at least one input"),
        (lambda: blocks.concatenate_backward(X[0], X), "input 1 must be N×H×W×C"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("size", [5, 64])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_convolution_refuses_values_that_would_spread(dtype, size, bad):
    arrays = {
        "x": np.ones((2, size, size, 32), dtype),
        "w": np.ones((3, 3, 32, 32), dtype),
        "b": np.ones(32, dtype),
        "dy": np.ones((2, size, size, 32), dtype),
    }
    for name, array in arrays.items():
        array.flat[-1] = bad
        if name != "b":
            with pytest.raises(InputError, match=f"{name} contains NaN or infinity"):
                conv_backward(**arrays, pad=1)
        if name != "dy":
            with pytest.raises(InputError, match=f"{name} contains NaN or infinity"):
                conv(arrays["x"], arrays["w"], arrays["b"], pad=1)
        array.flat[-1] = 1


def test_conv_finds_a_nan_in_any_one_element():
    """The direct kernel checks only some of its outputs, which between them depend on every element."""
    arrays = {"x": np.ones((1, 2, 9, 1), "f"), "w": np.ones((1, 1, 1, 70), "f"), "b": np.ones(70, "f")}
    for name, array in arrays.items():
        for index in np.ndindex(array.shape):
            array[index] = np.nan
            with pytest.raises(InputError, match=f"{name} contains NaN"):
                blocks.conv(**arrays)
            array[index] = 1
