"""brimpy from Python: `brimpy.open(lake).query(text)` and `brimpy.query(text, *files)`."""

import os
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from brimpy.engine.file_sources import LocalCatalog, files_source
from brimpy.engine.json_arrays import streaming_arrays
from brimpy.engine.query import needs_input, plan_query, run_query
from brimpy.engine.sources import ONE_NULL
from brimpy.engine.spool import Spool
from brimpy.errors import doubt
from brimpy.formats.interchange.python import Error, to_python
from brimpy.formats.interchange.tables import to_table
from brimpy.formats.options import ReadOptions
from brimpy.ingest.inputs.gathering import Inputs
from brimpy.ingest.inputs.options import InputOptions
from brimpy.ingest.loading import LoadSettings, load
from brimpy.ingest.shaping import Shaping
from brimpy.lake.history.metadata import Note, PoolKey
from brimpy.lake.lake import Lake
from brimpy.lake.revisions import parse_revision
from brimpy.model.combine import concat
from brimpy.model.values import from_values, to_values
from brimpy.model.vectors import Vector
from brimpy.runtime.extras import needing_extra
from brimpy.runtime.recursion import explaining_recursion
from brimpy.service.opening import open_lake

if TYPE_CHECKING:
    import distributed
    import pandas

    from brimpy.workbench.cases.findings import Verdict
    from brimpy.workbench.views.case import Case

__all__ = ["Connection", "Error", "Result", "open", "query"]


class Result:
    """A query's values. They are computed as they are read, and kept, on disk if need be, to be read again."""

    def __init__(self, batches: Iterator[Vector]) -> None:
        self._pending = batches
        self._kept = Spool()
        self._failure: BaseException | None = None
        # So that a `load` happens, and a missing file is reported, whether or not the result is looked at.
        self._fetch()

    def __iter__(self) -> Iterator[Any]:
        for batch in self.batches():
            with explaining_recursion():
                values = to_python(batch)
            yield from values

    def batches(self) -> Iterator[Vector]:
        for at in count():
            if at == len(self._kept) and not self._fetch():
                return
            yield self._kept[at]

    @explaining_recursion()
    def to_arrow(self) -> pa.Table:
        return to_table(concat(self.batches()))

    def to_pandas(self) -> "pandas.DataFrame":
        with needing_extra("pandas", "to_pandas()"):
            import pandas
        table = self.to_arrow()
        return pandas.DataFrame({name: _series(table[name]) for name in table.column_names})

    @explaining_recursion()
    def _fetch(self) -> bool:
        """A query that failed keeps failing, so that a second look cannot mistake part of the result for all."""
        if self._failure:
            raise self._failure
        try:
            if (batch := next(self._pending, None)) is not None:
                self._kept.append(batch)
        except BaseException as error:
            self._failure = error
            raise
        return batch is not None


def _series(column: pa.ChunkedArray) -> "pandas.Series":
    import pandas

    if pa.types.is_nested(column.type):
        return pandas.Series(column.to_pylist(), dtype=object)
    if pa.types.is_integer(column.type) and column.null_count:
        # NumPy's integers have no null, and floats would round large counts.
        return column.to_pandas(types_mapper=pandas.ArrowDtype)
    return column.to_pandas()


