import gc
import threading
import weakref

from PySide6.QtCore import QObject

from brimpy.ui.garbage import YOUNG_OBJECTS, collect_from_event_loop


def test_a_cycle_is_freed_on_the_window_s_thread_however_much_another_allocates(qtbot):
    parent, kept, freed_on = QObject(), [], []
    gc.enable()
    collect_from_event_loop(parent, lambda: True)
    gc.unfreeze()
    garbage = QObject()
    garbage.itself = garbage
    weakref.finalize(garbage, lambda: freed_on.append(threading.current_thread()))
    del garbage
    worker = threading.Thread(target=lambda: kept.extend([] for _ in range(20 * YOUNG_OBJECTS)))
    worker.start()
    worker.join()
    qtbot.waitUntil(lambda: bool(freed_on), timeout=60_000)
    assert freed_on == [threading.main_thread()]
