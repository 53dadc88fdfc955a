"""Gathers what the report on a case says."""

import time
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from brimpy.engine.conditions import literal
from brimpy.engine.drafts import Draft
from brimpy.engine.syntax import tree
from brimpy.engine.syntax.printer import to_text
from brimpy.evidence.saving import saving
from brimpy.findings.detection import LOW
from brimpy.findings.finding import PATH as FINDING
from brimpy.findings.finding import stages_by_host
from brimpy.findings.indicators.extraction import ADDRESS, DOMAIN, SHA256, URL, indicators_in
from brimpy.findings.report.contents import AffectedHost, Exhibit, Item, Listed, Remark, Report, Section, Source
from brimpy.findings.report.writing import html_of
from brimpy.model.rows import address_at, members_of, string_at, time_at, value_at
from brimpy.model.values import Value
from brimpy.pcap.protocols.core.flow import parse_address
from brimpy.runtime.text import counted, visible
from brimpy.workbench.cases import notes as notebook
from brimpy.workbench.cases.findings import Line, Verdict, blind_spot, headline
from brimpy.workbench.cases.notes import HOST, Note
from brimpy.workbench.presentation.display import log_of
from brimpy.workbench.presentation.summaries import summarize
from brimpy.workbench.presentation.ticks import time_ticks
from brimpy.workbench.searching.labels import pin_label
from brimpy.workbench.searching.pins import PoolPin
from brimpy.workbench.views.case import Case
from brimpy.workbench.views.inventory.traits import Aspect
from brimpy.workbench.views.networks import LOOPBACK, address_text
from brimpy.workbench.views.tables import ARROW

FILE_NAME = "report.html"
MOST_EXHIBITS = 3
MOST_WITH_EXHIBITS = 200
"""Findings. Each takes a query."""
MOST_PEERS = 10
"""A finding about more hosts, such as a scan, gives neither indicators nor affected hosts for them."""
_READ_RECORDS = 20
_MOST_TICKS = 7
_MOST_LISTED = 5


def save_report(report: Report, path: Path, case: Case) -> None:
    with saving(path, case.query.lake, case.facts.revision) as out:
        out.write(html_of(report).encode(errors="replace"))


def report_on(case: Case, verdict: Verdict, notes: Sequence[Note]) -> Report:
    lines = verdict.lines(notes)
    standing = [line for line in lines if line.dismissed is None]
    serious = [line for line in standing if line.finding.severity != LOW]
    evidence = {id(line): _records_of(line, case) for line in serious[:MOST_WITH_EXHIBITS]}
    entries = notebook.entries_of(notes, case.clock)
    span = case.facts.time_span
    home = case.home
    return Report(
        pool=visible(case.facts.revision.pool),
        headline=headline(lines),
        written=time.time_ns(),
        span=span,
        records=case.facts.statistics.count,
        zone=case.clock.settings.time_zone,
        spell_time=lambda moment: case.clock.full(moment, 0),
        ticks=time_ticks(*span, _MOST_TICKS, case.clock) if span and span[0] < span[1] else (),
        hosts=list(_affected(serious, entries, case)),
        sections=list(_sections(standing, evidence, case)),
        dismissed=[
            Item(line.finding, line.summary, (), _remark(line.note)) for line in lines if line.dismissed is not None
        ],
        remarks=[
            Remark(each.note.tags, each.note.comment, each.time, f"{log_of(each.record)}  {each.ends}  {each.summary}")
            for each in entries
            if log_of(each.record) not in (HOST, FINDING)
        ],
        indicators=_indicators(serious, evidence, verdict, case),
        captures=[
            Source(visible(each.name.name), each.fingerprint, each.size, each.packets) for each in case.facts.captures
        ],
        caveats=list(_caveats(case, verdict)),
        is_home=lambda text: (parse_address(text) or b"") in home,
    )


def _records_of(line: Line, case: Case) -> list[Value]:
    return case.ask(Draft.of(line.records).then(*Draft.of(f"sort ts | head {_READ_RECORDS}").operators))


def _remark(note: Note | None) -> Remark | None:
    return Remark(note.tags, note.comment) if note else None


def _sections(lines: Sequence[Line], evidence: dict[int, list[Value]], case: Case) -> Iterator[Section]:
    stages = stages_by_host(line.finding for line in lines)
    for host, group in groupby(lines, lambda line: line.finding.host):
        own = list(group)
        items = []
        for line in own:
            exhibits = [_exhibit(record, case) for record in evidence.get(id(line), ())[:MOST_EXHIBITS]]
            items.append(Item(line.finding, line.summary, exhibits, _remark(line.note)))
        name, address = own[0].host or "Other findings", address_text(host)
        yield Section(name, "" if address in name else address, items, stages.get(host, ()))


