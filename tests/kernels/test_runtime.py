"""Compiling, caching and threads."""

import copy
import os
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import llvmlite.binding as llvm
import numpy as np
import pytest

from legibly.blocks import conv, conv_backward
from legibly.errors import InputError
from legibly.kernels import compiler, pool, target, winograd
from legibly.kernels.activations import Relu
from legibly.kernels.convolution import convolve
from legibly.kernels.images import Image, Output, Window
from legibly.kernels.method_choice import winograd_scheme
from legibly.kernels.pool import in_parallel, set_threads
from legibly.kernels.program import Call, Program
from legibly.kernels.values import Pointer, Vector

SAME = Window((3, 3), offset=(1, 1))
CONVOLVE = """
import logging, os, numpy as np
from legibly.blocks import conv
logging.basicConfig(level="INFO")
def total():
    return conv(np.ones((8, 66, 66, 32), "f"), np.ones((3, 3, 32, 32), "f")).mean().round()
print(total(), flush=True)
"""


def python(*arguments, **environment):
    command = [sys.executable, *arguments]
    result = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=300
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result


@pytest.fixture
def restore_threads():
    yield
    set_threads(None)


@pytest.mark.skipif("+avx512f" not in target.FEATURES.split(","), reason="AVX2 is what the other tests use")
def test_kernels_pass_as_compiled_for_avx2():
    pytest.importorskip("torch")
    tests = Path(__file__).parents[1]
    files = (
        tests / "blocks/test_against_pytorch.py",
        tests / "network/test_fast_paths.py",
        tests / "network/test_quantized.py",
    )
    python(
        "-m",
        "pytest",
        "-q",
        "-k",
        "conv or fused or tiled or test_quantized_results or overflow",
        *map(str, files),
        LEGIBLY_CPU="haswell",
    )


def test_kernels_compile_for_arm(monkeypatch):
    monkeypatch.setattr(target, "IS_X86", False)
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    image = Image.allocate(1, 32, 32, 32)
    arguments = (
        image,
        Pointer(None),
        Output(image, activation=Relu(0)),
        winograd_scheme(SAME, 32, 32, (1, 32, 32)),
        None,
    )
    machine = llvm.Target.from_triple("arm64-apple-darwin").create_target_machine("apple-m1")
    code = compiler.machine_code(compiler.trace(winograd.forward.__wrapped__, arguments, "forward"), machine)
    assert code.startswith(b"\xcf\xfa\xed\xfe\x0c\x00\x00\x01")  # Mach-O, for ARM64


def test_compiled_code_is_kept_and_a_damaged_copy_is_replaced(tmp_path):
    def compiles():
        result = python("-c", CONVOLVE, LEGIBLY_CACHE=str(tmp_path))
        assert result.stdout == "288.0\n"
        return "Compiling" in result.stderr

    assert compiles()
    assert not compiles()
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes()[:100])
    assert compiles()


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    assert python("-c", CONVOLVE, LEGIBLY_CACHE=str(tmp_path / "file/cache")).stdout == "288.0\n"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_gets_right_answers():
    script = CONVOLVE + "if os.fork():\n    os.wait()\nprint(total())"
    assert python("-W", "ignore", "-c", script).stdout == "288.0\n" * 3


def test_results_do_not_depend_on_the_number_of_threads(rng, restore_threads):
    x, dy = rng.standard_normal((2, 3, 70, 50, 32), np.float32)
    w = rng.standard_normal((3, 3, 32, 32), np.float32)
    results = []
    for threads in 1, 2, 7:
        set_threads(threads)
        results.append([conv(x, w, pad=1), *conv_backward(x, w, None, dy, pad=1)])
    for first, *others in zip(*results, strict=True):
        for other in others:
            np.testing.assert_allclose(other, first, atol=2e-5 * np.abs(first).max())


