"""The values that kernels compute with: integers, pointers and vectors of float32.

A kernel is a Python function that runs once, to write its own machine code. Arithmetic on these
values emits an instruction; arithmetic on plain numbers, and plain `for` and `if`, happen while
compiling. So a Python list of vectors is a block of registers, and a loop over it is unrolled.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from llvmlite import ir

from legibly.kernels.target import LANES, LINE_BYTES

I16, I32, I64 = ir.IntType(16), ir.IntType(32), ir.IntType(64)
HALF, FLOAT, POINTER = ir.HalfType(), ir.FloatType(), ir.PointerType()
VECTOR, INT32_VECTOR = ir.VectorType(FLOAT, LANES), ir.VectorType(I32, LANES)
_FUSE = ["contract"]  # lets a product and a sum become one instruction


class _Tracing:
    builder: ir.IRBuilder


tracing = _Tracing()  # set by the compiler, which traces one kernel at a time


class Value:
    """An LLVM value or, in the arguments of a kernel, the Python value that it will have."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value

    def __bool__(self) -> bool:
        raise TypeError("This is known only when the kernel runs: use `when` or `select`.")


class Flag(Value):
    """True or false: once, or in each lane after a comparison of vectors."""

    def __or__(self, other: Flag) -> Flag:
        return Flag(tracing.builder.or_(self.value, other.value))

    def __and__(self, other: Flag) -> Flag:
        return Flag(tracing.builder.and_(self.value, other.value))


class Int(Value):
    """A 64-bit integer. `//` and `%` are for those that are not negative."""

    def __add__(self, other: Index) -> Int:
        return Int(tracing.builder.add(self.value, integer(other).value, flags=["nsw"]))

    def __sub__(self, other: Index) -> Int:
        return Int(tracing.builder.sub(self.value, integer(other).value, flags=["nsw"]))

    def __mul__(self, other: Index) -> Int:
        return Int(tracing.builder.mul(self.value, integer(other).value, flags=["nsw"]))

    def __floordiv__(self, other: Index) -> Int:
        return Int(tracing.builder.udiv(self.value, integer(other).value))

    def __mod__(self, other: Index) -> Int:
        return Int(tracing.builder.urem(self.value, integer(other).value))

    def __and__(self, other: Index) -> Int:
        return Int(tracing.builder.and_(self.value, integer(other).value))

    def __lt__(self, other: Index) -> Flag:
        return Flag(tracing.builder.icmp_signed("<", self.value, integer(other).value))

    def __ge__(self, other: Index) -> Flag:
        return Flag(tracing.builder.icmp_signed(">=", self.value, integer(other).value))

    def within(self, stop: Int) -> Flag:
        """0 <= self < stop, in one comparison."""
        return Flag(tracing.builder.icmp_unsigned("<", self.value, stop.value))

    __radd__, __rmul__ = __add__, __mul__


Index = Int | int


def integer(index: Index) -> Int:
    return index if isinstance(index, Int) else Int(I64(index))


class Vector(Value):
    """`LANES` floats in one register."""

    @staticmethod
    def full(number: float) -> Vector:
        return Vector(VECTOR([float(number)] * LANES))

    @staticmethod
    def splat(scalar: ir.Value) -> Vector:
        """A float that is known only when the kernel runs, in every lane."""
        first = Vector(tracing.builder.insert_element(VECTOR(None), scalar, I32(0)))
        return first.shuffle(first, [0] * LANES)

    @staticmethod
    def with_bits(number: Int) -> Vector:
        """The low 32 bits of `number` in every lane. It may be stored and selected, but not computed with."""
        return Vector.splat(tracing.builder.bitcast(tracing.builder.trunc(number.value, I32), FLOAT))

    @staticmethod
    def where(flags: Flag, yes: Vector, no: Vector) -> Vector:
        """Like `np.where`."""
        return Vector(tracing.builder.select(flags.value, yes.value, no.value))

    def __add__(self, other: Vector) -> Vector:
        return Vector(tracing.builder.fadd(self.value, other.value, flags=_FUSE))

    def __sub__(self, other: Vector) -> Vector:
        return Vector(tracing.builder.fsub(self.value, other.value, flags=_FUSE))

    def __mul__(self, other: Vector | float) -> Vector:
        return Vector(tracing.builder.fmul(self.value, _vector(other).value, flags=_FUSE))

    def __truediv__(self, other: Vector) -> Vector:
        return Vector(tracing.builder.fdiv(self.value, other.value))

    def __abs__(self) -> Vector:
        return Vector(intrinsic("llvm.fabs", self.value, returns=VECTOR))

    def __gt__(self, other: Vector | float) -> Flag:
        return Flag(tracing.builder.fcmp_ordered(">", self.value, _vector(other).value))

    def __ge__(self, other: Vector | float) -> Flag:
        return Flag(tracing.builder.fcmp_ordered(">=", self.value, _vector(other).value))

    def __le__(self, other: Vector | float) -> Flag:
        return _vector(other) >= self

    def is_nan(self) -> Flag:
        return Flag(tracing.builder.fcmp_unordered("uno", self.value, self.value))

    def has_bits_of(self, other: Vector) -> Flag:
        """Equality, for vectors that hold integers: see `with_bits`."""
        bits = (tracing.builder.bitcast(vector.value, INT32_VECTOR) for vector in (self, other))
        return Flag(tracing.builder.icmp_unsigned("==", *bits))

    def maximum(self, other: Vector) -> Vector:
        """The larger in each lane, or `other` where either is NaN."""
        return Vector.where(self > other, self, other)

    def clip(self, low: float, high: float) -> Vector:
        """Each lane, brought into low..high. NaN stays."""
        return Vector.full(low).maximum(Vector.where(self > high, Vector.full(high), self))

    def rounded(self) -> Vector:
        """The nearest whole numbers, for magnitudes under 2²². A float that large has no fraction."""
        return self + Vector.full(1.5 * 2**23) - Vector.full(1.5 * 2**23)

    def exp2(self) -> Vector:
        """2 to the power of whole numbers within ±126, written straight into the floats' exponents."""
        builder = tracing.builder
        biased = builder.bitcast((self + Vector.full(2**23 + 127)).value, INT32_VECTOR)
        return Vector(builder.bitcast(builder.shl(biased, INT32_VECTOR([23] * LANES)), VECTOR))

    def total(self) -> Vector:
        """The sum of all lanes, in every lane."""
        for step in range(LANES.bit_length() - 1):
            self += self.shuffle(self, [lane ^ 1 << step for lane in range(LANES)])
        return self

    def any_not_finite(self) -> Flag:
        """Whether any lane is NaN or infinite."""
        builder = tracing.builder
        lanes = builder.bitcast((self - self).is_nan().value, ir.IntType(LANES))
        return Flag(builder.icmp_unsigned("!=", lanes, lanes.type(0)))

    def shuffle(self, other: Vector, lanes: Sequence[int]) -> Vector:
        """Pick `lanes` from the lanes of `self` followed by those of `other`."""
        mask = ir.VectorType(I32, len(lanes))(list(lanes))
        return Vector(tracing.builder.shuffle_vector(self.value, other.value, mask))


