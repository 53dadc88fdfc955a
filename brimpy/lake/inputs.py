"""The files behind the arguments of a load."""

from collections.abc import Iterable
from pathlib import Path

from brimpy.errors import BrimpyError
from brimpy.formats.input import STANDARD_INPUT
from brimpy.formats.remote import is_url, names_behind


def files_in(folder: Path) -> list[Path]:
    """At any depth, in order of name, leaving out hidden ones."""
    found = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return [path for path in found if not any(part.startswith(".") for part in path.relative_to(folder).parts)]


def expand(arguments: Iterable[str]) -> list[str]:
    """Folders and S3 prefixes become their files. A name that is not there is an error before any is read."""
    names = []
    for argument in arguments:
        path = Path(argument)
        if is_url(argument):
            names += names_behind(argument)
        elif argument == STANDARD_INPUT or (path.exists() and not path.is_dir()):
            names.append(argument)
        elif not path.exists():
            raise BrimpyError(f"{argument}: no such file or folder")
        elif inside := files_in(path):
            names += map(str, inside)
        else:
            raise BrimpyError(f"{argument}: the folder holds no files")
    return names