def _exhibit(record: Value, case: Case) -> Exhibit:
    ends = notebook.ends_of(record, case.clock)
    return Exhibit(time_at(record, "ts"), visible(log_of(record)), ends, summarize(record, case.clock)[0])


def _affected(serious: Sequence[Line], entries: Sequence[notebook.Entry], case: Case) -> Iterator[AffectedHost]:
    """The inside hosts that acted or were acted on, and any that has a note."""
    remarks = {
        address_at(each.record, "address"): _remark(each.note) for each in entries if log_of(each.record) == HOST
    }
    stages = stages_by_host(line.finding for line in serious)
    titles: dict[bytes, dict[str, None]] = {line.finding.host: {} for line in serious if line.finding.host}
    for finding in (line.finding for line in serious):
        for end in (finding.sources, finding.destinations):
            for host in end if len(end) <= MOST_PEERS else ():
                titles.setdefault(host, {})[finding.title] = None
    home = case.home
    listed = [*(host for host in titles if host in home or host in stages), *remarks]
    for host in dict.fromkeys(listed):
        directory = case.directory()
        own = sum(line.finding.host == host for line in serious)
        role = f"{counted(own, 'finding')}: {ARROW.join(stages[host])}" if host in stages else ""
        named_in = "; ".join(list(titles.get(host, ()))[:_MOST_LISTED])
        yield AffectedHost(
            name=next(iter(directory.texts_of(host, Aspect.NAME)), "") if host in home else "",
            addresses=[address_text(each) for each in directory.device_of(host)],
            accounts=directory.texts_of(host, Aspect.USER)[:_MOST_LISTED],
            system="".join(directory.texts_of(host, Aspect.SYSTEM)[:1]),
            cards=directory.texts_of(host, Aspect.MAC)[:1],
            role=role or (named_in and f"Named in: {named_in}"),
            remark=remarks.get(host),
        )


def _indicators(
    serious: Sequence[Line], evidence: dict[int, list[Value]], verdict: Verdict, case: Case
) -> list[Listed]:
    """The outside hosts of the findings, and the names, links and programs in their records."""
    found = {each.indicator.text: Listed(*each.indicator, "Swept for, and seen") for each in verdict.sightings}
    home = case.home
    for line in serious:
        outside = (each for each in line.finding.hosts if each not in home and each not in LOOPBACK)
        hosts = list(filter(case.directory().is_host, outside))
        pairs = [(ADDRESS, address_text(each)) for each in hosts] if len(hosts) <= MOST_PEERS else []
        for kind, text in (*pairs, *_named_in(evidence.get(id(line), []), bool(pairs), case)):
            found.setdefault(text, Listed(kind, visible(text), line.finding.title))
    return list(found.values())


def _named_in(records: Sequence[Value], goes_outside: bool, case: Case) -> Iterator[tuple[str, str]]:
    for record in records[:MOST_EXHIBITS] if goes_outside else ():
        host = string_at(record, "host")
        for name in (host, string_at(record, "server_name")):
            yield from (each for each in indicators_in(name) if each.kind == DOMAIN)
        if host and (uri := string_at(record, "uri")):
            yield URL, uri if "://" in uri[:8] else f"http://{host}{uri}"
    fuids = (
        each for record in records for name in ("fuid", "resp_fuids") for each in members_of(value_at(record, name))
    )
    if listed := tuple(filter(None, map(literal, fuids))):
        runs = 'mime_type ~ /dosexec|executable|sharedlib|script|batch|shortcut/ or len(coalesce(active_content, ""))>0'
        text = f'_path=="files" and fuid in {to_text(tree.ArrayExpression(listed))} and sha256!=null | {runs}'
        yield from ((SHA256, string_at(row, "sha256")) for row in case.ask(text))


def _caveats(case: Case, verdict: Verdict) -> Iterator[str]:
    pins = [pin for pin in case.query.search.pins if not pin.disabled and not isinstance(pin, PoolPin)]
    if pins:
        yield f"It covers only the records under these pins: {'; '.join(pin_label(pin, case.clock) for pin in pins)}."
    yield from filter(None, [blind_spot(case.facts)])
    if verdict.problems:
        yield f"{counted(len(verdict.problems), 'rule')} could not be used."
