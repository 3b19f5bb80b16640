"""The most multiply-adds that this processor can do in a second."""

from benchmarks.timing import milliseconds
from legibly.kernels.compiler import Work, kernel
from legibly.kernels.control import Variable, loop
from legibly.kernels.pool import thread_count
from legibly.kernels.program import Call, Program
from legibly.kernels.target import LANES

CHAINS = 12  # independent sums, enough to fill the pipelines


@kernel
def spin(work: Work) -> None:
    factor = work.scratch.load()
    sums = [Variable((work.scratch + LANES * i).load()) for i in range(CHAINS)]
    for _ in loop(work.stop, start=work.start):
        for total in sums:
            total.set(total.get() * factor + factor)
    for i, total in enumerate(sums):
        (work.scratch + LANES * i).store(total.get())


def peak() -> float:
    turns, program = 10_000_000, Program(thread_count())
    program.add(Call(spin(), turns, scratch=CHAINS * LANES))
    return turns * CHAINS * LANES / (min(milliseconds(program.run) for _ in range(5)) / 1000)
