"""How kernels read and write batches of images, N×H×W×C."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike

from legibly.kernels.activations import Activation, Channels
from legibly.kernels.compiler import Work
from legibly.kernels.control import loop, select, when
from legibly.kernels.program import aligned
from legibly.kernels.target import LANES, LINE_BYTES
from legibly.kernels.values import Flag, Index, Int, Pointer, Vector, integer


class Image(NamedTuple):
    """A view of a float32 or float16 array whose channels are adjacent in memory."""

    data: Pointer
    images: Int
    height: Int
    width: Int
    image_stride: Int
    row_stride: Int
    row_mask: Int  # row y is stored at y & row_mask, which is y itself unless this is a ring buffer
    pixel_stride: int
    channels: int

    @classmethod
    def of(cls, array: np.ndarray, height: int | None = None) -> Self:
        """With a `height` above its own, `array` is a ring buffer of 2ⁿ rows that holds the latest ones."""
        count, rows, width, channels = array.shape
        image, row, pixel, _ = (stride // array.itemsize for stride in array.strides)
        is_ring = height is not None and height > rows
        sizes = count, height if is_ring else rows, width, image, row, rows - 1 if is_ring else -1
        n, h, w, image_stride, row_stride, mask = map(Int, sizes)
        pixel_stride = pixel if width > 1 else channels
        return cls(Pointer.to(array), n, h, w, image_stride, row_stride, mask, pixel_stride, channels)

    @classmethod
    def allocate(
        cls,
        count: int,
        rows: int,
        width: int,
        channels: int,
        height: int | None = None,
        *,
        dtype: DTypeLike = np.float32,
    ) -> Self:
        """A new image, not yet filled. `height` is as for `of`.

        Its rows are an odd number of cache lines apart, so that they do not evict each other from the cache.
        """
        line = LINE_BYTES // np.dtype(dtype).itemsize
        lines = -(-width * channels // line) | 1
        memory = aligned(count, rows, lines * line, dtype=dtype)[:, :, : width * channels]
        return cls.of(memory.reshape(count, rows, width, channels), height)

    def split(self, sizes: list[int]) -> list[Self]:
        """Views of consecutive groups of channels."""
        parts = np.split(self.data.value, np.cumsum(sizes[:-1], dtype=int), axis=3)
        return [self.of(part, self.height.value) for part in parts]

    @property
    def shape(self) -> tuple[int, int, int, int]:
        return self.images.value, self.height.value, self.width.value, self.channels

    @property
    def row_count(self) -> int:
        """Rows in the whole batch: the items of a kernel that loops over `rows`."""
        return self.images.value * self.height.value

    def tiling(self, height: int, width: int) -> tuple[int, tuple[int, int]]:
        """How many tiles of that size cover the batch, and a `Call.band` for them."""
        across = -(-self.width.value // width)
        return self.images.value * -(-self.height.value // height) * across, (height, across)

    # The rest is for use inside kernels.

    def locate(self, tile: Int, height: int, width: int) -> tuple[Int, Int, Int]:
        """The image, top row and left column of a tile, counting in reading order."""
        down, across = (self.height + (height - 1)) // height, (self.width + (width - 1)) // width
        band = tile // across
        return band // down, band % down * height, tile % across * width

    def rows(self, work: Work) -> Iterator[tuple[Int, Int]]:
        """The image and row of each item, for kernels whose items are whole rows."""
        for item in loop(work.stop, start=work.start):
            yield item // self.height, item % self.height

    def pixel(self, n: Int, y: Int, x: Index) -> Pointer:
        """The address of a pixel's first channel."""
        row = self.data + (n * self.image_stride + (y & self.row_mask) * self.row_stride)
        return row + integer(x) * self.pixel_stride

    def padded_pixel(self, n: Int, y: Int, x: Int, inside: bool = False) -> Pointer:
        """Like `pixel`, but zeros beyond the edges, unless it is known to be `inside`."""
        if inside:
            return self.pixel(n, y, x)
        exists = y.within(self.height) & x.within(self.width)
        return select(exists, self.pixel(n, y, x), self.data.zeros(self.channels))

    def holds(self, y: Int, x: Int, height: int, width: int) -> Flag:
        """Whether a rectangle lies wholly inside."""
        return (y >= 0) & (x >= 0) & (self.height >= y + height) & (self.width >= x + width)


class Output(NamedTuple):
    """Where a kernel's result goes, and what is done to it on the way, while it is in registers.

    Biases and an addend are added, and then the activation is applied. In a backward pass the result is
    a derivative: `saved` then holds the activation's output, and the result goes back through it.
    """

    image: Image
    biases: Pointer | None = None
    addend: Image | None = None
    activation: Activation | None = None
    saved: Image | None = None
    not_finite: Pointer | None = None  # one float, made 1 if any value is NaN or infinite

    def store(self, n: Int, y: Int, x: Int, channel: Index, value: Vector, count: int = LANES) -> None:
        """Finish and write `count` channels of one pixel, from `channel` on."""
        channels = Channels(channel, count)
        if self.biases is not None:
            value += channels.load(self.biases)
        if self.addend is not None:
            value += channels.load(self.addend.pixel(n, y, x))
        if self.activation is not None and self.saved is not None:
            value = self.activation.backward(value, channels.load(self.saved.pixel(n, y, x)), channels)
        elif self.activation is not None:
            value = self.activation.forward(value, channels)
        (self.image.pixel(n, y, x) + channel).store(value, count)
        if self.not_finite is not None:
            with when(value.any_not_finite()):
                self.not_finite.store(Vector.full(1), 1)


class Window(NamedTuple):
    """Which input pixels make an output pixel. Each field is (down, across)."""

    size: tuple[int, int]
    stride: tuple[int, int] = (1, 1)
    dilation: tuple[int, int] = (1, 1)
    offset: tuple[int, int] = (0, 0)  # the padding above and to the left

    def span(self, outputs: tuple[int, int] = (1, 1)) -> tuple[int, int]:
        """The input rows and columns that so many rows and columns of output read."""
        size, stride, dilation, _ = self
        return (
            (outputs[0] - 1) * stride[0] + (size[0] - 1) * dilation[0] + 1,
            (outputs[1] - 1) * stride[1] + (size[1] - 1) * dilation[1] + 1,
        )

    def corner(self, y: Int, x: Int) -> tuple[Int, Int]:
        """The first input pixel that an output pixel reads."""
        return y * self.stride[0] - self.offset[0], x * self.stride[1] - self.offset[1]
