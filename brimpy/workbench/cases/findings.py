"""A case's findings, with the names of its hosts and the analyst's notes."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

from brimpy.errors import BrimpyError, Cancelled
from brimpy.findings.detection import HIGH, LOW, SEVERITIES, Detection
from brimpy.findings.finding import Finding, by_host, by_importance, stages_by_host, without_superseded
from brimpy.findings.indicators.as_findings import findings_of_sightings
from brimpy.findings.indicators.remembered import seen_in
from brimpy.findings.indicators.sightings import Sighting
from brimpy.findings.indicators.sweeping import sweep
from brimpy.findings.rules.loading import read_rules
from brimpy.findings.site import Site
from brimpy.findings.survey import detect
from brimpy.formats.zson import format_value
from brimpy.model.values import Value
from brimpy.runtime.caching import cached_property
from brimpy.runtime.progress import Monitor
from brimpy.runtime.text import counted
from brimpy.workbench.cases.notes import DISMISSED, Note
from brimpy.workbench.pools import PoolFacts
from brimpy.workbench.presentation.clock import Clock
from brimpy.workbench.presentation.display import Kind, dotted
from brimpy.workbench.searching.pins import FragmentPin
from brimpy.workbench.searching.search import Search
from brimpy.workbench.views.case import Case, is_network
from brimpy.workbench.views.inventory.directory import Directory
from brimpy.workbench.views.networks import address_text
from brimpy.workbench.views.tables import ARROW, Heading, Scope, during

SEVERAL_HOSTS = "Several hosts"
NOTHING_FOUND = (
    "None of the detections matched. That does not prove that nothing happened: see Hosts, Files and Beacons."
)
NOT_DISMISSED, WORTH_A_LOOK = "All severities", "High and medium"
LONGEST_IN_EDITOR = 120


@dataclass(frozen=True)
class Line:
    """A finding as it is listed."""

    finding: Finding
    verdict: "Verdict" = field(repr=False, compare=False)
    note: Note | None = None

    @cached_property
    def summary(self) -> str:
        return self.finding.summary(self.verdict.name_of)

    @property
    def dismissed(self) -> str | None:
        """The reason."""
        return self.note.comment if self.note and DISMISSED in self.note.tags else None

    @property
    def host(self) -> str:
        if self.finding.host:
            return self.verdict.name_of(self.finding.host)
        return SEVERAL_HOSTS if self.finding.sources else ""

    @property
    def key(self) -> Value:
        return self.finding.identity()

    @property
    def records(self) -> str:
        return self.finding.query

    @property
    def words(self) -> str:
        finding = self.finding
        return " ".join((finding.title, self.summary, *finding.techniques, *map(address_text, finding.hosts)))

    def evidence(self, search: Search) -> Search:
        """A long query goes into a pin, so that a right-click on its records leaves one short line in the editor."""
        if len(self.records) <= LONGEST_IN_EDITOR:
            return search.with_text(self.records)
        return search.with_text("").with_pin(FragmentPin(self.records, self.finding.title))

    def activity(self, clock: Clock) -> str:
        finding = self.finding
        when = during(finding.first, finding.last, clock)
        return dotted(
            finding.severity.capitalize(), when, counted(finding.count, "record"), ", ".join(finding.techniques)
        )


@dataclass
class Verdict:
    """What has been found so far. Hosts go by their addresses until there is a `directory`."""

    found: list[Finding] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """The rules that could not be used."""
    sightings: list[Sighting] = field(default_factory=list)
    directory: Directory | None = None

    def add(self, steps: Iterable[list[Finding]], so_far: Callable[["Verdict"], object]) -> None:
        for found in filter(None, steps):
            self.found += found
            so_far(Verdict(list(self.found)))

    def name_of(self, address: bytes) -> str:
        """An outside name, or one that only a client's login claims, is anyone's choice and does not stand alone."""
        if self.directory is None:
            return address_text(address)
        is_plain = self.directory.has_confirmed_name(address) and address in self.directory.home
        return self.directory.name_of(address) if is_plain else self.directory.label_of(address)

    def lines(self, notes: Sequence[Note]) -> list[Line]:
        """By host, the most important first, and then in order of time. Those that are dismissed rank nothing."""
        lines = self._annotated(notes)
        standing = [line.finding for line in lines.values() if line.dismissed is None]
        ordered = [lines[id(finding)] for findings in by_host(standing).values() for finding in findings]
        return [*ordered, *(line for line in lines.values() if line.dismissed is not None)]

    def records(self, notes: Sequence[Note], with_dismissed: bool = False) -> list[Value]:
        """The most important first."""
        lines = self._annotated(notes)
        standing = by_importance([line.finding for line in lines.values() if line.dismissed is None])
        dismissed = [line for line in lines.values() if line.dismissed is not None and with_dismissed]
        shown = [*(lines[id(finding)] for finding in standing), *dismissed]
        return [line.finding.record(self.name_of, line.dismissed) for line in shown]

    def _annotated(self, notes: Sequence[Note]) -> dict[int, Line]:
        noted = {note.record: note for note in notes}
        findings = without_superseded(self.found)
        return {
            id(each): Line(each, self, noted.get(format_value(each.identity())) if noted else None) for each in findings
        }


def verdict_of(case: Case, rules: Sequence[Path] = (), so_far: Callable[[Verdict], object] = lambda _: None) -> Verdict:
    """`rules` are used beside those in the user's folder. `so_far` hears of each step that finds something."""
    folder = case.analyzers.detections_path
    own = read_rules([*([folder] if folder.exists() or case.analyzers.detections_folder else []), *rules])
    site = cache(partial(site_of, case))  # Making it takes a query.
    detected = case.recall((detect, repr(own.detections)), lambda: _detected(site(), own.detections, so_far))
    verdict = Verdict(list(detected.found), [*own.problems, *detected.problems])
    if swept := seen_in(case.facts.pool.id) if case.facts.pool else ():
        verdict.sightings = sweep(swept, case.facts.statistics.fields, case.run).sightings
        verdict.add([findings_of_sightings(verdict.sightings, site())], so_far)
    if own.yara_files:
        matches = _matching_files(case, own.yara_files, verdict.problems)
        verdict.add(detect(site(), matches, verdict.problems, shipped=False), so_far)
    if verdict.found:
        verdict.directory = case.directory_of_names({host for each in verdict.found for host in each.named_hosts})
    return verdict


