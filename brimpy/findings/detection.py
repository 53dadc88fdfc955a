"""A detection, as it is written in YAML."""

import re
from typing import Annotated, Literal, get_args

import msgspec

Severity = Literal["high", "medium", "low"]
HIGH, MEDIUM, LOW = SEVERITIES = get_args(Severity)

Stage = Literal["delivery", "control", "credentials", "discovery", "movement", "exfiltration", "impact", "other"]
OTHER: Stage = "other"

End = Literal["src", "dst"]
TECHNIQUE = re.compile(r"T\d{4}(?:\.\d{3})?")
Technique = Annotated[str, msgspec.Meta(pattern=rf"\A{TECHNIQUE.pattern}\Z")]

USUAL_SUMMARY = "{count:record} matched[, from {src}][ to {dst}]."


class Detection(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """docs/rules.md explains each field."""

    title: Annotated[str, msgspec.Meta(min_length=1)]
    severity: Severity
    query: Annotated[str, msgspec.Meta(min_length=1)]
    techniques: tuple[Technique, ...] = ()
    stage: Stage = OTHER
    meaning: str = ""
    summary: str = USUAL_SUMMARY
    unless: dict[End, str] = {}
    only: dict[End, str] = {}
    yields_to: tuple[str, ...] = ()
    instead_of: str = ""
