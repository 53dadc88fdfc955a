"""Writes a file that the user asked for."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import BinaryIO

from brimpy.errors import BrimpyError
from brimpy.formats.output import replacing
from brimpy.pcap.catalog import StoredCapture


def saving(path: Path, evidence: Iterable[StoredCapture]) -> AbstractContextManager[BinaryIO]:
    """The file appears whole or not at all, and never in the place of a capture that a pool depends on."""
    if path.exists() and any(capture.is_at(path) for capture in evidence):
        raise BrimpyError(f"{path} is an imported capture, and will not be overwritten")
    return replacing(path)
