"""A block of running sums that stays in registers: the inner loop of every convolution."""

from collections.abc import Iterator, Sequence

from llvmlite import ir

from legibly.kernels.control import Variable
from legibly.kernels.target import HAS_VNNI, LANES
from legibly.kernels.values import I16, INT32_VECTOR, VECTOR, Pointer, Vector, intrinsic, tracing

UNROLL = 4  # outer products in each iteration of a loop, to spread the cost of counting and prefetching
_PAIRS = ir.VectorType(I16, 2 * LANES)


def vectors(columns: int) -> list[tuple[int, int]]:
    """The start and length of each vector that covers `columns` floats."""
    return [(start, min(LANES, columns - start)) for start in range(0, columns, LANES)]


class Accumulators:
    """A rows × columns matrix, at first zero, to which outer products are added.

    If `quantized`, each 32 bits of an operand hold two 16-bit integers. Their two products are added
    to a 32-bit integer sum.
    """

    def __init__(self, rows: int, columns: int, quantized: bool = False) -> None:
        self._vectors, self._quantized = vectors(columns), quantized
        zero = Vector(INT32_VECTOR(None)) if quantized else Vector.full(0)
        self._sums = [[Variable(zero) for _ in self._vectors] for _ in range(rows)]

    def add_outer(self, left: Sequence[Pointer], right: Pointer) -> None:
        """Add an outer product: sums[r, k] += left[r][0] * right[k]."""
        loaded = [(right + start).load(count) for start, count in self._vectors]
        for row, pointer in zip(self._sums, left, strict=True):
            factor = pointer.broadcast()
            for total, vector in zip(row, loaded, strict=True):
                if self._quantized:
                    total.set(_add_pair_products(total.get(), factor, vector))
                else:
                    total.set(total.get() + factor * vector)

    def __iter__(self) -> Iterator[list[tuple[int, Vector, int]]]:
        """Each row, as the first column, value in floats and length of each of its vectors."""
        for row in self._sums:
            totals = [total.get() for total in row]
            if self._quantized:
                totals = [Vector(tracing.builder.sitofp(total.value, VECTOR)) for total in totals]
            yield [(k, total, count) for total, (k, count) in zip(totals, self._vectors, strict=True)]


def _add_pair_products(total: Vector, a: Vector, b: Vector) -> Vector:
    """total[i] + a[2i] b[2i] + a[2i + 1] b[2i + 1], where the bits of `a` and `b` are 16-bit integers."""
    operands = [tracing.builder.bitcast(vector.value, _PAIRS) for vector in (a, b)]
    if HAS_VNNI:
        name = f"llvm.x86.avx512.vpdpwssd.{32 * LANES}"
        return Vector(intrinsic(name, total.value, *operands, returns=INT32_VECTOR))
    name = "llvm.x86.avx512.pmaddw.d.512" if LANES == 16 else "llvm.x86.avx2.pmadd.wd"
    builder = tracing.builder
    result = builder.add(total.value, intrinsic(name, *operands, returns=INT32_VECTOR))
    # The fence keeps LLVM from regrouping the sums of an unrolled loop, for which registers do not suffice.
    fenced = intrinsic("llvm.arithmetic.fence", builder.bitcast(result, VECTOR), returns=VECTOR)
    return Vector(builder.bitcast(fenced, INT32_VECTOR))