def site_of(case: Case) -> Site:
    whole = replace(case, query=case.query.on_whole_pool(""))
    return Site(case.run, whole.run, case.analyzers.networks())


def _detected(site: Site, own: Sequence[Detection], so_far: Callable[[Verdict], object]) -> Verdict:
    verdict = Verdict()
    verdict.add(detect(site, own, verdict.problems), so_far)
    return verdict


def _matching_files(case: Case, paths: Sequence[Path], problems: list[str]) -> list[Detection]:
    from brimpy.findings.rules import carried_files  # It brings in all the protocol parsers.

    if not case.facts.captures:
        problems.append("The YARA rules were not run: the pool has no captures to read files from.")
        return []
    files, monitor = case.batches(carried_files.FILES), Monitor(cancellation=case.cancellation)
    try:
        return carried_files.matching_files(paths, case.query.lake, case.facts.revision, files, monitor, problems)
    except Cancelled:
        raise
    except BrimpyError as error:
        problems.append(f"The YARA rules were not run: {error}")
        return []


def headline(lines: Sequence[Line]) -> str:
    """What happened, in a sentence."""
    standing = [line for line in lines if line.dismissed is None]
    serious = [line for line in standing if line.finding.severity != LOW]
    if not serious:
        return "Nothing stands out: the findings are only context." if standing else "Nothing was found."
    lead = serious[0]
    own = [line for line in serious if line.finding.host == lead.finding.host]
    stages = stages_by_host(line.finding for line in own).get(lead.finding.host, [])
    others = len({line.finding.host for line in serious}) - 1
    rest = f" {counted(others, 'other host')} {'has' if others == 1 else 'have'} findings too." if others else ""
    if len(stages) > 1:
        return f"{lead.host} shows signs of {len(stages)} stages of an intrusion: {ARROW.join(stages)}.{rest}"
    return min(own, key=lambda line: SEVERITIES.index(line.finding.severity)).summary + rest


def tally(lines: Sequence[Line]) -> str:
    """How many of each severity stand."""
    counts = Counter(line.finding.severity for line in lines if line.dismissed is None)
    return ", ".join(f"{counts[severity]:,} {severity}" for severity in SEVERITIES if counts[severity])


def blind_spot(facts: PoolFacts) -> str:
    """What an analyst should know before trusting a short list."""
    if not is_network(facts):
        return "The built-in detections read Zeek's logs and Suricata's alerts, and this pool has neither."
    if not facts.has("_path"):
        if facts.logs_have("uid"):
            return "Suricata's events say less than a capture does, so some detections cannot match."
        return "Only Suricata's alerts are listed: this pool has none of the other events or logs that detections read."
    return ""


def headings(clock: Clock) -> tuple[Heading[Line], ...]:
    def time(line: Line) -> str:
        first = line.finding.first
        return "" if first is None else clock.time_of_day(first, 0) if clock.known_date else clock.full(first, 0)

    return (
        Heading("Host", lambda line: line.host, Kind.ADDRESS),
        Heading("Time", time, Kind.TIME, lambda line: line.finding.first or 0),
        Heading("Severity", lambda line: line.finding.severity, Kind.LOG, _rank),
        Heading("Finding", lambda line: line.finding.title),
        Heading("What happened", _told),
    )


def _rank(line: Line) -> int:
    return SEVERITIES.index(line.finding.severity)


def _told(line: Line) -> str:
    """The host has a column of its own."""
    rest = line.summary.removeprefix(f"{line.host} ")
    return rest if rest == line.summary else rest[:1].upper() + rest[1:]


def _stands(severities: Sequence[str], line: Line) -> bool:
    return line.dismissed is None and line.finding.severity in severities


SCOPES: tuple[Scope[Line], ...] = (
    Scope(NOT_DISMISSED, partial(_stands, SEVERITIES)),
    Scope(WORTH_A_LOOK, partial(_stands, SEVERITIES[:2])),
    Scope("High", partial(_stands, [HIGH])),
    Scope("Dismissed", lambda line: line.dismissed is not None),
)
