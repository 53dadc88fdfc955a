"""The built-in functions, in modules by topic. Importing one registers its functions."""

from brimpy.engine.functions import (
    absence,
    arithmetic,
    encodings,
    geography,
    netbios,
    networks,
    parsing,
    reflection,
    rhythms,
    rpc,
    text,
    times,
    uris,
)
from brimpy.engine.functions.patterns import grok, regexps
from brimpy.engine.functions.shapes import restructuring, shaping, unflattening

__all__ = [
    "absence",
    "arithmetic",
    "encodings",
    "geography",
    "grok",
    "netbios",
    "networks",
    "parsing",
    "reflection",
    "regexps",
    "restructuring",
    "rhythms",
    "rpc",
    "shaping",
    "text",
    "times",
    "unflattening",
    "uris",
]
