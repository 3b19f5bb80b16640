"""The other frameworks, each set up as it runs best. All take and give N×H×W×C arrays."""

import copy
import functools
import itertools
import os
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import torch._inductor.config

from benchmarks.timing import Contestant, require_equal
from legibly.network import Model, thread_count
from legibly.network.engine.tiling import spans
from legibly.network.formats.onnx.export import export_onnx
from legibly.pytorch.functional import TorchNetwork

sys.modules["openvino_telemetry"] = None  # or importing OpenVINO reports to its makers
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # and likewise ONNX Runtime
import onnxruntime  # noqa: E402
import openvino  # noqa: E402


class Source(NamedTuple):
    """A network in the forms that the peers take."""

    module: torch.nn.Module
    onnx: bytes  # for one size of image, or with sizes called batch, height and width

    @classmethod
    def of(cls, model: Model) -> "Source":
        """One of our models. The module lacks its preprocessing."""
        with tempfile.TemporaryDirectory() as folder:
            export_onnx(model, path := Path(folder, "model.onnx"))
            return cls(twin_of(model.network), path.read_bytes())


Function = Callable[[np.ndarray], np.ndarray]
Peer = Callable[[Source, tuple[int, ...], int], Function]  # takes the input's shape and a number of threads

AVX2 = os.environ.get("LEGIBLY_CPU") == "haswell"
HAS_BFLOAT16 = not AVX2 and "BF16" in openvino.Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
torch._dynamo.config.recompile_limit = 64


def channels_first(x: np.ndarray) -> torch.Tensor:
    """N×C×H×W for PyTorch, with the channels still last in memory."""
    return torch.from_numpy(x).permute(0, 3, 1, 2)


def twin_of(network) -> TorchNetwork:
    return TorchNetwork(network).to(memory_format=torch.channels_last)


def pytorch(source: Source, shape: tuple[int, ...], threads: int, compiled=False, bfloat16=False) -> Function:
    dtype = torch.bfloat16 if bfloat16 else torch.float32
    module = copy.deepcopy(source.module).to(dtype, memory_format=torch.channels_last)
    module.eval().requires_grad_(False)
    forward = torch.compile(module, dynamic=False, options={"freezing": True}) if compiled else module

    @torch.no_grad()
    def run(x: np.ndarray) -> np.ndarray:
        return forward(channels_first(x).to(dtype)).permute(0, 2, 3, 1).float().numpy()

    return run


def onnx_runtime(source: Source, shape: tuple[int, ...], threads: int) -> Function:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")
    for axis, size in zip(["batch", "height", "width"], shape, strict=False):
        options.add_free_dimension_override_by_name(axis, size)
    session = onnxruntime.InferenceSession(source.onnx, options, ["CPUExecutionProvider"])
    name = session.get_inputs()[0].name
    # A single channel needs no transposition. For more, it is done once, outside the race.
    memory: dict[int, np.ndarray] = {}

    def run(x: np.ndarray) -> np.ndarray:
        planar = x.transpose(0, 3, 1, 2)
        if x.shape[3] > 1:
            planar = memory[id(x)] if id(x) in memory else memory.setdefault(id(x), planar.copy())
        return session.run(None, {name: planar})[0].transpose(0, 2, 3, 1)

    return run


def open_vino(source: Source, shape: tuple[int, ...], threads: int, bfloat16=False) -> Function:
    core = openvino.Core()
    graph = core.read_model(source.onnx)
    graph.reshape([shape[0], shape[3], *shape[1:3]])
    steps = openvino.preprocess.PrePostProcessor(graph)
    for end in steps.input(), steps.output():
        end.tensor().set_layout(openvino.Layout("NHWC"))
        end.model().set_layout(openvino.Layout("NCHW"))
    settings = {
        "INFERENCE_PRECISION_HINT": "bf16" if bfloat16 else "f32",
        "INFERENCE_NUM_THREADS": threads,
        "PERFORMANCE_HINT": "LATENCY",
        "ENABLE_CPU_PINNING": False,
    }
    request = core.compile_model(steps.build(), "CPU", settings).create_infer_request()
    return lambda x: request.infer([np.ascontiguousarray(x)], share_inputs=True, share_outputs=True)[0]


def inference_peers() -> dict[str, Peer]:
    peers: dict[str, Peer] = {
        "PyTorch": pytorch,
        "PyTorch compiled": functools.partial(pytorch, compiled=True),
        "OpenVINO": open_vino,
    }
    if not AVX2:  # ONNX Runtime has no switch that keeps it from AVX-512
        peers["ONNX Runtime"] = onnx_runtime
    if HAS_BFLOAT16:
        peers["PyTorch bf16"] = functools.partial(pytorch, bfloat16=True)
        peers["OpenVINO bf16"] = functools.partial(open_vino, bfloat16=True)
    return peers


def checked_peers(
    source: Source, x: np.ndarray, expected: np.ndarray, compiled=True
) -> dict[str, Contestant]:
    """Every peer, ready to run on the whole of `x`, for which each has given `expected`."""
    contestants = {}
    for name, peer in inference_peers().items():
        if compiled or "compiled" not in name:
            contestants[name] = functools.partial(peer(source, x.shape, thread_count()), x)
            require_equal(name, contestants[name](), expected)
    return contestants


def tiled(peer: Peer, source: Source, side: int, tile: int, halo: int, side_by_side: bool) -> Function:
    """`peer` on a square image in tiles, which its threads either share or take one each."""
    cuts = spans(side, -(-side // tile), halo, 16)
    length = cuts[0].length
    if len(cuts) == 1:
        return peer(source, (1, side, side, 1), thread_count())
    copies = thread_count() if side_by_side else 1
    functions = [peer(source, (1, length, length, 1), thread_count() // copies) for _ in range(copies)]
    tiles, pool = list(itertools.product(cuts, cuts)), ThreadPoolExecutor(copies)

    def run(x: np.ndarray) -> np.ndarray:
        y = np.empty_like(x)

        def share(index: int) -> None:
            for rows, columns in tiles[index::copies]:
                result = functions[index](np.ascontiguousarray(x[:, rows.read, columns.read]))
                y[:, rows.write, columns.write] = result[:, rows.keep, columns.keep]

        list((pool.map if side_by_side else map)(share, range(copies)))
        return y

    return run