def _vector(value: Vector | float) -> Vector:
    return value if isinstance(value, Vector) else Vector.full(value)


class Pointer(Value):
    """The address of a float32."""

    element: ClassVar[ir.Type] = FLOAT
    itemsize: ClassVar[int] = 4

    @staticmethod
    def to(array: np.ndarray) -> Pointer:
        """The kind of pointer that suits a float32 or float16 array."""
        return HalfPointer(array) if array.itemsize == 2 else Pointer(array)

    @classmethod
    def zeros(cls, count: int) -> Self:
        """The address of `count` zeros, to read from."""
        module, name = tracing.builder.module, f"zeros{count}"
        if name not in module.globals:
            zeros = ir.GlobalVariable(module, ir.ArrayType(FLOAT, count), name)
            zeros.initializer, zeros.linkage, zeros.align = zeros.value_type(None), "internal", 64
            zeros.type = POINTER
        return cls(module.globals[name])

    def __add__(self, offset: Index) -> Self:
        return type(self)(tracing.builder.gep(self.value, [integer(offset).value], source_etype=self.element))

    def load_as(self, element: ir.Type, count: int, lanes: int = LANES) -> Vector:
        """The bits of the next `count` elements, taken for another type, and zeros in the other lanes."""
        kind = ir.VectorType(element, count)
        loaded = Vector(tracing.builder.load(self.value, typ=kind, align=self.itemsize))
        if count == lanes:
            return loaded
        return loaded.shuffle(Vector(kind(None)), [min(lane, count) for lane in range(lanes)])

    def load(self, count: int = LANES) -> Vector:
        """The next `count` floats, and zeros in the other lanes."""
        return self.load_as(FLOAT, count)

    def load_int32(self) -> Int:
        """The next four bytes, as an integer."""
        return Int(tracing.builder.sext(tracing.builder.load(self.value, typ=I32), I64))

    def broadcast(self) -> Vector:
        """One float, in every lane."""
        loaded = self.load(1)
        return loaded.shuffle(loaded, [0] * LANES)

    def store(self, vector: Vector, count: int = LANES) -> None:
        """Write the first `count` lanes."""
        kept = vector if count == LANES else vector.shuffle(vector, range(count))
        tracing.builder.store(kept.value, self.value, align=self.itemsize)

    def accumulate(self, vector: Vector, count: int = LANES) -> None:
        self.store(self.load(count) + vector, count)

    def prefetch(self, count: int) -> None:
        """Start fetching the next `count` elements into the second-level cache. Any address is harmless."""
        for offset in range(0, count, LINE_BYTES // self.itemsize):
            intrinsic("llvm.prefetch.p0", (self + offset).value, I32(0), I32(2), I32(1))


class HalfPointer(Pointer):
    """The address of a float16. Vectors are float32, and are converted when loaded and stored."""

    element, itemsize = HALF, 2

    def load(self, count: int = LANES) -> Vector:
        return Vector(tracing.builder.fpext(self.load_as(HALF, count).value, VECTOR))

    def store(self, vector: Vector, count: int = LANES) -> None:
        super().store(Vector(tracing.builder.fptrunc(vector.value, ir.VectorType(HALF, LANES))), count)


def intrinsic(name: str, *arguments: ir.Value, returns: ir.Type | None = None) -> ir.Value:
    """Call one of LLVM's own functions. LLVM completes the name of one that serves several types."""
    module = tracing.builder.module
    kind = ir.FunctionType(returns or ir.VoidType(), [argument.type for argument in arguments])
    return tracing.builder.call(module.globals.get(name) or ir.Function(module, kind, name), arguments)
