"""Ctrl-C that arrives where Python can only print and forget it: in a destructor, or a callback from Numba's LLVM."""

from __future__ import annotations

import signal
import sys

_RETRY_SECONDS = 0.01


def repeat_lost_interrupt(lost: sys.UnraisableHookArgs) -> None:
    """For `sys.unraisablehook`. It comes again from a timer, because one that is raised here is lost as well."""
    if lost.exc_type is not KeyboardInterrupt:
        sys.__unraisablehook__(lost)
        return
    import threading

    # A shell's background job ignores SIGINT, and is interrupted by SIGTERM.
    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) is signal.default_int_handler:
            threading.Timer(_RETRY_SECONDS, signal.raise_signal, [number]).start()
            return
