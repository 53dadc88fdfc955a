"""From any records to the files that they name, and the flows that carried those."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from brimpy.engine.library.files import LOCATED_FILES
from brimpy.errors import BrimpyError
from brimpy.evidence.files.described import (
    CERTIFICATE,
    CarriedFile,
    Ends,
    Hashes,
    Logs,
    last_part,
    narrowed_to,
)
from brimpy.evidence.files.references import HASH_FIELDS, FileInfo, References, references_in
from brimpy.evidence.resolving import StoredFlow, find_flows
from brimpy.lake.history.metadata import Revision
from brimpy.lake.lake import Lake
from brimpy.model import types
from brimpy.model.rows import string_at, time_at
from brimpy.model.values import Value, from_values, record_value
from brimpy.model.vectors import Vector
from brimpy.runtime.concurrency import Cancellation

_FINGERPRINT = re.compile(r"[0-9a-f]{64}")
_CERTIFICATE_CARRIERS = (
    '_path=="ssl" | over cert_chain_fps, client_cert_chain_fps with uid => (yield {fingerprint:this, uid})'
    " | uid:=any(uid) by fingerprint"
)
_CERTIFICATE_TYPE = "application/pkix-cert"


def find_files(
    lake: Lake, revision: Revision, batches: Iterable[Vector], cancellation: Cancellation
) -> list[CarriedFile]:
    """Each once, in order of time. It is an error if there is none."""
    references = references_in(batches)
    if not references.count:
        raise BrimpyError("there are no records to find the files of")
    finder = _Finder(lake, revision, cancellation)
    files = finder.find(references)
    if finder.fault and not any(file.flows for file in files):
        raise finder.fault
    if not files:
        raise BrimpyError(f"{'the record leads' if references.count == 1 else 'the records lead'} to no file")
    return sorted(files, key=lambda file: (file.time or 0, file.key))


class _Finder:
    def __init__(self, lake: Lake, revision: Revision, cancellation: Cancellation) -> None:
        self.fault: BrimpyError | None = None
        """The first reason why some records led to no flow."""
        self._revision = revision
        self._logs = Logs(lake, {revision}, cancellation)

    def find(self, references: References) -> list[CarriedFile]:
        ids, hashes = references.ids | references.words, references.hashes | references.words
        whole = {flow.uid for flow in self._flows(references.connections)} | references.words
        nearby = {flow.uid for flow in self._flows(references.others)}
        uids = whole | nearby if references.infos else whole
        narrowing = narrowed_to({"uid": uids, "fuid": ids, **dict.fromkeys(HASH_FIELDS, hashes)})
        logged = [CarriedFile.of(row) for row in self._logs.ask(f'_path=="files"{narrowing}')]
        logged.sort(key=lambda file: (file.uid not in nearby, file.time or 0))
        keys = ids | {file.key for file in logged if file.uid in whole} | _first_with_each_hash(logged, hashes)
        chosen = [file for file in logged if file.key in keys]
        if references.infos:
            chosen += _meant_by(references.infos, self._named([file for file in logged if file.uid in nearby]))
        files = self._with_flows(self._named(chosen))
        files += self._certificates(references.certificates | references.words)
        return files + [CarriedFile(key) for key in references.ids - {file.key for file in files}]

    def _flows(self, batches: Sequence[Vector]) -> list[StoredFlow]:
        """The pools in which they are found are from then on asked for their logs too."""
        try:
            flows = find_flows(self._logs.lake, self._revision, batches, self._logs.cancellation) if batches else []
        except BrimpyError as error:
            self.fault = self.fault or error
            return []
        self._logs = replace(self._logs, revisions={*self._logs.revisions, *(flow.part.revision for flow in flows)})
        return flows

    def _named(self, files: Sequence[CarriedFile]) -> list[CarriedFile]:
        """All records of these files, with the names and places that other logs give them."""
        keys = {file.key for file in files} - {""}
        narrowing = narrowed_to({"fuid": keys, "uid": {file.uid for file in files}})
        query = LOCATED_FILES.format(narrowing=narrowing, files=f'_path=="files"{narrowed_to({"fuid": keys})}')
        rows = self._logs.ask(query) if keys else ()
        return [file for file in map(CarriedFile.of, rows) if file.key in keys]

    def _with_flows(self, logged: Sequence[CarriedFile]) -> list[CarriedFile]:
        """A file that came in ranges has a record for each connection, and one for each attempt."""
        flows = self._flows([from_values([_as_clue(file) for file in logged])] if logged else [])
        known: dict[Hashable, list[StoredFlow]] = defaultdict(list)
        for flow in flows:
            known[flow.uid].append(flow)
            known[_ends_of(flow)].append(flow)
        by_key = defaultdict(list)
        for file in sorted(logged, key=lambda file: file.time or 0):
            by_key[file.key].append(file)
        files = []
        for records in by_key.values():
            # Logs that another program wrote have uids of their own.
            carriers = chain.from_iterable(known.get(each.uid) or known.get(each.ends, ()) for each in records)
            best = max(records, key=lambda each: bool(each.hashes.known))
            files.append(replace(best, flows=tuple({flow.uid: flow for flow in carriers}.values())))
        return files

    def _certificates(self, fingerprints: Collection[str]) -> list[CarriedFile]:
        """Each from one connection that carried it. The x509 log does not say which did."""
        fingerprints = set(filter(_FINGERPRINT.fullmatch, fingerprints))
        if not fingerprints:
            return []
        described = self._logs.ask(f'_path=="x509"{narrowed_to({"fingerprint": fingerprints})}')
        rows = {key: row for row in described if (key := string_at(row, "fingerprint")) in fingerprints}
        carriers = {string_at(row, "fingerprint"): row for row in self._logs.ask(_CERTIFICATE_CARRIERS)}
        in_tls = [carriers[key] for key in rows if key in carriers]
        by_uid = {flow.uid: flow for flow in self._flows([from_values(in_tls)] if in_tls else [])}
        files = []
        for key, row in rows.items():
            flow = by_uid.get(string_at(carriers[key], "uid")) if key in carriers else None
            files.append(_certificate(key, row, [flow] if flow else self._flows([from_values([row])])[:1]))
        return files


def _certificate(fingerprint: str, row: Value, flows: Sequence[StoredFlow]) -> CarriedFile:
    return CarriedFile(
        key=fingerprint,
        time=time_at(row, "ts"),
        uid=flows[0].uid if flows else "",
        name=string_at(row, "certificate.subject"),
        media_type=_CERTIFICATE_TYPE,
        source=CERTIFICATE,
        hashes=Hashes(sha256=fingerprint),
        flows=tuple(flows),
    )


def _first_with_each_hash(logged: Iterable[CarriedFile], hashes: Collection[str]) -> set[str]:
    firsts: dict[str, str] = {}
    for file in logged:
        for digest in file.hashes.known:
            if digest in hashes:
                firsts.setdefault(digest, file.key)
    return set(firsts.values())


def _meant_by(infos: Iterable[FileInfo], candidates: Iterable[CarriedFile]) -> Iterator[CarriedFile]:
    """Suricata may have stopped reading a file early, so that only its name agrees. It logs a file at its end."""
    alike = defaultdict(list)
    for file in sorted(candidates, key=lambda file: file.time or 0):
        for trait in _traits(file.hashes.known, file.name, file.seen_bytes):
            alike[file.ends, trait].append(file)
    for info in infos:
        clue = info.clue
        ends = frozenset({(clue.orig_h, clue.orig_p), (clue.resp_h, clue.resp_p)})
        traits = _traits(info.hashes, info.name, info.size)
        if files := next((alike[ends, trait] for trait in traits if (ends, trait) in alike), None):
            begun = bisect_right(files, clue.time or 0, key=lambda file: file.time or 0)
            yield files[max(begun - 1, 0)]


def _traits(hashes: Iterable[str], name: str, size: int | None) -> list[Hashable]:
    """What a file can be known by among those of its connection, the surest first."""
    name = last_part(name)
    return [*hashes, (name, size), (name, None), (None, size)]


def _as_clue(file: CarriedFile) -> Value:
    hosts = [Value(types.IP, host) for host, _ in file.ends] * 2
    ports = [Value(types.UINT16, port) for _, port in file.ends] * 2
    fields = {"orig_h": hosts[0], "resp_h": hosts[1], "orig_p": ports[0], "resp_p": ports[1]}
    return record_value({"uid": Value(types.STRING, file.uid), "ts": Value(types.TIME, file.time), **fields}.items())


def _ends_of(flow: StoredFlow) -> Ends:
    return frozenset({(flow.orig_h, flow.orig_p), (flow.resp_h, flow.resp_p)})
