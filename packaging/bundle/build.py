"""Builds the application for this system into dist/, with Python and every library inside.

usage: python3 packaging/bundle/build.py

Only the Linux build has been tried.
"""

import compileall
import platform
import py_compile
import shutil
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
PACKAGING, ROOT = HERE.parent, HERE.parents[1]
BUILD, DIST = ROOT / "build" / "bundle", ROOT / "dist"
APPLICATION = DIST / "brimpy"
PYTHON = BUILD / "venv" / ("Scripts" if sys.platform == "win32" else "bin") / "python"
VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
NAME = f"brimpy-{VERSION}-{platform.system()}-{platform.machine()}".lower()
EXTRAS = "cluster,kafka,s3,server"
"""pandas serves only the Python API."""


def run(*command: str | Path) -> None:
    if subprocess.run(command, cwd=BUILD).returncode:
        sys.exit(f"failed: {' '.join(map(str, command))}")


def freeze() -> None:
    """In an environment of its own, because PyInstaller takes along whatever a library might import."""
    venv.create(BUILD / "venv", with_pip=True)
    install = (PYTHON, "-m", "pip", "install", "--quiet", "--no-compile", "--prefer-binary")
    run(*install, "--constraint", PACKAGING / "constraints.txt", f"{ROOT}[{EXTRAS}]", "pyinstaller>=6.10,<7")
    for plugin in (BUILD / "venv").rglob("libqgtk3.so"):
        plugin.unlink()  # It would bring this system's GTK, which does not work with another's themes.
    run(PYTHON, "-m", "PyInstaller", "--noconfirm", "--distpath", DIST, "--workpath", BUILD, HERE / "brimpy.spec")
    # Once installed, the folder may be read-only.
    unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
    compileall.compile_dir(APPLICATION / "_internal" / "brimpy", quiet=1, stripdir=DIST, invalidation_mode=unchecked)
    shutil.copy(HERE / "NOTICE.txt", APPLICATION)


def pack_for_linux() -> None:
    shutil.copytree(PACKAGING / "desktop", APPLICATION / "desktop")
    run(PYTHON, "-c", "import pathlib, brimpy.pcap.demo.story as story; story.write_demo(pathlib.Path('demo.pcap'))")
    run(PYTHON, PACKAGING / "check_installed.py", APPLICATION / "brimpy", "demo.pcap")
    run("tar", "--create", "--gzip", "--owner=0", "--group=0", "--file", DIST / f"{NAME}.tar.gz", "-C", DIST, "brimpy")


def pack_for_macos() -> None:
    contents = BUILD / "image"
    shutil.rmtree(contents, ignore_errors=True)
    shutil.copytree(DIST / "brimpy.app", contents / "brimpy.app", symlinks=True)
    shutil.copy(HERE / "NOTICE.txt", contents)
    run("hdiutil", "create", "-ov", "-volname", "brimpy", "-srcfolder", contents, DIST / f"{NAME}.dmg")


def pack_for_windows() -> None:
    run("iscc", f"/DVersion={VERSION}", f"/O{DIST}", f"/F{NAME}", HERE / "brimpy.iss")


if __name__ == "__main__":
    freeze()
    {"darwin": pack_for_macos, "win32": pack_for_windows}.get(sys.platform, pack_for_linux)()
    print(*DIST.glob(f"{NAME}.*"))
