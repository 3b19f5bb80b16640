"""Races Legibly against PyTorch, ONNX Runtime and OpenVINO, and prints a Markdown table.

    python -m benchmarks.race [GROUP...]

It exits with 1 if a row is under its floor. docs/performance.md gives the method.
"""

import argparse
import ctypes
import os
import platform
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path

import torch

from benchmarks import imported, layers, networks, processes, shipped
from benchmarks.peak import peak
from benchmarks.peers import AVX2, HAS_BFLOAT16
from benchmarks.timing import OURS, Row
from legibly.kernels.target import CPU, LANES
from legibly.network import ARCHITECTURES, thread_count

BFLOAT16 = "Fastest bfloat16 peer"
COLUMNS = ["Row", "Legibly", "Fastest float32 peer", "Ratio", "Of peak", *[BFLOAT16] * HAS_BFLOAT16]
AVX2_ONLY = {
    "LEGIBLY_CPU": "haswell",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    # Code that PyTorch compiled for AVX-512 would be taken from its usual cache, and give wrong results.
    "TORCHINDUCTOR_CACHE_DIR": str(Path("build/inductor-avx2").absolute()),
}


def each_network(rows: Callable[[str], Iterator[Row]]) -> Iterator[Row]:
    return chain.from_iterable(map(rows, ARCHITECTURES))


# The number in each group is the floor of its rows.
GROUPS: dict[str, Callable[[], Iterator[Row]]] = {
    "shipped": lambda: shipped.inference(1.5),
    "imported": lambda: imported.inference(1.5),
    "imported-training": lambda: imported.training(1.5),
    "training": lambda: each_network(lambda name: networks.training(name, 1.5)),
    "epoch": lambda: processes.epochs(1.5),
    "inference": lambda: each_network(lambda name: networks.inference(name, [0.25, 1, 9], 1.4)),
    "conv": lambda: layers.convolutions(layers.MAIN, 1.1),
    "shapes": lambda: layers.convolutions(layers.OTHER, 0.6),
    "process": processes.deblurring,
    "avx2": lambda: each_network(
        lambda name: chain(networks.training(name, 1.3), networks.inference(name, [1], 1.3))
    ),
}


def cells(row: Row, peak_rate: float) -> dict[str, str]:
    """A row of the table, by column."""

    def figure(name: str) -> str:
        digits = sum(row.median(name) < limit for limit in (100, 10, 0.1))
        spread = f" ±{row.spread(name):.0%}" if len(row.samples[name]) > 1 else ""
        return f"{row.median(name):.{digits}f} {row.unit}{spread}"

    peer = row.fastest_peer()
    result = {
        "Row": f"AVX2: {row.name}" if AVX2 else row.name,
        "Legibly": figure(OURS),
        "Fastest float32 peer": f"{figure(peer)}, {peer}",
        "Ratio": f"**{row.ratio(peer):.2f}×**",
    }
    if peer := row.fastest_peer(bfloat16=True):
        result[BFLOAT16] = f"{figure(peer)}, {peer.removesuffix(' bf16')}, {row.ratio(peer):.2f}×"
    if row.multiply_adds:
        result["Of peak"] = f"{row.multiply_adds / (row.median(OURS) / 1000) / peak_rate:.0%}"
    return result


def print_line(texts: Iterable[str]) -> None:
    print(f"| {' | '.join(texts)} |", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of: {', '.join(GROUPS)}")
    groups = parser.parse_args().groups or [group for group in GROUPS if group != "avx2" or LANES == 16]
    if unknown := set(groups) - set(GROUPS):
        parser.error(f"{min(unknown)} is not one of: {', '.join(GROUPS)}")
    if platform.libc_ver()[0] == "glibc":
        # Keep freed memory, so that PyTorch does not pay for fresh pages at every layer.
        ctypes.CDLL(None).mallopt(-4, 0)  # M_MMAP_MAX
        ctypes.CDLL(None).mallopt(-1, -1)  # M_TRIM_THRESHOLD
    torch.set_num_threads(thread_count())
    peak_rate, failed = peak(), False
    if not AVX2:
        billions = f"{peak_rate / 1e9:.0f} billion multiply-adds a second"
        print(f"Processor `{CPU}`, {thread_count()} threads, with a peak of {billions}.\n")
        print_line(COLUMNS)
        print_line(["---"] * len(COLUMNS))
    for group in groups:
        if group == "avx2" and not AVX2:
            command = [sys.executable, "-m", "benchmarks.race", group]
            failed |= subprocess.run(command, env=os.environ | AVX2_ONLY).returncode != 0
            continue
        for row in GROUPS[group]():
            texts = cells(row, peak_rate)
            print_line(texts.get(column, "") for column in COLUMNS)
            if row.is_under_floor:
                print(f"{row.name} is under its floor of {row.floor}×.", file=sys.stderr)
                failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
