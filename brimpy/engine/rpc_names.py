"""The names of Windows' RPC interfaces and their operations, from Microsoft's protocol specifications.

Where Zeek's logs spell one differently, its spelling is used, so that the same queries work on both.
"""

from functools import cache
from importlib.resources import files


@cache
def rpc_interfaces() -> dict[str, tuple[str, dict[int, str]]]:
    """Each UUID's name, and its operations by their numbers.

    In the table, a paragraph is a UUID and a name on one line, and then the operations in order.
    """
    table = files("brimpy.resources").joinpath("rpc_interfaces.txt").read_text("utf-8")
    interfaces = {}
    for paragraph in table.split("\n\n"):
        heading, _, operations = paragraph.partition("\n")
        uuid, _, name = heading.partition(" ")
        interfaces[uuid] = name, _numbered(operations)
    return interfaces


def _numbered(words: str) -> dict[int, str]:
    """They count from 0, as in the specifications. `-` leaves a number out, and `12:` jumps to that number."""
    names = {}
    number = 0
    for word in words.split():
        if word.endswith(":"):
            number = int(word[:-1], 0)
            continue
        if word != "-":
            names[number] = word
        number += 1
    return names
