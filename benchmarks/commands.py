"""The time and peak memory of a whole process."""

import subprocess
import sys

LEGIBLY = sys.executable, "-m", "legibly"

# A process starts with its parent's peak memory to its name, so a small one must be the parent.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(1000 * (time.perf_counter() - start), peak)
"""


def measure(*command: object) -> dict[str, float]:
    """A process's time and peak memory, by their units."""
    output = subprocess.check_output([sys.executable, "-c", _MEASURE, *map(str, command)])
    return dict(zip(["ms", "MB"], map(float, output.split()), strict=True))
