"""Turns a traced Python function into machine code, once for each set of constants, and keeps it."""

import functools
import hashlib
import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Concatenate, NamedTuple, ParamSpec

import llvmlite
import llvmlite.binding as llvm
import numpy as np
from llvmlite import ir
from platformdirs import user_cache_path

from legibly.kernels import target
from legibly.kernels.control import stack_slot
from legibly.kernels.values import I32, I64, POINTER, Int, Pointer, intrinsic, tracing

P = ParamSpec("P")
SIGNATURE = ir.FunctionType(ir.VoidType(), [POINTER, I64, I64, POINTER])  # arguments, then `Work`

_lock = threading.Lock()
_addresses: dict[tuple[Any, ...], int] = {}
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


class Work(NamedTuple):
    """A kernel's first argument: the range of items that it is to do, and its thread's temporary memory.

    Each kernel says what its items are, such as tiles, rows or channels.
    """

    start: Int
    stop: Int
    scratch: Pointer


class BoundKernel(NamedTuple):
    """Machine code and its arguments."""

    code: int
    words: list[int]  # the arguments as 64-bit integers, with 0 in place of each pointer
    arrays: list[tuple[int, np.ndarray]]  # which word points to which array


def kernel(function: Callable[Concatenate[Work, P], None]) -> Callable[P, BoundKernel]:
    """Make `function` a kernel. Calling it then compiles it and binds its arguments, to be run later.

    Arguments wrapped in `Int` or `Pointer`, in named tuples too, can differ from run to run.
    All others are constants of the machine code.
    """

    @functools.wraps(function)
    def bind(*arguments: Any) -> BoundKernel:
        words: list[int] = []
        arrays: list[tuple[int, np.ndarray]] = []
        key = function, _flatten(arguments, words, arrays)
        if key not in _addresses:
            with _lock:
                if key not in _addresses:
                    _addresses[key] = _load(function, arguments, key[1])
        return BoundKernel(_addresses[key], words, arrays)

    return bind  # type: ignore[return-value]


def _flatten(arguments: tuple[Any, ...], words: list[int], arrays: list[Any]) -> tuple[Any, ...]:
    """Move what can vary to `words` and `arrays`, and return the constants."""
    constants: list[Any] = []
    for argument in arguments:
        if type(argument) is Int:
            words.append(argument.value)
            argument = "Int"
        elif isinstance(argument, Pointer):
            arrays.append((len(words), argument.value))
            words.append(0)
            argument = type(argument).__name__
        elif isinstance(argument, tuple):
            argument = type(argument).__name__, _flatten(argument, words, arrays)
        constants.append(argument)
    return tuple(constants)


def trace(function: Callable[..., None], arguments: tuple[Any, ...], name: str) -> ir.Module:
    """Run `function` on stand-ins for `arguments`, and collect the instructions that it emits."""
    module = ir.Module()
    compiled = ir.Function(module, SIGNATURE, name)
    compiled.attributes.add("nounwind")
    words, start, stop, scratch = compiled.args
    builder = tracing.builder = ir.IRBuilder(compiled.append_basic_block())
    body = builder.append_basic_block()  # the entry block is kept for variables
    builder.branch(body)
    builder.position_at_end(body)
    positions = iter(range(1 << 16))

    def stand_in(argument: Any) -> Any:
        if isinstance(argument, Int | Pointer):
            word = builder.gep(words, [I64(next(positions))], source_etype=I64)
            return type(argument)(builder.load(word, typ=I64 if isinstance(argument, Int) else POINTER))
        if isinstance(argument, tuple):
            return getattr(type(argument), "_make", tuple)(map(stand_in, argument))
        return argument

    with _denormals_flushed():
        function(Work(Int(start), Int(stop), Pointer(scratch)), *stand_in(arguments))
    builder.ret_void()
    return module


@contextmanager
def _denormals_flushed() -> Iterator[None]:
    """Denormal floats (under 1e-38) slow x86 severalfold, so count them as zero until the kernel returns."""
    if not target.IS_X86:
        yield
        return
    builder, saved, flushing = tracing.builder, stack_slot(I32), stack_slot(I32)
    intrinsic("llvm.x86.sse.stmxcsr", saved)
    builder.store(builder.or_(builder.load(saved, typ=I32), I32(0x8040)), flushing)
    intrinsic("llvm.x86.sse.ldmxcsr", flushing)
    yield
    intrinsic("llvm.x86.sse.ldmxcsr", saved)


def machine_code(module: ir.Module, machine: llvm.TargetMachine) -> bytes:
    """An object file for `machine`."""
    module.triple = machine.triple
    parsed = llvm.parse_assembly(str(module))
    tuning = llvm.create_pipeline_tuning_options(speed_level=1)
    tuning.loop_vectorization = tuning.slp_vectorization = tuning.loop_unrolling = False
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(parsed, passes)
    return machine.emit_object(parsed)


def _load(function: Callable[..., None], arguments: tuple[Any, ...], constants: tuple[Any, ...]) -> int:
    """The address of a kernel, which is compiled unless the disk has it from an earlier run."""
    key = repr((function.__module__, function.__name__, constants))
    if not function.__module__.startswith("legibly.kernels."):  # the fingerprint would miss an edit to it
        key += str(trace(function, arguments, "kernel"))
    name = "kernel_" + hashlib.sha256(_fingerprint() + key.encode()).hexdigest()[:32]
    path = Path(os.environ.get("LEGIBLY_CACHE") or user_cache_path("legibly")) / name
    stored = b""
    with suppress(OSError):
        stored = path.read_bytes()
    checksum, code = stored[:32], stored[32:]
    if hashlib.sha256(code).digest() != checksum:
        _announce()
        code = machine_code(trace(function, arguments, name), _machine())
        with suppress(OSError):  # without a cache, kernels are compiled again in each run
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(hashlib.sha256(code).digest() + code)
    _engine().add_object_file(llvm.ObjectFileRef.from_data(code))
    _engine().finalize_object()
    return _engine().get_function_address(name)


@functools.cache
def _announce() -> None:
    """Log that compiling has begun, once in a process."""
    logging.getLogger(__name__).info("Compiling for this processor. This takes a few seconds, once.")


@functools.cache
def _fingerprint() -> bytes:
    """Changes with anything that could change a kernel's code."""
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    settings = f"{llvmlite.__version__} {target.TRIPLE} {target.CPU} {target.FEATURES}"
    return hashlib.sha256(sources + settings.encode()).digest()


def _machine() -> llvm.TargetMachine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_triple(target.TRIPLE).create_target_machine(
        cpu=target.CPU, features=target.FEATURES, opt=2, reloc="default", codemodel="jitdefault", jit=True
    )


@functools.cache
def _engine() -> llvm.ExecutionEngine:
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine())
