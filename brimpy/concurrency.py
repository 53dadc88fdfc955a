"""Cancellation, and running work ahead of its consumer on threads."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

from brimpy.errors import Cancelled

T = TypeVar("T")
R = TypeVar("R")

THREADS = min(os.cpu_count() or 1, 8)
_WORTH_A_THREAD_SECONDS = 0.001
"""Threads with less to do than this lose more in handing over the GIL than they gain."""


class Cancellation(threading.Event):
    """Set from any thread to stop the work that checks it."""

    def check(self) -> None:
        if self.is_set():
            raise Cancelled


def ordered_map(function: Callable[[T], R], items: Iterable[T]) -> Generator[R, None, None]:
    """Like `map`, but on threads and a few items ahead. It pays where `function` releases the GIL.

    Items run in the caller's thread until one has proved slow, so small inputs and `head` start no thread at all.
    """
    remaining = iter(items)
    for item in remaining:
        started = time.perf_counter()
        result = function(item)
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
            pending.append(pool.submit(function, item))
            if len(pending) > THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
