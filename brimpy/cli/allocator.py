"""A setting of the C library's allocator, for commands whose threads pass gigabytes through it."""

import ctypes
import platform

_M_ARENA_MAX = -8


def use_one_heap() -> None:
    """glibc gives each thread heaps of its own, which it unmaps when they empty, so each batch faults them in again.

    With one heap a load spends half as long in the kernel. See mallopt(3).
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
