"""The requests that wait for a database's answers, which come in the same order."""

from collections import deque
from typing import TypeVar

T = TypeVar("T")


class Unanswered(deque[T]):
    may_quote_secret = False
    """Whether any request since none waited has one. After a loss, an error may be paired with the wrong one."""

    def add(self, request: T, has_secret: bool) -> None:
        self.may_quote_secret = has_secret or (self.may_quote_secret and bool(self))
        self.append(request)
