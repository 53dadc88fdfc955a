"""Collecting garbage on the window's thread alone.

Python collects on whichever thread happens to allocate, and a Qt object that is destroyed on another thread than its
own can crash the event loop. A full collection holds every thread for tens of milliseconds, so it waits for a pause.
"""

import gc
from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer

LOOK_MILLISECONDS = 100
LOOKS_IN_A_PAUSE = 20
YOUNG_OBJECTS = 2000
YOUNG_PER_MIDDLE = 5
MIDDLE_OBJECTS = 20_000
"""Parsing a very long query makes objects so fast that five young collections would leave too many for one step."""
MIDDLE_PER_FULL = 3
MIDDLE_PER_FULL_IF_BUSY = 200


def collect_from_event_loop(parent: QObject, is_quiet: Callable[[], bool]) -> None:
    quiet_looks = since_middle = 0

    def look() -> None:
        nonlocal quiet_looks, since_middle
        objects, young_collections, middle_collections = gc.get_count()
        is_at_work = objects >= YOUNG_OBJECTS or not is_quiet()
        quiet_looks = 0 if is_at_work else quiet_looks + 1
        if middle_collections >= (MIDDLE_PER_FULL if quiet_looks >= LOOKS_IN_A_PAUSE else MIDDLE_PER_FULL_IF_BUSY):
            gc.collect()
        elif objects >= YOUNG_OBJECTS:
            since_middle = since_middle + objects if young_collections else objects
            gc.collect(1 if young_collections >= YOUNG_PER_MIDDLE or since_middle >= MIDDLE_OBJECTS else 0)

    gc.freeze()  # What the imports made is there to stay.
    gc.disable()
    timer = QTimer(parent)
    timer.timeout.connect(look)
    timer.start(LOOK_MILLISECONDS)
