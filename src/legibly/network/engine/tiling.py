"""Cutting an image into overlapping tiles whose results join without a seam."""

from typing import NamedTuple


class Span(NamedTuple):
    """One tile, along one axis."""

    read: slice  # the pixels of the image that the tile reads
    keep: slice  # the part of the tile's output that is right: all but its halo, the overlap
    write: slice  # where that part goes in the result

    @property
    def length(self) -> int:
        return self.read.stop - self.read.start

    def enlarged(self, factor: int) -> "Span":
        """The same tile in an image that is `factor` times as large."""
        return Span(*(slice(part.start * factor, part.stop * factor) for part in self))


def spans(size: int, count: int, halo: int, stride: int) -> list[Span]:
    """Up to `count` equally long tiles that cover `size`. `size` and `halo` are multiples of `stride`."""
    length = -(-(size + 2 * halo * (count - 1)) // (count * stride)) * stride
    if length >= size:
        return [Span(slice(0, size), slice(0, size), slice(0, size))]
    result, done = [], 0
    while done < size:
        start = min(max(done - halo, 0), size - length)
        end = size if start + length == size else start + length - halo
        result.append(Span(slice(start, start + length), slice(done - start, end - start), slice(done, end)))
        done = end
    return result
