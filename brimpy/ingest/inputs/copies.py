"""Finding logs that are copies of one another, so that each loads once.

Equal content is not enough, since two hosts may write the same lines. A copy also has the original's place and name.
"""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from brimpy.errors import BrimpyError
from brimpy.formats.options import ReadOptions
from brimpy.ingest.inputs.bundles.members import COPIED_AT_ONCE
from brimpy.ingest.inputs.data_files import DataFile
from brimpy.ingest.inputs.failures import LeftOut

_COMPRESSION = re.compile(r"\.(?:gz|bz2|xz|lz4|zstd?)$", re.IGNORECASE)
_BUNDLE_SUFFIX = re.compile(r"\.(?:zip|tar|tgz|tbz2?|txz)$", re.IGNORECASE)


def uncompressed_name(name: str) -> str:
    return _COMPRESSION.sub("", name)


def copies_among(files: Sequence[DataFile], leave_out: Callable[[LeftOut], None]) -> set[int]:
    """The positions of the files that another holds in full: a log beside its `.gz`, or beside the zip it came from."""
    by_name: dict[str, list[int]] = defaultdict(list)
    for at, file in enumerate(files):
        by_name[_identity(file.name)].append(at)
    groups = list(by_name.values())
    for at, file in enumerate(files):
        for name in _names_if_unpacked(file):
            groups += [[other, at] for other in by_name.get(name, ()) if files[other].bundle is None]
    copies: set[int] = set()
    for first, *others in groups:
        kept = first
        for other in others:
            if kept in copies or other in copies or (pair := _longer_first(files, kept, other)) is None:
                continue
            kept, copy = pair
            copies.add(copy)
            is_repeated = files[copy].name == files[kept].name
            reason = "it is there twice" if is_repeated else f"{files[kept].name} has all of its content"
            leave_out(LeftOut(files[copy].name, reason))
    return copies


def _identity(name: str) -> str:
    return os.path.abspath(uncompressed_name(name))  # noqa: PTH100 - Path.absolute() keeps `..`.


def _names_if_unpacked(file: DataFile) -> list[str]:
    """Programs unpack a bundle beside it, or into a folder of its name."""
    if file.bundle is None:
        return []
    inside = file.name.removeprefix(file.bundle.name)
    folders = (Path(file.bundle.name).parent, _BUNDLE_SUFFIX.sub("", uncompressed_name(file.bundle.name)))
    return [_identity(f"{folder}{inside}") for folder in folders]


def _longer_first(files: Sequence[DataFile], one: int, other: int) -> tuple[int, int] | None:
    """None unless the content of one is the start of the other's, as when a log has grown since it was compressed."""
    try:
        with files[one].opened(ReadOptions()) as left, files[other].opened(ReadOptions()) as right:
            while True:
                ours, theirs = left.stream.read(COPIED_AT_ONCE), right.stream.read(COPIED_AT_ONCE)
                if ours != theirs or not ours:
                    break
    except BrimpyError:
        return None  # The load reports the damage.
    if ours.startswith(theirs):
        return one, other
    return (other, one) if theirs.startswith(ours) else None
