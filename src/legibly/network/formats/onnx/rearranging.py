"""The layers for those of ONNX's operators that only move, copy or pad values."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from legibly.arrays import Array, Shape
from legibly.blocks.windows import LARGEST
from legibly.network import layers
from legibly.network.formats.onnx.draft import Draft, FeatureMap
from legibly.network.formats.onnx.operation import Operation, UnsupportedError

_NOT_A_SHUFFLE = "other than as part of a pixel shuffle"


class Reshaped(NamedTuple):
    """Features halfway through a pixel shuffle that is written as reshapes round one Transpose."""

    features: FeatureMap
    shape: Shape
    transposed: tuple[Shape, tuple[int, ...]] | None = None  # the shape before the Transpose, and its order


def _concatenate(op: Operation) -> FeatureMap:
    if op.attributes["axis"] not in (1, -3):
        raise UnsupportedError("along other than the channels")
    return op.draft.add(layers.concatenate("concatenate"), *op.feature_maps())


def _depth_to_space(op: Operation) -> FeatureMap:
    factor = op.attributes["blocksize"]
    if op.attributes.get("mode") == "CRD":
        return _pixel_shuffle(op.draft, op.x, factor)
    return op.draft.add(layers.depth_to_space("depth_to_space", factor), op.x)


def _space_to_depth(op: Operation) -> FeatureMap:
    factor = op.attributes["blocksize"]
    if op.attributes.get("mode") == "CRD":
        return _pixel_unshuffle(op.draft, op.x, factor)
    return op.draft.add(layers.space_to_depth("space_to_depth", factor), op.x)


def _pixel_shuffle(draft: Draft, x: FeatureMap, factor: int) -> FeatureMap:
    """PyTorch keeps a channel's factor² pixels together, and `depth_to_space` a pixel's channels."""
    reordered = draft.select_channels(x, _transposed_order(x.channels, factor**2))
    return draft.add(layers.depth_to_space("depth_to_space", factor), reordered)


def _pixel_unshuffle(draft: Draft, x: FeatureMap, factor: int) -> FeatureMap:
    deep = draft.add(layers.space_to_depth("space_to_depth", factor), x)
    return draft.select_channels(deep, _transposed_order(deep.channels, x.channels))


def _transposed_order(count: int, columns: int) -> Array:
    """0 to count − 1, written into rows of `columns` and read out column by column."""
    return np.arange(count).reshape(-1, columns).T.ravel()


def _reshape(op: Operation) -> FeatureMap | Reshaped:
    """Reshape, Squeeze or Unsqueeze. Once there are four axes again, the steps so far must be a shuffle."""
    x = op.inputs[0] if isinstance(op.inputs[0], Reshaped) else Reshaped(op.x, op.x.shape)
    stand_in = np.broadcast_to(False, x.shape)  # takes no memory
    if op.kind == "Reshape":
        sides = [side or x.shape[axis] for axis, side in enumerate(op.setting(1, "shape"))]  # 0: as it was
        shape = stand_in.reshape(sides).shape
    else:
        axes = tuple(op.setting(1, "axes"))
        shape = (stand_in.squeeze(axes) if op.kind == "Squeeze" else np.expand_dims(stand_in, axes)).shape
    if len(shape) > 4:
        return x._replace(shape=shape)
    if not x.transposed and shape == x.features.shape:
        return x.features
    if x.transposed:
        (n, c, h, w), f = x.features.shape, x.transposed[0][3]
        shuffle = (n, c // f**2, f, f, h, w), (0, 1, 4, 2, 5, 3), (n, c // f**2, h * f, w * f)
        unshuffle = (n, c, h // f, f, w // f, f), (0, 1, 3, 5, 2, 4), (n, c * f**2, h // f, w // f)
        if (*x.transposed, shape) == shuffle:
            return _pixel_shuffle(op.draft, x.features, f)
        if (*x.transposed, shape) == unshuffle:
            return _pixel_unshuffle(op.draft, x.features, f)
    raise UnsupportedError(_NOT_A_SHUFFLE)


def _transpose(op: Operation) -> Reshaped:
    x = op.inputs[0]
    if not isinstance(x, Reshaped) or x.transposed:
        raise UnsupportedError(_NOT_A_SHUFFLE)
    order = tuple(op.attributes["perm"])
    return Reshaped(x.features, tuple(x.shape[axis] for axis in order), (x.shape, order))


def _pad(op: Operation) -> FeatureMap:
    """Padding that depends on the size must vanish at sizes that the stride divides, as a U-Net's does."""
    x, amounts, given = op.x, np.zeros((2, 4), int), op.constant(1)
    amounts[:, op.setting(3, "axes", [0, 1, 2, 3])] = np.reshape(op.setting(1, "pads"), (2, -1))
    if not amounts.any():
        return x
    (_, first, top, left), (_, last, bottom, right) = amounts.tolist()
    mode = op.attributes.get("mode", "constant")
    if (
        amounts.min() < 0
        or amounts.max() > LARGEST
        or amounts[:, 0].any()
        or (given and given.depends_on_size)
    ):
        raise UnsupportedError("to crop, or with amounts that depend on the image's size")
    zeros = mode == "constant" and not np.any(op.setting(2, "value", 0))
    if not zeros and (first or last or mode not in ("edge", "reflect")):
        raise UnsupportedError("with other than zeros, or the reflection or repetition of an image's edge")
    x = op.draft.select_channels(x, [*[-1] * first, *range(x.channels), *[-1] * last])
    if not amounts[:, 2:].any():
        return x
    return op.draft.add(
        layers.pad_border("pad_border", (top, bottom, left, right), "zeros" if zeros else mode), x
    )


def _slice(op: Operation) -> FeatureMap:
    starts, ends = op.setting(1, "starts"), op.setting(2, "ends")
    axes, steps = op.setting(3, "axes", range(len(starts))), op.setting(4, "steps", [1] * len(starts))
    kept = [range(side) for side in op.x.shape]
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        kept[axis] = kept[axis][start:end:step]
    if any(kept[axis] != range(op.x.shape[axis]) for axis in (0, 2, 3)):
        raise UnsupportedError("along other than the channels, as in a crop")
    return op.draft.select_channels(op.x, kept[1])


def _split(op: Operation) -> list[FeatureMap]:
    """The sizes of the parts are listed, or given as one number, or follow from the number of outputs."""
    if op.attributes.get("axis") not in (1, -3):
        raise UnsupportedError("along other than the channels")
    sizes = op.setting(1, "split", [-(-op.x.channels // op.outputs)] * op.outputs)
    starts = range(sizes, op.x.channels, sizes) if isinstance(sizes, int) else np.cumsum(sizes)[:-1]
    parts = np.split(np.arange(op.x.channels), starts)
    return [op.draft.select_channels(op.x, part) for part in parts]


OPERATORS: dict[str, Callable[[Operation], Any]] = {
    "Concat": _concatenate,
    "DepthToSpace": _depth_to_space,
    "SpaceToDepth": _space_to_depth,
    **dict.fromkeys(["Reshape", "Squeeze", "Unsqueeze"], _reshape),
    "Transpose": _transpose,
    "Pad": _pad,
    "Slice": _slice,
    "Split": _split,
    "SplitToSequence": lambda op: tuple(_split(op)),  # one output, where a list would be several
    "SequenceAt": lambda op: op.inputs[0][op.setting(1, "position")],
}
