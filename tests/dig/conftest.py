import json
from pathlib import Path

import pytest

from brimpy.cli.main import main


@pytest.fixture
def dig(tmp_path, monkeypatch, capsys):
    """Runs in a folder of its own and gives standard output. `dig.errors` is what else was said."""
    monkeypatch.chdir(tmp_path)

    def run(*words, status=0):
        outcome = main(["dig", *words])
        output, run.errors = capsys.readouterr()
        assert outcome == status, run.errors
        return output

    def rows(*words, status=0):
        source, *flags = words
        return [json.loads(line) for line in run(source, "--json", *flags, status=status).splitlines()]

    def counts(*words, status=0):
        return {";".join(row["bucket"]): row["count"] for row in rows(*words, status=status)}

    def write(name, *messages):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        lines = (each if isinstance(each, bytes) else json.dumps(each).encode() for each in messages)
        Path(name).write_bytes(b"".join(line + b"\n" for line in lines))
        return name

    run.rows, run.counts, run.write = rows, counts, write
    return run
