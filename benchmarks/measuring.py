"""Time and peak memory, of whole commands and of calls in a running process."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

import psutil

Command = Sequence[str | Path]

BRIMPY = (sys.executable, "-m", "brimpy")
NOWHERE = Path(os.devnull)
MOST_RUNS = 3
ENOUGH_SECONDS = 1.0
SAMPLE_SECONDS = 0.1
PATIENCE_SECONDS = 3600


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int


@dataclass(frozen=True)
class Answer:
    """A text's lines, in any order. Zed keeps Zeek's `(empty)` as text, which here counts as the empty string."""

    lines: int
    digest: int

    @classmethod
    def of(cls, path: Path) -> "Answer":
        lines = digest = 0
        is_zeek_log = False
        with path.open("rb") as file:
            for line in file:
                lines += 1
                is_zeek_log = is_zeek_log or line.startswith(b"#separator")
                if is_zeek_log:  # Zed writes the empty string as nothing, and escapes the text.
                    digest += zlib.crc32(line.replace(b"(empty)", b"").replace(rb"\x28empty)", b""))
                else:
                    digest += zlib.crc32(line.replace(b'"(empty)"', b'""'))
        return cls(lines, digest)


def installed(peer: str) -> bool:
    return shutil.which(peer) is not None


def text_of(command: Command) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=PATIENCE_SECONDS).stdout


def typical(measure: Callable[[], Cost]) -> Cost:
    """The median of a few runs, or one run of something slow."""
    costs = [measure()]
    while len(costs) < MOST_RUNS and sum(cost.seconds for cost in costs) < ENOUGH_SECONDS:
        costs.append(measure())
    return Cost(statistics.median(cost.seconds for cost in costs), max(cost.peak_bytes for cost in costs))


def run(command: Command, output: Path = NOWHERE, folder: Path | None = None) -> Cost:
    with output.open("wb") as sink, tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=sink, stderr=errors, cwd=folder)
        # `wait` with a timeout polls, which would blur short times. zq can ignore anything but a kill.
        watchdog = threading.Timer(PATIENCE_SECONDS, process.kill)
        watchdog.start()
        try:
            with _sampling(process.pid) as sizes:
                status = process.wait()
                seconds = time.perf_counter() - started
        finally:
            watchdog.cancel()
            process.kill()
        if status:
            errors.seek(0)
            raise SystemExit(f"{command} ended with status {status}: {errors.read().decode(errors='replace')}")
    return Cost(seconds, max(sizes, default=0))


def run_repeatedly(command: Command, output: Path = NOWHERE) -> Cost:
    return typical(lambda: run(command, output))


class RunningProcess(ProcessPoolExecutor):
    """A second interpreter, so that a library's memory is measured apart from the harness's."""

    def __init__(self) -> None:
        super().__init__(1, get_context("spawn"))
        self._pid = self.call(os.getpid)

    def call(self, function: Callable, *arguments: object):
        return self.submit(function, *arguments).result()

    def time(self, function: Callable, *arguments: object) -> Cost:
        with _sampling(self._pid) as sizes:
            seconds = self.call(_timed, function, *arguments)
        return Cost(seconds, max(*sizes, 0, _resident_bytes(self._pid)))

    def time_warm(self, function: Callable, *arguments: object) -> Cost:
        self.call(function, *arguments)
        return typical(lambda: self.time(function, *arguments))


def _timed(function: Callable, *arguments: object) -> float:
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started


@contextmanager
def _sampling(pid: int) -> Iterator[list[int]]:
    sizes, ended = [], threading.Event()

    def sample() -> None:
        while not ended.wait(SAMPLE_SECONDS):
            sizes.append(_resident_bytes(pid))

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield sizes
    finally:
        ended.set()
        thread.join()


def _resident_bytes(pid: int) -> int:
    """Of a process and its descendants."""
    total = 0
    with suppress(psutil.NoSuchProcess):
        root = psutil.Process(pid)
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
    return total
