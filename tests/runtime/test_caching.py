import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from brimpy.errors import Cancelled
from brimpy.runtime.caching import Recollection, cached_property
from brimpy.runtime.concurrency import Cancellation


def test_two_threads_work_out_the_property_of_two_instances_at_once():
    both_inside = threading.Barrier(2, timeout=30)

    class Thing:
        @cached_property
        def place(self):
            return both_inside.wait()

    things = [Thing(), Thing()]
    with ThreadPoolExecutor(2) as pool:
        assert set(pool.map(lambda thing: thing.place, things)) == {0, 1}
    assert {thing.place for thing in things} == {0, 1}


def test_a_second_asker_waits_for_the_first_and_can_give_up():
    results, started, finish = Recollection(1), threading.Event(), threading.Event()

    def slow():
        started.set()
        finish.wait(30)
        return "first"

    impatient = Cancellation()
    impatient.set()
    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(results.recall, "key", slow, Cancellation())
        started.wait(30)
        second = pool.submit(results.recall, "key", lambda: "second", Cancellation())
        with pytest.raises(Cancelled):
            results.recall("key", lambda: "third", impatient)
        finish.set()
    assert (first.result(), second.result()) == ("first", "first")


def test_failed_work_is_done_again_and_only_the_latest_results_stay():
    results = Recollection(1)
    with pytest.raises(ZeroDivisionError):
        results.recall("a", lambda: 1 / 0, Cancellation())
    assert [results.recall(key, key.upper, Cancellation()) for key in "ab"] == ["A", "B"]
    assert ("a" in results, "b" in results) == (False, True)
