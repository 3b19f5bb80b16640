"""Runs a network on images of any size, in bounded memory and on every thread.

Large images are cut into tiles. Each reads a halo round itself: the border that its outputs depend on.
"""

import functools
import itertools
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import numpy as np

from legibly.arrays import Array, Shape
from legibly.blocks import Geometry
from legibly.kernels.pool import parallel_map, thread_count
from legibly.kernels.target import HAS_INT16_PRODUCTS
from legibly.network.engine.inference_pass import InferencePass, PackedFilters
from legibly.network.engine.layer_by_layer import evaluate
from legibly.network.engine.plan import has_kernels
from legibly.network.engine.row_schedule import can_run_in_bands
from legibly.network.engine.tiling import Span, spans
from legibly.network.geometry import geometries, output_size, padded_size, tile_halo, total_stride
from legibly.network.graph import Network

STRIP_WIDTH = 288  # columns whose latest rows fit in one core's cache, at 32 channels
LARGEST_TILE = 4096  # pixels a side
LARGEST_WHOLE_TILE = 512  # for a network that cannot run in bands, and so keeps every tensor whole
LARGE_PASS = 500_000  # pixels; before such a pass is made, idle ones give up their memory
HALOS_PER_TILE = 16  # at shortest, for a thread to get a tile of its own: halos are computed twice


class PassKey(NamedTuple):
    """What a compiled pass is for."""

    shape: Shape
    threads: int
    quantize: bool


class TileGrid(NamedTuple):
    """How a batch is divided."""

    images: int  # at a time
    rows: list[Span]
    columns: list[Span]
    threads_share_tile: bool  # or else each thread works on a tile of its own


