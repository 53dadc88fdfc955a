"""Ctrl-C that arrives where Python does not pass it on as it is."""

from __future__ import annotations

import signal
import sys

_RETRY_SECONDS = 0.01


def repeat_lost_interrupt(lost: sys.UnraisableHookArgs) -> None:
    """For `sys.unraisablehook`: in a destructor, or a callback from Numba's LLVM, Python can only print and forget it.

    It comes again from a timer, because one that is raised here is lost as well.
    """
    if lost.exc_type is not KeyboardInterrupt:
        sys.__unraisablehook__(lost)
        return
    import threading

    # A shell's background job ignores SIGINT, and is interrupted by SIGTERM.
    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) is signal.default_int_handler:
            threading.Timer(_RETRY_SECONDS, signal.raise_signal, [number]).start()
            return


def stems_from_interrupt(error: BaseException | None) -> bool:
    """During an import it may come wrapped, as in a RuntimeError while a class is being made."""
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__cause__ or error.__context__
    return error is not None
