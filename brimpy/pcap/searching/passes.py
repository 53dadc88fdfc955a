"""One pass of a search over a capture set. Flows are tracked and sifted here, and examined by workers meanwhile."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass

import numpy as np

from brimpy.pcap.flows.tracker import Tracker
from brimpy.pcap.loops import Numbers
from brimpy.pcap.protocols.core.keylog import KeyLog
from brimpy.pcap.reading.capture_file import CaptureFile
from brimpy.pcap.reading.files import REBUILT_SLOT, FrameBatch, Readable
from brimpy.pcap.reading.sets import CaptureSet, Reading
from brimpy.pcap.searching.backlog import Backlog
from brimpy.pcap.searching.examining import Examiner, Verdict, Work
from brimpy.pcap.searching.patterns import Compilable
from brimpy.pcap.searching.selecting import Selector, Targets
from brimpy.pcap.searching.sieve import Sieve
from brimpy.pcap.workers import Worker, Workers
from brimpy.runtime.scratch import scratch_folder

_STEP_FRAMES = 32_768
"""The flow table has room for a new flow in each, and is most of a search's memory."""
_WORK_AHEAD = 64
_POLL_SECONDS = 0.05


@dataclass
class SearchPass:
    captures: CaptureSet
    ticks: Numbers
    """See `Outlines.ticks`."""
    targets: Targets
    unindexed: int = 0
    """See `Selector`. It is known at the end."""

    def verdicts(
        self, sought: Compilable, keys: KeyLog, workers: Workers, report: Callable[[float], object]
    ) -> Generator[list[Verdict], None, None]:
        """Those of the examined flows, as they end. `report` hears how far the pass is, from 0 to 1, and may raise."""
        spellings = sought.compiled().spellings
        with ExitStack() as stack:
            folder = stack.enter_context(scratch_folder())
            rebuilt = stack.enter_context((folder / "rebuilt").open("wb"))
            backlog = Backlog(stack.enter_context((folder / "backlog").open("w+b")))
            examiners = self._examiners(stack, workers, CaptureFile.at(folder / "rebuilt"), sought, keys)
            reading = stack.enter_context(closing(Reading(self.captures)))
            selector = Selector(self.targets, Sieve(spellings) if spellings else None, backlog)
            batches = _Latest(reading.batches(_STEP_FRAMES))
            waiting: deque[Future[list[Verdict]]] = deque()
            for step in Tracker(rebuilt, unread=True, ticks=self.ticks).follow(batches):
                for work in selector.work(step, batches.latest):
                    for number, examiner in enumerate(examiners):
                        waiting.append(examiner.submit(Examiner.read, _share(work, number, len(examiners))))
                    yield from _awaited(waiting, _WORK_AHEAD, lambda: report(reading.share))
            yield from _awaited(waiting, 0, lambda: report(reading.share))
            self.unindexed = selector.unindexed

    def _examiners(
        self, stack: ExitStack, workers: Workers, rebuilt: Readable, sought: Compilable, keys: KeyLog
    ) -> list[Worker]:
        """Files that only this process can reach, through its lake, are examined in this process."""
        members = self.captures.members
        files: dict[int, Readable] = {REBUILT_SLOT: rebuilt}
        paths = [member.local_path for member in members]
        for slot, (member, path) in enumerate(zip(members, paths, strict=True)):
            files[slot] = CaptureFile(path, member.name) if path else member
        if not all(paths):
            return stack.enter_context(Workers().keeping(0, Examiner, files, sought, keys))
        return stack.enter_context(workers.keeping(self.captures.most_packets, Examiner, files, sought, keys))


class _Latest:
    """Batches, of which the latest can be looked at until the next is asked for."""

    def __init__(self, batches: Iterable[FrameBatch]) -> None:
        self.latest: FrameBatch | None = None
        self._batches = batches

    def __iter__(self) -> Iterator[FrameBatch]:
        for batch in self._batches:
            self.latest = batch
            yield batch
        self.latest = None


def _share(work: Work, number: int, shares: int) -> Work:
    is_new = work.new_rows % shares == number
    deliveries = work.deliveries.compress((work.deliveries["channel"] >> 1) % shares == number)
    ended_rows = work.ended_rows[work.ended_rows % shares == number]
    return Work(work.new_rows[is_new], work.new.take(np.flatnonzero(is_new)), deliveries, ended_rows)


def _awaited(waiting: deque[Future[list[Verdict]]], most: int, report: Callable[[], object]) -> Iterator[list[Verdict]]:
    """The results that are ready, and as many more as leaves at most so many waiting."""
    report()
    while waiting and (len(waiting) > most or waiting[0].done()):
        while wait([waiting[0]], _POLL_SECONDS).not_done:
            report()
        yield waiting.popleft().result()
