import os
import shutil
import subprocess
import sys

import pytest

SOURCES = {
    "limits/__init__.py": "",
    "limits/sizes.py": "import numpy as np\nSTEP = 1\nTABLE = np.array([10, 20])\nBASE = 100\n",
    "helping/__init__.py": "",
    "helping/sums.py": """
from brimpy.runtime.kernels import kernel
from limits.sizes import BASE

@kernel
def base():
    return BASE + 0
""",
    "loop.py": """
from brimpy.runtime.kernels import entry_kernel
from helping.sums import base
from limits import sizes
from limits.sizes import TABLE

@entry_kernel(compile_from=0)
def pick(at):
    return base() + TABLE[at] + sizes.STEP
""",
    "program.py": """
from brimpy.runtime import compiler, kernels
from loop import pick

run = kernels.prepared(pick, 1)
""",
}
NOTICE = "brimpy: compiling the loops that read large files; this is needed once\n"


def run(folder, cache, code="print(run(1))"):
    """What the code prints, and what it says on standard error."""
    # Without bytecode files, which would hide an edit made within the same second.
    command = [sys.executable, "-B", "-c", f"from program import *\n{code}"]
    caches = {"XDG_CACHE_HOME": str(cache), "HOME": str(cache), "WIN_PD_OVERRIDE_LOCAL_APPDATA": str(cache)}
    done = subprocess.run(command, cwd=folder, env=os.environ | caches, capture_output=True, text=True, check=True)
    return done.stdout.strip(), done.stderr


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    cache = tmp_path_factory.mktemp("cache")
    for name, text in SOURCES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    assert run(folder, cache) == ("121", NOTICE)
    return folder, cache


@pytest.fixture
def project(first_run, tmp_path):
    """Another copy of the sources, and the cache that the first copy filled."""
    folder, cache = first_run
    return shutil.copytree(folder, tmp_path / "sources"), cache


def test_the_same_sources_elsewhere_are_not_compiled_again_and_check_their_bounds(project):
    code = "try:\n    run(2)\nexcept IndexError:\n    print(run(1), len(run.stats.cache_hits))"
    assert run(*project, code) == ("121 1", "")


@pytest.mark.parametrize(
    ("file", "old", "new", "answer"),
    [
        ("limits/sizes.py", "STEP = 1", "STEP = 2", "122"),
        ("limits/sizes.py", "20]", "30]", "131"),
        ("limits/sizes.py", "BASE = 100", "BASE = 200", "221"),
        ("helping/sums.py", "+ 0", "+ 5", "126"),
    ],
)
def test_a_change_in_another_package_is_compiled_in(project, file, old, new, answer):
    path = project[0] / file
    path.write_text(path.read_text().replace(old, new))
    assert run(*project) == (answer, NOTICE)


def test_a_listener_hears_instead_of_the_user_and_can_stop_the_compiler(project, tmp_path):
    code = "import sys\nwith compiler.while_compiling(lambda: sys.exit(print('heard'))):\n    run(0)"
    assert run(project[0], tmp_path / "empty", code) == ("heard", "")


def test_the_host_compiles_its_own_functions_unannounced(project):
    assert run(*project, "import numba\nprint(numba.njit(lambda x: x + 1)(1))") == ("2", "")


def test_a_kernel_runs_where_no_cache_can_be_written(project, tmp_path):
    (tmp_path / "file").touch()
    assert run(project[0], tmp_path / "file") == ("121", NOTICE)


def test_a_module_that_has_moved_unchanged_is_compiled_again(project):
    folder, _ = project
    (folder / "loop.py").rename(folder / "helping/loop.py")
    (folder / "program.py").write_text(SOURCES["program.py"].replace("from loop", "from helping.loop"))
    assert run(*project) == ("121", NOTICE)
