"""Functions of one value, which a kernel applies to its results while they are in registers.

`backward(dy, saved, channels)` gives dx. `saved` is the function's output, or its input if `needs_input`.
`channels` are those that the vector holds, for the functions that treat each channel differently.
"""

import math
from typing import NamedTuple

from legibly.kernels.values import Index, Pointer, Vector


class Channels(NamedTuple):
    """The channels in a vector's lanes."""

    first: Index
    number: int

    def load(self, values: Pointer) -> Vector:
        """Load these channels from an array that has one value for each channel."""
        return (values + self.first).load(self.number)


class Relu(NamedTuple):
    """x, times `leak` where it is not positive."""

    leak: float

    @property
    def needs_input(self) -> bool:
        return self.leak < 0  # otherwise y has the sign of x

    def forward(self, x: Vector, channels: Channels) -> Vector:
        return self.backward(x, x, channels)

    def backward(self, dy: Vector, saved: Vector, channels: Channels) -> Vector:
        return Vector.where(saved <= 0, dy * self.leak if self.leak else Vector.full(0), dy)


class ParametricRelu(NamedTuple):
    """`Relu` with a slope for each channel, or one that is `shared` by all."""

    slopes: Pointer
    shared: bool

    @property
    def needs_input(self) -> bool:
        return True

    def forward(self, x: Vector, channels: Channels) -> Vector:
        return self.backward(x, x, channels)

    def backward(self, dy: Vector, saved: Vector, channels: Channels) -> Vector:
        slopes = self.slopes.broadcast() if self.shared else channels.load(self.slopes)
        return Vector.where(saved <= 0, dy * slopes, dy)


class Sigmoid(NamedTuple):
    """1 / (1 + e⁻ˣ)"""

    @property
    def needs_input(self) -> bool:
        return False

    def forward(self, x: Vector, channels: Channels) -> Vector:
        return Vector.full(1) / (_expm1(x * -1) + Vector.full(2))

    def backward(self, dy: Vector, saved: Vector, channels: Channels) -> Vector:
        return dy * saved * (Vector.full(1) - saved)


class Tanh(NamedTuple):
    """(e²ˣ − 1) / (e²ˣ + 1)"""

    @property
    def needs_input(self) -> bool:
        return False

    def forward(self, x: Vector, channels: Channels) -> Vector:
        numerator = _expm1(x * 2)
        return numerator / (numerator + Vector.full(2))

    def backward(self, dy: Vector, saved: Vector, channels: Channels) -> Vector:
        return dy * (Vector.full(1) - saved * saved)


class Clip(NamedTuple):
    """x, brought into low..high."""

    low: float
    high: float

    @property
    def needs_input(self) -> bool:
        return True

    def forward(self, x: Vector, channels: Channels) -> Vector:
        return x.clip(self.low, self.high)

    def backward(self, dy: Vector, saved: Vector, channels: Channels) -> Vector:
        return Vector.where((saved >= self.low) & (saved <= self.high), dy, Vector.full(0))


class ScaleShift(NamedTuple):
    """scale · x + shift, each with a value for each channel."""

    scale: Pointer
    shift: Pointer

    @property
    def needs_input(self) -> bool:
        return False

    def forward(self, x: Vector, channels: Channels) -> Vector:
        return x * channels.load(self.scale) + channels.load(self.shift)

    def backward(self, dy: Vector, saved: Vector, channels: Channels) -> Vector:
        return dy * channels.load(self.scale)


Activation = Relu | ParametricRelu | Sigmoid | Tanh | Clip | ScaleShift


def _expm1(x: Vector) -> Vector:
    """eˣ − 1, accurate near 0 too. With x = n ln 2 + r for a whole n, eʳ − 1 is a short Taylor series."""
    x = x.clip(-80, 80)  # beyond which 2ⁿ would not fit a float32
    n = (x * (1 / math.log(2))).rounded()
    r = x - n * math.log(2)
    series = Vector.full(1 / math.factorial(7))
    for power in range(6, 0, -1):
        series = series * r + Vector.full(1 / math.factorial(power))
    scale = n.exp2()
    return series * r * scale + (scale - Vector.full(1))
