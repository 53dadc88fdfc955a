"""Uses an installed brimpy as a new user would, in an empty folder and with empty settings and caches.

usage: check_installed.py PROGRAM CAPTURE
"""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

PATIENCE_SECONDS = 180
POLL_SECONDS = 1
HARMLESS = "This plugin does not support"
"""The offscreen platform says so of size hints."""


def output_of(program: Path, *words: str) -> str:
    return subprocess.run([program, *words], stdout=subprocess.PIPE, text=True, timeout=PATIENCE_SECONDS).stdout


def expect(wanted: str, program: Path, *words: str) -> None:
    if wanted not in (found := output_of(program, *words)):
        sys.exit(f"`brimpy {' '.join(words)}` printed {found!r}, without {wanted!r}")


def has_records(program: Path, pool: str) -> bool:
    """A pool is listed before its import is committed."""
    return pool in output_of(program, "ls") and bool(output_of(program, "query", "-use", pool, "-z", "head 1"))


def import_in_the_window(program: Path, capture: Path) -> None:
    """Starting it reads the style sheet, icons and built-in queries, and it complains of any that are missing."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    window = subprocess.Popen([program, capture], stderr=subprocess.PIPE, text=True)
    try:
        while window.poll() is None and time.monotonic() < deadline and not has_records(program, capture.name):
            time.sleep(POLL_SECONDS)
        window.send_signal(signal.SIGINT)
        _, errors = window.communicate(timeout=PATIENCE_SECONDS)
    finally:
        window.kill()
    complaints = [line for line in errors.splitlines() if not line.startswith(HARMLESS)]
    if window.returncode or complaints:
        sys.exit("\n".join([f"the window ended with status {window.returncode}", *complaints]))


def check(program: Path, capture: Path) -> None:
    expect("Version: ", program, "-version")
    expect('{n:"7"}', program, "zq", "-z", 'yield grok("%{INT:n}", "7")')
    expect("starter", program, "rules")
    with ZipFile("case.zip", "w", ZIP_DEFLATED) as archive:
        archive.write(capture, capture.name)
    import_in_the_window(program, Path("case.zip"))
    expect("ACCOUNTS-PC", program, "findings", "-use", "case.zip", "-f", "text")
    expect('"self-signed certificate"', program, "query", "-use", "case.zip", "-z", "union(validation_status)")
    expect("packets written", program, "pcap", "packets", "-use", "case.zip", "-w", "dns.pcapng", '_path=="dns"')


if __name__ == "__main__":
    installed, demo = (Path(word).absolute() for word in sys.argv[1:])
    with TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ.update(BRIMPY_HOME=scratch, BRIMPY_LAKE="", XDG_CACHE_HOME=scratch, PYTHONPATH="")
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        check(installed, demo)
        os.chdir(installed.parent)
    print(f"{installed} opened its window and imported {demo.name}")
