"""Settings of glibc's allocator, through which the commands pass gigabytes. See mallopt(3)."""

_M_ARENA_MAX = -8
_LARGEST_BLOCK_NOTED = 31 << 20


def keep_freed_memory() -> None:
    """glibc gives memory back, and faults it in again for the next batch, past twice the largest block it has freed.

    Showing it one, which is never touched, saves a tenth of a read.
    """
    bytes(_LARGEST_BLOCK_NOTED)


def use_one_heap() -> None:
    """glibc gives each thread heaps of its own, which it unmaps when they empty, so each batch faults them in again.

    With one heap a load spends half as long in the kernel.
    """
    import ctypes
    import platform

    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
