"""Running brimpy with a cap on its processor time and memory. Neither depends on how busy the machine is."""

import subprocess
import sys
import time
import tracemalloc
from contextlib import contextmanager
from dataclasses import dataclass

import pytest

needs_caps = pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")

CPU_SECONDS = 60
"""Enough to compile the kernels too, if that has not been done."""
MEBIBYTE = 1 << 20

# A child's peak memory counts its parent's at the time of the fork, so a small process stands between.
_MEASURE = f"""
import resource, subprocess, sys
resource.setrlimit(resource.RLIMIT_CPU, ({CPU_SECONDS}, {CPU_SECONDS}))
status = subprocess.call([sys.executable, "-m", "brimpy", *sys.argv[1:]])
print(status, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr, end="")
"""


@dataclass(frozen=True)
class Outcome:
    status: int
    output: str
    errors: str


def capped(*words, mebibytes):
    """Fails if the command is stopped for its time, or if it held more memory than given."""
    done = subprocess.run([sys.executable, "-S", "-c", _MEASURE, *map(str, words)], capture_output=True, text=True)
    errors, _, figures = done.stderr.rpartition("\n")
    status, kibibytes = map(int, figures.split())
    assert status >= 0, "it was killed"
    assert kibibytes // 1024 <= mebibytes
    assert "Traceback" not in errors
    return Outcome(status, done.stdout, errors)


@contextmanager
def within(mebibytes):
    """The same caps for code in this process. It sees what Python and NumPy allocate."""
    started = time.thread_time()
    tracemalloc.start()
    try:
        yield
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak <= mebibytes * MEBIBYTE
    assert time.thread_time() - started < CPU_SECONDS
