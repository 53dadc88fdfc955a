"""Writes functions.md, detections.md and log-fields.md from the code: `python docs/build_reference.py`."""

import inspect
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

import brimpy
from brimpy.engine.aggregates.registry import AGGREGATES
from brimpy.engine.functions.registry import HELP
from brimpy.findings.detection import Stage
from brimpy.findings.rules.loading import built_in
from brimpy.findings.site import definition_names, list_names
from brimpy.formats.zeek.header import format_type
from brimpy.model.shapes import row_types
from brimpy.model.types import PRIMITIVES, RecordType
from brimpy.pcap.builtin import LOG_PATHS
from brimpy.pcap.demo.story import write_demo
from brimpy.pcap.protocols.core.logs import PATHS, type_of

PAGE = Path(__file__).with_name("functions.md")
DETECTIONS_PAGE = PAGE.with_name("detections.md")
LOGS_PAGE = PAGE.with_name("log-fields.md")

INTRODUCTION = """\
<!-- Written by build_reference.py. To change an entry, change that function's docstring. -->
# Functions and aggregates

The [language guide](language.md) shows how to use them in queries. Arguments in [brackets] may be left out. A function
that is given the wrong type returns an error value, and the query goes on.
"""


def entry(name: str, help_text: str) -> Iterator[str]:
    description, *examples = inspect.cleandoc(help_text).split(">>> ")
    signature, _, prose = description.partition("\n")
    yield f"### {name}\n\n`{signature}`\n\n{prose.strip()}\n"
    for example in examples:
        expression, _, output = example.strip().partition("\n")
        yield f"```console\n$ brimpy zq -z {shlex.quote('yield ' + expression)}\n{output}\n```\n"


def section(title: str, helps: Mapping[str, str]) -> Iterator[str]:
    yield f"## {title}\n"
    for name in sorted(helps):
        yield from entry(name, helps[name])


def page() -> str:
    functions = {name: text for name, text in HELP.items() if name not in PRIMITIVES}
    casts = ", ".join(f"`{name}`" for name in HELP if name in PRIMITIVES)
    parts = [
        INTRODUCTION,
        " · ".join(f"[{name}](#{name})" for name in sorted(functions)) + " · [aggregates](#aggregates)\n",
        *section("Functions", functions),
        f"## Casts\n\nA primitive type's name is short for a [cast](#cast) to it, as in `ip(host)`: {casts}.\n",
        *section("Aggregates", {name: aggregate.help for name, aggregate in AGGREGATES.items()}),
    ]
    return "\n".join(parts)


def detections_page() -> str:
    lines = [
        "<!-- Written by build_reference.py from brimpy/resources/detections. -->",
        "# Built-in detections\n",
        "[Findings](findings.md) explains them. **Query** in the window opens the query of each.",
    ]
    for stage in get_args(Stage):
        lines += [f"\n## {stage.capitalize()}\n", "| Title | Severity | ATT&CK | Meaning |", "|---|---|---|---|"]
        for each in (detection for detection in built_in() if detection.stage == stage):
            cells = (each.title, each.severity, " ".join(each.techniques), " ".join(each.meaning.split()))
            lines.append(f"| {' | '.join(cells)} |")
    for title, names in (("Lists", list_names()), ("Functions", definition_names())):
        lines += [f"\n## {title}\n", f"`brimpy/resources/site.yaml` defines `{'`, `'.join(names)}`."]
    return "\n".join([*lines, ""])


def log_types() -> dict[str, RecordType]:
    """The logs about flows are built as columns and have no class, so their types are read off the demo capture."""
    found = {path: type_of(kind) for kind, path in PATHS.items()}
    with TemporaryDirectory() as folder:
        write_demo(Path(folder, "demo.pcap"))
        lake = brimpy.open(Path(folder, "lake"))
        lake.load("demo", Path(folder, "demo.pcap"), analyzers=["builtin"])
        for path in LOG_PATHS - found.keys():
            for batch in lake.query(f'_path=="{path}" | fuse | head 1', "demo").batches():
                found[path] = row_types(batch)[0][0]
    return found


def fields_of(record: RecordType, prefix: str = "") -> Iterator[str]:
    for name, kind in record.fields:
        if isinstance(kind, RecordType):
            yield from fields_of(kind, f"{prefix}{name}.")
        elif name != "_path":
            yield f"`{prefix}{name}` {format_type(kind)}"


def logs_page() -> str:
    lines = [
        "<!-- Written by build_reference.py from the logs' declarations. -->",
        "# Each log and its fields\n",
        "Each entry says what one record of the log is, and lists its fields with Zeek's names for their types.",
        "`tunnel` has `ts`, `uid`, `id`, `tunnel_type` and `action`. [Logs](logs.md#arp) has those of `arp`.",
    ]
    about = {path: inspect.cleandoc(kind.__doc__ or "") for kind, path in PATHS.items()}
    for path, record in sorted(log_types().items()):
        described = about.get(path) or f"[Logs](logs.md#{path}) describes it."
        lines.append(f"\n## {path}\n\n{described}\n\n{' · '.join(fields_of(record))}")
    return "\n".join([*lines, ""])


if __name__ == "__main__":
    LOGS_PAGE.write_text(logs_page(), encoding="utf-8", newline="\n")
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
    DETECTIONS_PAGE.write_text(detections_page(), encoding="utf-8", newline="\n")
