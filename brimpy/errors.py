"""The exceptions that cross package boundaries."""

import warnings


class BrimpyError(Exception):
    """Something a user can put right. Its text names the cause and is shown without a traceback."""


class Cancelled(Exception):
    """The user stopped the work."""


class Doubt(UserWarning):
    """Input was kept as it stands, but may not mean what it was read as. Its text names the place."""


def doubt(message: str) -> None:
    warnings.warn(Doubt(message), stacklevel=2)
