import re
from pathlib import Path

import brimpy

POSSESSIVE_GROUP = re.compile(r"(?<![\\(])\)(?:[*+?]|\{[\d,]+\})\+")


def test_no_pattern_has_a_possessive_group():
    """Debian 12's Python 3.11.2 keeps what the last, failed repetition had consumed. An atomic group is safe."""
    sources = Path(brimpy.__file__).parent.rglob("*.py")
    lines = (line for path in sources for line in path.read_text("utf-8").splitlines())
    patterns = (line for line in lines if re.search(r"""\br[bf]?["']""", line))
    assert list(filter(POSSESSIVE_GROUP.search, patterns)) == []
