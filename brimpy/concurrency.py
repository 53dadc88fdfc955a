"""Cancellation, giving way to the window, and running work ahead of its consumer on threads."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain, islice
from typing import TypeVar

from brimpy.errors import Cancelled

T = TypeVar("T")
R = TypeVar("R")

THREADS = min(os.cpu_count() or 1, 8)
_LONGEST_CLAIM_SECONDS = 0.1
_WORTH_A_THREAD_SECONDS = 0.001
"""Threads with less to do than this lose more in handing over the GIL than they gain."""


class _RightOfWay:
    """Threads share the interpreter equally, so beside three busy ones a window would take four times as long to draw.

    Work waits between its steps while the main thread has claimed the interpreter, but never for long.
    """

    def __init__(self) -> None:
        self._released = threading.Event()
        self._until = 0.0

    @contextmanager
    def claimed(self) -> Iterator[None]:
        self._released.clear()
        self._until = time.monotonic() + _LONGEST_CLAIM_SECONDS
        try:
            yield
        finally:
            self._until = 0.0
            self._released.set()

    def give(self) -> None:
        if (left := self._until - time.monotonic()) > 0 and threading.current_thread() is not threading.main_thread():
            self._released.wait(left)


right_of_way = _RightOfWay()


class Cancellation(threading.Event):
    """Set from any thread to stop the work that checks it."""

    def check(self) -> None:
        right_of_way.give()
        if self.is_set():
            raise Cancelled


def ordered_map(function: Callable[[T], R], items: Iterable[T]) -> Generator[R, None, None]:
    """Like `map`, but on threads and a few items ahead. It pays where `function` releases the GIL.

    Items run in the caller's thread until one has proved slow, so small inputs and `head` start no thread at all.
    """

    def run(item: T) -> R:
        right_of_way.give()
        return function(item)

    remaining = iter(items)
    for item in remaining:
        started = time.perf_counter()
        result = run(item)
        is_slow = time.perf_counter() - started > _WORTH_A_THREAD_SECONDS
        yield result
        if is_slow:
            break
    second = list(islice(remaining, 1))
    if not second:
        return
    pool = ThreadPoolExecutor(THREADS, thread_name_prefix="brimpy")
    pending: deque[Future[R]] = deque()
    try:
        for item in chain(second, remaining):
            pending.append(pool.submit(run, item))
            if len(pending) > THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
