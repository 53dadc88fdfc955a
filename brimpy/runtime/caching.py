"""Things that are worked out once."""

import functools
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, TypeVar, cast

from brimpy.runtime.concurrency import Cancellation

__all__ = ["Recollection", "cached_property"]

T = TypeVar("T")
_WAIT_SECONDS = 0.05

if TYPE_CHECKING:
    from functools import cached_property  # noqa: TID251
else:

    class cached_property(functools.cached_property):  # noqa: TID251
        """As in Python 3.12. In 3.11 all instances share one lock, so threads take turns, and can deadlock."""

        def __get__(self, instance: object, owner: type | None = None) -> Any:
            if instance is None:
                return self
            value = vars(instance)[self.attrname] = self.func(instance)
            return value


class Recollection:
    """The latest results by key, for work with arguments that its result does not depend on."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._results: OrderedDict[Hashable, object] = OrderedDict()
        self._under_way: set[Hashable] = set()
        self._news = threading.Condition()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._results

    def recall(self, key: Hashable, work: Callable[[], T], cancellation: Cancellation) -> T:
        """If another thread is doing the same work, wait for its result."""
        with self._news:
            while key in self._under_way:
                cancellation.check()
                self._news.wait(_WAIT_SECONDS)
            if key in self._results:
                self._results.move_to_end(key)
                return cast(T, self._results[key])
            self._under_way.add(key)
        try:
            result = work()
            with self._news:
                self._results[key] = result
                if len(self._results) > self._most:
                    self._results.popitem(last=False)
            return result
        finally:
            with self._news:
                self._under_way.remove(key)
                self._news.notify_all()
