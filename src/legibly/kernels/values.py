"""The values that kernels compute with: integers, pointers and vectors of float32.

A kernel is a Python function that runs once, to write its own machine code. Arithmetic on these
values emits an instruction; arithmetic on plain numbers, and plain `for` and `if`, happen while
compiling. So a Python list of vectors is a block of registers, and a loop over it is unrolled.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from llvmlite import ir

from legibly.kernels.target import LANES

I32, I64, FLOAT, POINTER = ir.IntType(32), ir.IntType(64), ir.FloatType(), ir.PointerType()
VECTOR = ir.VectorType(FLOAT, LANES)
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
    def __and__(self, other: Flag) -> Flag:
        return Flag(tracing.builder.and_(self.value, other.value))


class Int(Value):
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

    def __add__(self, other: Vector) -> Vector:
        return Vector(tracing.builder.fadd(self.value, other.value, flags=_FUSE))

    def __sub__(self, other: Vector) -> Vector:
        return Vector(tracing.builder.fsub(self.value, other.value, flags=_FUSE))

    def __mul__(self, other: Vector | float) -> Vector:
        factor = other if isinstance(other, Vector) else Vector.full(other)
        return Vector(tracing.builder.fmul(self.value, factor.value, flags=_FUSE))

    def leaking(self, leak: float, gate: Vector) -> Vector:
        """`self`, times `leak` in the lanes where `gate` is not positive. NaN passes."""
        zero = Vector.full(0)
        closed = Flag(tracing.builder.fcmp_ordered("<=", gate.value, zero.value))
        lowered = self * leak if leak else zero
        return Vector(tracing.builder.select(closed.value, lowered.value, self.value))

    def is_spoilt(self) -> Flag:
        """Whether any lane is NaN or infinite."""
        builder = tracing.builder
        difference = builder.fsub(self.value, self.value)
        lanes = builder.bitcast(builder.fcmp_unordered("uno", difference, difference), ir.IntType(LANES))
        return Flag(builder.icmp_unsigned("!=", lanes, lanes.type(0)))

    def shuffle(self, other: Vector, lanes: Sequence[int]) -> Vector:
        """Pick `lanes` from the lanes of `self` followed by those of `other`."""
        mask = ir.VectorType(I32, len(lanes))(list(lanes))
        return Vector(tracing.builder.shuffle_vector(self.value, other.value, mask))


class Pointer(Value):
    """The address of a float32."""

    @staticmethod
    def zeros(count: int) -> Pointer:
        module, name = tracing.builder.module, f"zeros{count}"
        if name not in module.globals:
            zeros = ir.GlobalVariable(module, ir.ArrayType(FLOAT, count), name)
            zeros.initializer, zeros.linkage, zeros.align = zeros.value_type(None), "internal", 64
            zeros.type = POINTER
        return Pointer(module.globals[name])

    def __add__(self, offset: Index) -> Pointer:
        return Pointer(tracing.builder.gep(self.value, [integer(offset).value], source_etype=FLOAT))

    def load(self, count: int = LANES) -> Vector:
        """The next `count` floats, and zeros in the other lanes."""
        kind = ir.VectorType(FLOAT, count)
        loaded = Vector(tracing.builder.load(self.value, typ=kind, align=4))
        if count == LANES:
            return loaded
        return loaded.shuffle(Vector(kind(None)), [min(lane, count) for lane in range(LANES)])

    def broadcast(self) -> Vector:
        """One float, in every lane."""
        loaded = Vector(tracing.builder.load(self.value, typ=ir.VectorType(FLOAT, 1), align=4))
        return loaded.shuffle(loaded, [0] * LANES)

    def store(self, vector: Vector, count: int = LANES) -> None:
        kept = vector if count == LANES else vector.shuffle(vector, range(count))
        tracing.builder.store(kept.value, self.value, align=4)

    def accumulate(self, vector: Vector, count: int = LANES) -> None:
        self.store(self.load(count) + vector, count)

    def prefetch(self) -> None:
        """Start fetching this address into the second-level cache. Any address is harmless."""
        intrinsic("llvm.prefetch.p0", self.value, I32(0), I32(2), I32(1))


def intrinsic(name: str, *arguments: ir.Value) -> None:
    """Call one of LLVM's own functions that returns nothing."""
    module = tracing.builder.module
    kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
    tracing.builder.call(module.globals.get(name) or ir.Function(module, kind, name), arguments)