@pytest.mark.parametrize("side", [9, 90])
def test_calls_from_several_threads_get_their_own_answers(rng, side):
    images = rng.standard_normal((24, 1, side, side, 32), np.float32)
    w = rng.standard_normal((3, 3, 32, 32), np.float32)
    with ThreadPoolExecutor(6) as callers:
        results = list(callers.map(lambda x: conv(x, w), images))
    np.testing.assert_array_equal(results, [conv(x, w) for x in images])


def test_tasks_may_start_tasks():
    assert in_parallel(lambda i: sum(in_parallel(lambda j: i * j, 4)), 5) == [0, 6, 12, 18, 24]


@pytest.mark.parametrize(("channels", "filters"), [(32, 32), (37, 70), (1, 32), (19, 3)])
def test_edge_tiles_fill_the_output_and_nothing_beyond(channels, filters):
    x, y = (np.full((2, 27, 33, depth), np.nan, np.float32) for depth in (channels, filters))
    x[:, 2:-2, 2:-2] = 1
    images = [Image.of(array[:, 2:-2, 2:-2]) for array in (x, y)]
    prepare, apply = convolve(
        images[0], np.ones((3, 3, channels, filters), np.float32), Output(images[1]), SAME
    )
    program = Program()
    program.add(*prepare, *apply)
    program.run()
    np.testing.assert_array_equal(np.isnan(y[..., -1]), np.isnan(x[..., 0]))
    assert y[1, -3, -3, -1] == pytest.approx(4 * channels, rel=1e-4)


def test_the_caller_keeps_its_denormals():
    tiny = np.full((1, 1, 1, 1), 1e-40, np.float32)
    conv(tiny, tiny)
    assert (tiny * np.float32(2)).item() > 0


def test_an_edited_kernel_from_elsewhere_is_compiled_again(monkeypatch, tmp_path):
    monkeypatch.setenv("LEGIBLY_CACHE", str(tmp_path))
    x = np.zeros(1, np.float32)
    for number in 2, 3:
        fill = compiler.kernel(lambda work, x: x.store(Vector.full(number), 1))  # noqa: B023
        program = Program()
        program.add(Call(fill(Pointer(x)), 1))
        program.run()
        assert x == number


def test_a_program_cannot_be_copied():
    with pytest.raises(TypeError, match="addresses"):
        copy.deepcopy(Program())


def test_a_busy_worker_keeps_no_finished_call_in_memory(restore_threads):
    set_threads(2)
    busy, finished = threading.Event(), threading.Event()

    def task(index):
        if index:
            busy.set()
            return finished.wait(60)
        busy.wait(60)
        y = weakref.ref(conv(np.ones((1, 66, 66, 32), "f"), np.ones((3, 3, 32, 32), "f")).base)
        is_freed = y() is None
        finished.set()
        return is_freed

    assert in_parallel(task, 2) == [True, True]


def test_a_thread_may_go_on_after_the_main_one_has_ended():
    script = """
import threading
from legibly.kernels.pool import in_parallel, set_threads
set_threads(2)
def late():
    threading.main_thread().join()
    print(*in_parallel(lambda _: total(), 2))
threading.Thread(target=late).start()
"""
    assert python("-c", CONVOLVE + script).stdout == "288.0\n288.0 288.0\n"


@pytest.mark.parametrize(
    ("limit", "threads"),
    [("50000 100000\n", 1), ("250000 100000\n", 3), ("9900000 100000\n", 8), ("max 100000\n", 8), (None, 8)],
)
def test_the_default_number_of_threads_keeps_to_a_containers_quota(monkeypatch, tmp_path, limit, threads):
    if limit:
        (tmp_path / "cpu.max").write_text(limit)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setattr(pool, "_QUOTA", tmp_path / "cpu.max")
    monkeypatch.setattr(pool, "_cpu_quota", pool._cpu_quota.__wrapped__)
    monkeypatch.setattr(pool, "_chosen", None)
    assert pool.thread_count() == threads


@pytest.mark.parametrize("count", [0, 1.5, "2"])
def test_a_bad_number_of_threads_is_refused(count):
    with pytest.raises(InputError, match="1 or more"):
        set_threads(count)
