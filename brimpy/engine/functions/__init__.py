"""The built-in functions, in modules by topic. Importing one registers its functions."""

from brimpy.engine.functions import (
    absence,
    arithmetic,
    encodings,
    geography,
    grok,
    netbios,
    networks,
    parsing,
    reflection,
    regexps,
    restructuring,
    shaping,
    text,
    times,
    uris,
)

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
    "shaping",
    "text",
    "times",
    "uris",
]
