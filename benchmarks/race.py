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
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

import torch

from benchmarks import layers, networks, processes
from benchmarks.peak import peak
from benchmarks.peers import AVX2
from benchmarks.timing import OURS, Row
from legibly.kernels.target import CPU, IS_X86
from legibly.network import ARCHITECTURES, thread_count

AVX2_ONLY = {
    "LEGIBLY_CPU": "haswell",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    # Code that PyTorch compiled for AVX-512 would be taken from its usual cache, and give wrong results.
    "TORCHINDUCTOR_CACHE_DIR": str(Path("build/inductor-avx2").absolute()),
}


def each_network(rows: Callable[[str], Iterator[Row]]) -> Iterator[Row]:
    return chain.from_iterable(map(rows, ARCHITECTURES))


GROUPS: dict[str, Callable[[], Iterator[Row]]] = {
    "training": lambda: each_network(lambda name: networks.training(name, 2, 1.5)),
    "epoch": lambda: processes.epochs(2, 1.5),
    "inference": lambda: each_network(lambda name: networks.inference(name, [0.25, 1, 9], 2, 1.4)),
    "dncnn": lambda: chain(
        networks.inference("DnCNN", [0.25], 2.5, 1.8), networks.training("DnCNN", 2.5, 1.8)
    ),
    "conv": lambda: layers.convolutions(layers.MAIN, 1.5, 1.1),
    "shapes": lambda: layers.convolutions(layers.OTHER, 1, 0.6),
    "process": processes.deblurring,
    "avx2": lambda: each_network(
        lambda name: chain(networks.training(name, 2, 1.3), networks.inference(name, [1], 2, 1.3))
    ),
}


def cells(row: Row, most: float) -> list[str]:
    def figure(name: str | None) -> str:
        if name is None:
            return ""
        digits = sum(row.median(name) < limit for limit in (100, 10, 0.1))
        spread = f" ±{row.spread(name):.0%}" if len(row.samples[name]) > 1 else ""
        return f"{row.median(name):.{digits}f} {row.unit}{spread}"

    peer, rounded = row.fastest_peer(), row.fastest_peer(bfloat16=True)
    standing = "met" if row.ratio >= row.target else "missed" if row.ratio >= row.floor else "UNDER FLOOR"
    return [
        f"AVX2: {row.name}" if AVX2 else row.name,
        figure(OURS),
        f"{figure(peer)}, {peer}",
        f"**{row.ratio:.2f}×**",
        f"{row.target:g}× {standing}",
        f"{figure(rounded)}, {rounded.removesuffix(' bf16')}" if rounded else "",
        f"{row.multiply_adds / (row.median(OURS) / 1000) / most:.0%}" if row.multiply_adds else "",
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of: {', '.join(GROUPS)}")
    groups = parser.parse_args().groups or [group for group in GROUPS if group != "avx2" or IS_X86]
    if unknown := set(groups) - set(GROUPS):
        parser.error(f"{min(unknown)} is not one of: {', '.join(GROUPS)}")
    if platform.libc_ver()[0] == "glibc":
        # Keep freed memory, so that PyTorch does not pay for fresh pages at every layer.
        ctypes.CDLL(None).mallopt(-4, 0)  # M_MMAP_MAX
        ctypes.CDLL(None).mallopt(-1, -1)  # M_TRIM_THRESHOLD
    torch.set_num_threads(thread_count())
    most, failed = peak(), False
    if not AVX2:
        print(f"{CPU}, {thread_count()} threads, peak {most / 1e9:.0f} billion multiply-adds a second\n")
        print("| Row | Legibly | Fastest float32 peer | Ratio | Target | Fastest bfloat16 peer | Of peak |")
        print("|---|---|---|---|---|---|---|", flush=True)
    for group in groups:
        if group == "avx2" and not AVX2:
            command = [sys.executable, "-m", "benchmarks.race", group]
            failed |= subprocess.run(command, env=os.environ | AVX2_ONLY).returncode != 0
            continue
        for row in GROUPS[group]():
            print(f"| {' | '.join(cells(row, most))} |", flush=True)
            failed |= row.ratio < row.floor
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
