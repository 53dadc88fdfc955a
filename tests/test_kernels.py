import subprocess
import sys

PROGRAM = """
import sys
import numpy as np
from brimpy import kernels

@kernels.kernel
def pick(at):
    return np.ones(3)[at]

kernels._cache_folder = lambda _: kernels.Path(sys.argv[1])
twin = kernels.compiled(pick)
try:
    twin(3)
except IndexError:
    print(twin(2), len(twin.stats.cache_hits), "numba.np.linalg" in sys.modules)
"""


def test_a_cached_kernel_runs_without_setting_up_the_compiler(tmp_path):
    program = tmp_path / "program.py"
    program.write_text(PROGRAM)
    command = [sys.executable, program, tmp_path / "cache"]
    assert subprocess.check_output(command, text=True).split() == ["1.0", "0", "True"]
    assert subprocess.check_output(command, text=True).split() == ["1.0", "1", "False"]