def images_at_once(network: Network, shape: Shape, threads: int) -> int:
    """Images for one pass: few enough to stay in cache, but enough to pay for reading the weights."""
    pixels = sum(array.size for array in network.weights.values()) // 32
    return max(min(pixels // (shape[1] * shape[2]), -(-shape[0] // threads)), 1)


class Runner:
    """Keeps the compiled passes of a network whose weights no longer change.

    If asked to `quantize`, it runs what it can in 16 bits. A tile whose values are too large or too small
    for that is run again in float32.
    """

    def __init__(self, network: Network, quantize: bool = False) -> None:
        self.network, self.stride = network, total_stride(network)
        self._has_kernels = has_kernels(network)
        self.quantizes = quantize and self._has_kernels and HAS_INT16_PRODUCTS
        self._geometry_and_halo = functools.lru_cache(32)(functools.partial(_geometry_and_halo, network))
        self._packed: PackedFilters = {}
        self._idle: deque[tuple[PassKey, InferencePass]] = deque()

    def __call__(
        self, x: Array, encode: Callable[[Array], Array], decode: Callable[[Array, Array], Array]
    ) -> Array:
        """decode(x, network(encode(x))), for an `encode` and a `decode` that work pixel by pixel.

        Zeros are added below and to the right of the encoded image, up to a multiple of the stride.
        """
        count, height, width, channels = x.shape
        padded = count, *padded_size((height, width), self.stride), channels
        geometry_of, halo = self._geometry_and_halo(padded)
        if halo is None:
            bottom, right = output_size(self.network, geometry_of, (height, width))
            with self._running(encode(x), padded, thread_count()) as y:
                return np.array(decode(x, y[:, :bottom, :right]))

        grid = self._grid(padded, halo)
        scale = geometry_of[self.network.output].shape[1] // padded[1]  # above 1 for a network that enlarges
        result = np.empty(
            (count, height * scale, width * scale, geometry_of[self.network.output].shape[3]), np.float32
        )
        threads = thread_count() if grid.threads_share_tile else 1

        def run(place: tuple[int, Span, Span]) -> None:
            first, rows, columns = place
            images = slice(first, first + grid.images)
            tile, target = x[images, rows.read, columns.read], (images, rows.write, columns.write)
            with self._running(
                encode(tile), (len(tile), rows.length, columns.length, channels), threads
            ) as y:
                inside = y[:, : tile.shape[1] * scale, : tile.shape[2] * scale]
                rows, columns = rows.enlarged(scale), columns.enlarged(scale)
                kept = inside[:, rows.keep, columns.keep]
                result[images, rows.write, columns.write] = decode(x[target], kept)

        tiles = list(itertools.product(range(0, count, grid.images), grid.rows, grid.columns))
        parallel_map(run, tiles, 1 if grid.threads_share_tile else thread_count())
        return result

    def release(self) -> None:
        """Free the memory of the passes that are not running."""
        self._idle.clear()

    def _grid(self, shape: Shape, halo: int) -> TileGrid:
        """A tile for each thread if the halos waste little, or else large tiles that all threads share."""
        count, height, width, _ = shape
        threads, shortest = thread_count(), max(HALOS_PER_TILE * halo, 64)

        def cut(size: int, longest: int) -> list[Span]:
            return spans(size, -(-size // max(longest - 2 * halo, 2 * halo)), halo, self.stride)

        def fills_threads(jobs: int) -> bool:
            return jobs % threads == 0 or jobs >= 8 * threads

        if not self._has_kernels or not can_run_in_bands(self.network):
            return TileGrid(1, cut(height, LARGEST_WHOLE_TILE), cut(width, LARGEST_WHOLE_TILE), True)
        columns = cut(width, min(max(STRIP_WIDTH, 2 * shortest), LARGEST_TILE))
        if self.quantizes:  # its rounding depends on where tiles start, so the threads must not decide that
            images, rows = images_at_once(self.network, shape, 1), cut(height, LARGEST_TILE)
            jobs = -(-count // images) * len(rows) * len(columns)
            return TileGrid(images, rows, columns, threads_share_tile=not fills_threads(jobs))
        images = images_at_once(self.network, shape, threads)
        jobs = -(-count // images) * len(columns)
        for parts in range(len(cut(height, LARGEST_TILE)), max(height // shortest, 1) + 1):
            if fills_threads(jobs * parts):
                return TileGrid(images, spans(height, parts, halo, self.stride), columns, False)
        return TileGrid(
            images_at_once(self.network, shape, 1), cut(height, LARGEST_TILE), cut(width, LARGEST_TILE), True
        )

    @contextmanager
    def _running(self, x: Array, shape: Shape, threads: int) -> Iterator[Array]:
        """The network's output for `x`, padded to `shape`. It is valid until the context ends."""
        if not self._has_kernels:
            yield evaluate(
                self.network, np.pad(x, [(0, a - b) for a, b in zip(shape, x.shape, strict=True)])
            ).output
            return
        for quantize in (True, False) if self.quantizes else (False,):
            key = PassKey(shape, threads, quantize)
            inference = self._take(key) or InferencePass(self.network, *key, self._packed)
            inference.input[:, : x.shape[1], : x.shape[2]] = x
            inference.input[:, x.shape[1] :] = inference.input[:, :, x.shape[2] :] = 0
            if in_range := inference.run():
                yield inference.output
            self._put_back(key, inference)
            if in_range:
                return

    def _take(self, key: PassKey) -> InferencePass | None:
        """An idle pass of that kind, if there is one."""
        for entry in self._idle.copy():
            if entry[0] == key:
                with suppress(ValueError):  # another thread was quicker
                    self._idle.remove(entry)
                    return entry[1]
        if key.threads > 1 and key.shape[1] * key.shape[2] > LARGE_PASS:
            self._idle.clear()
        return None

    def _put_back(self, key: PassKey, inference: InferencePass) -> None:
        """Keep a pass for later calls, and drop the oldest ones."""
        self._idle.append((key, inference))
        for _ in range(len(self._idle) - 2 * thread_count() // key.threads):
            with suppress(IndexError):
                self._idle.popleft()


def _geometry_and_halo(network: Network, shape: Shape) -> tuple[dict[str, Geometry], int | None]:
    geometry_of = geometries(network, shape)
    return geometry_of, tile_halo(network, geometry_of)
