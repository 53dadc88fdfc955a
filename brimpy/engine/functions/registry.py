"""Each function is declared once, by `@function`; the planner, completion and the reference all read this.

A function's docstring is its help: a signature, a description, and `>>>` examples, which run as tests.
"""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from brimpy.model.values import Value
from brimpy.model.vectors import Path, Vector

Implementation = TypeVar("Implementation", bound=Callable[..., Vector])


@dataclass(frozen=True)
class Function:
    name: str
    implementation: Callable[..., Vector]
    """Takes a vector for each argument, all of one length above 0, and gives a vector of that length.

    A call without arguments passes the keyword `length` instead.
    """
    fewest: int
    most: int | None
    help: str
    implied: Path | None = None
    """A field that becomes the first argument when there are fewer than `most`; `()` is `this`."""
    boolean: bool = False
    """A bare call filters instead of yielding."""
    pure: bool = True
    """The same arguments always give the same result."""
    random: bool = False
    """Each row gets a result of its own, so no row can answer for others."""
    types_only: bool = False
    """Its result would be the same with nulls in place of any `opaque` values in its first argument."""
    local: bool = False
    """It reads this machine's files, so a cluster's workers must not run it."""
    check: Callable[[Sequence[Value | None]], None] | None = None
    """Raises a BrimpyError for arguments that can never work. It is given None for those that are not constant."""

    def call(self, arguments: Sequence[Vector], length: int) -> Vector:
        return self.implementation(*arguments) if arguments else self.implementation(length=length)


FUNCTIONS: dict[str, Function] = {}

HELP: dict[str, str] = {}
"""The help of all that is called like a function, including the forms that the planner implements."""


def function(name: str, fewest: int, most: int | None, **traits: Any) -> Callable[[Implementation], Implementation]:
    """Registers the decorated function. `traits` are the optional fields of `Function`."""

    def register(implementation: Implementation) -> Implementation:
        describe(name, implementation.__doc__ or "")
        FUNCTIONS[name] = Function(name, implementation, fewest, most, HELP[name], **traits)
        return implementation

    return register


def describe(name: str, help_text: str) -> None:
    HELP[name] = inspect.cleandoc(help_text)
