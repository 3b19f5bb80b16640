"""The processor that kernels are compiled for, and the register blocks that suit it."""

import os

import llvmlite.binding as llvm

# LEGIBLY_CPU=haswell compiles for AVX2 on a newer machine, for tests and benchmarks.
_NAMED_FEATURES = {"haswell": "+avx2,+f16c,+fma", "x86-64": "+sse2"}
_named = os.environ.get("LEGIBLY_CPU")

TRIPLE: str = llvm.get_process_triple()
CPU: str = _named or llvm.get_host_cpu_name()
FEATURES: str = _NAMED_FEATURES.get(_named, "") if _named else llvm.get_host_cpu_features().flatten()
IS_X86 = TRIPLE.startswith("x86_64")

_features = FEATURES.split(",")
LANES = 16 if "+avx512f" in _features else 8 if "+avx2" in _features else 4  # floats in a vector register
REGISTERS = 16 if IS_X86 and LANES < 16 else 32  # vector registers
LINE_BYTES = 64  # in a cache line
LINE_FLOATS = LINE_BYTES // 4

# Whether one instruction multiplies pairs of 16-bit integers, twice as many as it would floats. On ARM
# none does, so quantizing would lose accuracy and gain nothing.
HAS_INT16_PRODUCTS = {"+avx2", "+f16c"} <= set(_features) and (LANES == 8 or "+avx512bw" in _features)
HAS_VNNI = ("+avx512vnni" if LANES == 16 else "+avxvnni") in _features  # that instruction also accumulates


def whole_cache_lines(floats: int) -> int:
    """`floats`, rounded up to whole cache lines, so that what follows starts on one."""
    return -(-floats // LINE_FLOATS) * LINE_FLOATS


def padded(channels: int) -> int:
    """`channels`, rounded up to whole vectors."""
    return -(-channels // LANES) * LANES


def register_block(columns: int) -> tuple[int, int]:
    """Rows and columns of the largest part of a matrix product that fits in registers, with its operands.

    Rows are pixels or tiles, and columns are filters. That many filters are called a panel.
    """
    vectors = min(padded(columns) // LANES, REGISTERS // 8)
    return (8 if vectors * 8 + 8 <= REGISTERS else 6), vectors * LANES