class Connection:
    """An open lake. `lake` has the rest of what the commands do: branch, merge, revert and so on."""

    def __init__(self, lake: Lake) -> None:
        self.lake = lake

    def pools(self) -> list[str]:
        return [pool.name for pool in self.lake.pools()]

    @explaining_recursion()
    def query(self, text: str, use: str | None = None, cluster: "str | distributed.Client | None" = None) -> Result:
        """`use` is the `pool` or `pool@branch` that a query with no `from` reads.

        `cluster` is the address of a Dask scheduler, or a client of one, whose workers then scan and aggregate.
        """
        revision = parse_revision(self.lake, use) if use else None
        if cluster is None:
            return Result(self.lake.query(text, revision))
        from brimpy.cluster.query import query_on_cluster

        return Result(query_on_cluster(cluster, self.lake, text, revision))

    def passwords(self, use: str, query: str = '_path=="login" and (cleartext==true or decrypted==true)') -> Result:
        """The login records that a query gives, each with a `password` that is read from the pool's captures.

        It is None where none was sent in the clear or decrypted. Nothing is written to the lake.
        """
        from brimpy.evidence.passwords import reveal_passwords, with_password

        revision = parse_revision(self.lake, use)
        records = [record for batch in self.lake.query(query, revision) for record in to_values(batch)]
        revealed = list(map(with_password, records, reveal_passwords(self.lake, revision, records)))
        return Result(iter([from_values(revealed)] if revealed else []))

    def save_files(self, use: str, folder: str | Path, query: str = '_path=="files"') -> Result:
        """Save the files behind a query's records, as `brimpy pcap files` does, and give the rows of their list.

        Files that are incomplete, or could not be saved, are told as a warning.
        """
        from brimpy.evidence.files.several import save_files

        revision = parse_revision(self.lake, use)
        saved = save_files(self.lake, revision, self.lake.query(query, revision), Path(folder))
        if saved.warnings:
            doubt("; ".join([saved.message, *saved.warnings]))
        return Result(iter([saved.records()]))

    def search(self, use: str, pattern: str | Path, kind: str = "text", where: str | None = None) -> Result:
        """A record for each flow whose payload holds a pattern, as `brimpy pcap search` gives.

        `kind` is "text", "hex", "regexp" or "yara". `where` is a query, and only the flows behind its records are
        searched. What could not be read, such as encrypted flows, is told as a warning after the last record.
        """
        from brimpy.evidence.search import PayloadSearch, sought_of

        revision = parse_revision(self.lake, use)
        chosen = None if where is None else self.lake.query(where, revision)
        searching = PayloadSearch(self.lake, revision, sought_of(pattern, kind), chosen)

        def records() -> Iterator[Vector]:
            yield from searching.records()
            for warning in searching.coverage.warnings:
                doubt(warning)

        return Result(records())

    def findings(self, use: str, rules: str | Path | Sequence[str | Path] = (), dismissed: bool = False) -> Result:
        """What happened, the most important first, as `brimpy findings` gives.

        `rules` are files or folders of detections, Sigma or YARA rules. One that cannot be used is told as a warning.
        """
        from brimpy.workbench.cases.opening import notes_on

        case, verdict = self._judged(use, rules)
        records = verdict.records(notes_on(case), dismissed)
        return Result(iter([from_values(records)] if records else []))

    def sweep(self, use: str, indicators: str | Path | Sequence[str], once: bool = False) -> Result:
        """A record for each indicator that was seen, as `brimpy sweep` gives.

        `indicators` is a `Path` or the name of a file, or else any text or list of texts that holds them.
        """
        from brimpy.findings.indicators.lists import read_list
        from brimpy.workbench.cases.opening import open_case
        from brimpy.workbench.searching.sweeps import SweepJob, required_indicators

        if isinstance(indicators, Path) or (isinstance(indicators, str) and os.path.isfile(indicators)):  # noqa: PTH113
            listed = required_indicators(read_list(Path(indicators)), str(indicators))
        else:
            listed = required_indicators(
                indicators if isinstance(indicators, str) else "\n".join(indicators), "the text"
            )
        case = open_case(self.lake, parse_revision(self.lake, use))
        job = SweepJob(listed, case.facts, case.batches, keeps=not once)
        batches = list(job.records())
        for warning in job.coverage.warnings:
            doubt(warning)
        return Result(iter(batches))

    def report(self, use: str, path: str | Path, rules: str | Path | Sequence[str | Path] = ()) -> None:
        """Write the HTML file that `brimpy report` writes."""
        from brimpy.workbench.cases.opening import notes_on
        from brimpy.workbench.cases.reporting import report_on, save_report

        case, verdict = self._judged(use, rules)
        save_report(report_on(case, verdict, notes_on(case)), Path(path), case)

    def _judged(self, use: str, rules: str | Path | Sequence[str | Path]) -> "tuple[Case, Verdict]":
        from brimpy.workbench.cases.findings import verdict_of
        from brimpy.workbench.cases.opening import open_case

        case = open_case(self.lake, parse_revision(self.lake, use))
        verdict = verdict_of(case, list(map(Path, [rules] if isinstance(rules, str | Path) else rules)))
        for problem in verdict.problems:
            doubt(problem)
        return case, verdict

    @explaining_recursion()
    def load(
        self,
        use: str,
        *files: str | Path,
        orderby: str = "ts:desc",
        message: str = "",
        json_elements: bool | None = None,
        typed: bool | None = None,
        shaper: str = "",
        password: str | Sequence[str] = (),
        analyzers: Sequence[str] = (),
        skip_bad: bool = False,
        keylog: str | Path | Sequence[str | Path] = (),
    ) -> str:
        """Load logs, other data and captures into `pool` or `pool@branch`, as `brimpy load` does.

        A new pool gets `orderby`. Gives the id of the last commit. What is left out or skipped is told as a warning.
        `keylog` names files of TLS keys. Without a capture among the `files`, they are for those that the pool has.
        """
        reading = ReadOptions(
            on_bad=(lambda bad: doubt(str(bad))) if skip_bad else None,
            json_arrays="elements" if json_elements else "whole",
        )
        passwords = (password,) if isinstance(password, str) else tuple(password)
        key_logs = tuple(map(Path, [keylog] if isinstance(keylog, str | Path) else keylog))
        options = InputOptions(reading, passwords, keeps_arrays=json_elements is False, key_logs=key_logs)
        settings = LoadSettings(PoolKey.parse(orderby), Shaping(shaper, typed), Note(message), analyzers=analyzers)
        revision = parse_revision(self.lake, use)
        with Inputs([os.fspath(file) for file in files], options) as inputs:
            loaded = load(self.lake, revision, inputs, settings)
        for warning in loaded.warnings:
            doubt(warning)
        return loaded.commit or self.lake.pool(revision.pool).tip(revision.ref) or ""


def open(lake: str | Path | None = None) -> Connection:
    """The lake in a folder or at a URL; by default the one that the window and the commands use."""
    return Connection(open_lake(lake))


@explaining_recursion()
def query(text: str, *files: str | Path, format: str = "auto") -> Result:
    """Run a query over files, as `brimpy zq` does."""
    options = streaming_arrays(text, ReadOptions(format=format))
    source = files_source([os.fspath(file) for file in files], options) if files else None
    if source is None and not needs_input(plan_query(text, LocalCatalog())):
        source = ONE_NULL
    return Result(run_query(text, LocalCatalog(source, options)))
