"""The processes that train together under torchrun, or the one that trains alone."""

import gc
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import torch
from torch import distributed

from legibly.network import set_threads, thread_count
from legibly.pytorch.devices import find_device


@dataclass(frozen=True)
class World:
    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def is_leader(self) -> bool:
        """Whether this is the one process that writes files and reports."""
        return self.rank == 0

    def total(self, *numbers: float) -> list[float]:
        """Each number summed over the processes. It returns when all have called it."""
        if self.size == 1:
            return list(numbers)
        tensor = torch.tensor(
            numbers, dtype=torch.float64, device=self.device if self.device.type == "cuda" else "cpu"
        )
        distributed.all_reduce(tensor)
        return tensor.tolist()

    def barrier(self) -> None:
        """Wait until every process has come this far."""
        self.total(0)


def is_leader() -> bool:
    """`World.is_leader`, for use before and after training."""
    return os.environ.get("RANK", "0") == "0"


@contextmanager
def joined_world(device_name: str) -> Iterator[World]:
    device = find_device(device_name)
    with ExitStack() as stack:
        if device.type == "cuda":
            stack.enter_context(torch.cuda.device(device))
        if int(os.environ.get("WORLD_SIZE", 1)) == 1:
            yield World(device)
            return
        if not distributed.is_initialized():
            distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
            stack.callback(distributed.destroy_process_group)
            # DistributedDataParallel lingers in reference cycles and keeps the group's threads alive.
            # One that frees a tensor while Python exits aborts the process.
            stack.callback(gc.collect)
        stack.callback(set_threads, thread_count())
        set_threads(max(thread_count() // int(os.environ.get("LOCAL_WORLD_SIZE", 1)), 1))
        yield World(device, distributed.get_rank(), distributed.get_world_size())
        distributed.barrier()  # so that the last exchange holds no tensor of ours
