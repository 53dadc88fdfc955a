"""Time brimpy beside its peers, check each answer, and print Markdown. The exit status is 1 if an answer is wrong.

Scale 1 is 5 million records and a 1 GB capture. A group named without a scale runs small (0.02) and large (1).
"""

import argparse
import os
import shlex
import sys
import tempfile
from pathlib import Path

from benchmarks import (
    awkward,
    capture_sets,
    captures,
    cluster,
    decryption,
    dig,
    files,
    findings,
    growth,
    live,
    loading,
    payloads,
    queries,
    report,
    s3,
    scans,
    service,
    through_window,
)
from benchmarks.inputs import Inputs

GROUPS = {
    "queries": queries.standard,
    "hunt": queries.hunt,
    "whole-records": queries.whole_records,
    "load": loading.logs,
    "files": files.large_files,
    "start": files.start_up,
    "capture": captures.built_in,
    "capture-sets": capture_sets.ring_buffer,
    "decryption": decryption.https,
    "payloads": payloads.search,
    "findings": findings.findings,
    "analyzers": captures.external,
    "awkward-logs": awkward.logs,
    "awkward-containers": awkward.containers,
    "awkward-captures": awkward.captures,
    "growth": growth.tenfold,
    "follow": live.following,
    "archive": live.archiving,
    "dig": dig.dig,
    "scans": scans.scans,
    "s3": s3.s3,
    "cluster": cluster.queries,
    "service": service.served,
    "window": through_window.window,
}
SMALL_AND_LARGE = (0.02, 1.0)
SHARED = Path(__file__).resolve().parents[2] / "shared"


def selection(text: str) -> list[tuple[str, float]]:
    name, _, scale = text.partition(":")
    if name not in GROUPS or (scale and not float(scale) > 0):
        raise ValueError(text)
    return [(name, each) for each in ([float(scale)] if scale else SMALL_AND_LARGE)]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument(
        "groups", nargs="*", type=selection, metavar="GROUP[:SCALE]", help=f"{', '.join(GROUPS)} (default: all)"
    )
    parser.add_argument("--seed", type=int, default=0, help="of the generated inputs")
    parser.add_argument("--data", type=Path, help="keep the inputs in this folder, and use those already there")
    parser.add_argument("--shared", type=Path, default=SHARED, help="the folder with the generators and sample data")
    options = parser.parse_args()
    if not (options.shared / "tools").is_dir():
        parser.error(f"the generators are not in {options.shared / 'tools'}: give --shared")
    return options


def main() -> int:
    options = parse_options()
    chosen = [each for group in options.groups or map(selection, GROUPS) for each in group]
    sys.stdout.reconfigure(line_buffering=True)
    words = [*(f"{name}:{scale:g}" for name, scale in chosen), "--seed", str(options.seed)]
    print(f"`python -m benchmarks {shlex.join(words)}`\n\n{report.machine()}")
    wrong = 0
    for name, scale in chosen:
        with tempfile.TemporaryDirectory() as temporary:
            scratch = Path(temporary)
            os.environ["BRIMPY_HOME"] = str(scratch / "home")
            data = (options.data or scratch).resolve() / f"seed-{options.seed}"
            inputs = Inputs(options.shared.resolve(), data, scratch, options.seed, scale)
            print(f"\n### {name}, scale {scale:g}\n")
            wrong += report.show(GROUPS[name](inputs))
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
