"""The tab-separated logs that Zeek writes."""

from brimpy.formats.zeek.header import joinable
from brimpy.formats.zeek.reader import read
from brimpy.formats.zeek.writer import write

__all__ = ["joinable", "read", "write"]
