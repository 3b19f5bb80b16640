"""The built-in networks: inference and a step of training."""

import functools
import math
from collections.abc import Iterator

import numpy as np
import torch

from benchmarks.peers import HAS_BFLOAT16, Source, channels_first, inference_peers, tiled, twin_of
from benchmarks.timing import OURS, ROUNDS, Contestant, Row, milliseconds, race, require_equal
from legibly.blocks import L2_LOSS
from legibly.network import ARCHITECTURES, Gradients, Model, Network, Preprocessing, thread_count
from legibly.network.geometry import geometries, multiply_adds, tile_halo

SIDES = {0.25: 512, 1: 1024, 9: 3008}  # by megapixels
BATCH = 16, 64, 64, 1
AS_IS = Preprocessing(value_range=(0, 1))


def random(*shape: int, seed: int = 0) -> np.ndarray:
    return np.random.default_rng(seed).random(shape, np.float32)


def work(network: Network, shape: tuple[int, ...]) -> float:
    return multiply_adds(network, geometries(network, shape)) * math.prod(shape[:3])


def inference(name: str, megapixels: list[float], floor: float) -> Iterator[Row]:
    model = Model(ARCHITECTURES[name](), AS_IS)
    source = Source.of(model)
    halo = tile_halo(model.network, geometries(model.network, BATCH))
    halo = -(-halo // 16) * 16 if name == "unet" else halo
    best: dict[str, tuple[int, bool]] = {}
    for size in megapixels:
        side = SIDES[size]
        x = random(1, side, side, 1)
        expected = model(x)
        contestants: dict[str, Contestant] = {OURS: functools.partial(model, x)}
        for label, peer in inference_peers().items():
            # Each peer tries whole images and tiles. What wins at one megapixel serves for more, and
            # what wins for PyTorch serves for its compiled form.
            ways = [(SIDES[9], False)] + [
                (tile, side_by_side)
                for tile in (128, 256, 512)
                for side_by_side in ([False] if "PyTorch" in label else [False, True])
                if 8 * halo <= tile < side
            ]
            if size > 1 or "compiled" in label:
                ways = [best[label.removesuffix(" compiled")]]
            runs = {
                way: functools.partial(tiled(peer, source, side, way[0], halo, way[1]), x) for way in ways
            }
            for run in runs.values():
                require_equal(label, run(), expected)
            best[label] = min(ways, key=lambda way: milliseconds(runs[way])) if len(ways) > 1 else ways[0]
            contestants[label] = runs[best[label]]
        row = Row(f"Inference, {name}, {size} MP", floor, multiply_adds=work(model.network, x.shape))
        yield race(row, contestants, rounds=3 if size > 1 else 5)


def training(name: str, floor: float) -> Iterator[Row]:
    yield training_step(Row(f"Training step, {name}", floor), ARCHITECTURES[name](), BATCH)


def training_step(row: Row, network: Network, shape: tuple[int, ...], rounds: int = ROUNDS) -> Row:
    """Forward, backward and SGD with momentum, on a batch of that shape."""
    x, label = random(*shape), random(*geometries(network, shape)[network.output].shape, seed=1)
    row.multiply_adds = 3 * work(network, shape)
    variants = {"PyTorch": {}, "PyTorch compiled": {"compiled": True}}
    if HAS_BFLOAT16:
        variants["PyTorch bf16"] = {"bfloat16": True}
    steps = {OURS: our_step(network.copy(), x, label)}
    steps |= {peer: pytorch_step(network, x, label, **options) for peer, options in variants.items()}
    losses = {peer: np.array([step() for _ in range(3)]) for peer, step in steps.items()}
    for peer in variants:
        require_equal(peer, losses[peer], losses[OURS])
    return race(row, steps, rounds)


def optimiser(parameters) -> torch.optim.SGD:
    return torch.optim.SGD(parameters, lr=1e-4, momentum=0.9, weight_decay=5e-4, fused=True)


def our_step(network: Network, x: np.ndarray, label: np.ndarray) -> Contestant:
    gradients = Gradients(network.with_loss(L2_LOSS))
    parameters = {name: torch.from_numpy(array) for name, array in network.weights.items()}
    sgd = optimiser(parameters.values())

    def step() -> float:
        torch.set_num_threads(1)
        loss, found = gradients(x, label, scale=1 / (len(x) * label.shape[3]))  # the mean, as in PyTorch
        for name, parameter in parameters.items():
            parameter.grad = torch.from_numpy(found[name])
        sgd.step()
        torch.set_num_threads(thread_count())
        return loss

    return step


def pytorch_step(
    network: Network, x: np.ndarray, label: np.ndarray, compiled=False, bfloat16=False
) -> Contestant:
    twin, inputs, labels = twin_of(network), channels_first(x), channels_first(label)
    forward, sgd = torch.compile(twin, dynamic=False) if compiled else twin, optimiser(twin.parameters())

    def step() -> float:
        sgd.zero_grad()
        with torch.autocast("cpu", enabled=bfloat16):
            loss = torch.nn.functional.mse_loss(forward(inputs), labels)
        loss.backward()
        sgd.step()
        return loss.item()

    return step
