"""Files and URLs as a query's sources."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

from brimpy.engine.sifting import sifted
from brimpy.engine.sources import Catalog, ScanRequest, Source
from brimpy.formats import registry
from brimpy.formats.options import ReadOptions
from brimpy.formats.several import read_each, small_ones_joined
from brimpy.model.vectors import Vector
from brimpy.transport.downloads import as_file
from brimpy.transport.urls import is_url


class FileSource(Source):
    """Batches from a function that is given the options under which a reader does least."""

    def __init__(self, read: Callable[[ReadOptions], Iterable[Vector]], options: ReadOptions) -> None:
        self._read = read
        self._options = options

    def scan(self, request: ScanRequest) -> Iterator[Vector]:
        fields = None if () in request.demand else request.demand
        wants_few = request.limit is not None
        least = replace(self._options, fields=fields, sift=partial(sifted, request), wants_few=wants_few)
        yield from request.matching(self._read(least))


def files_source(paths: Iterable[str], options: ReadOptions) -> Source:
    """The files and URLs one after another. `-` is standard input."""
    return FileSource(lambda least: small_ones_joined(chain.from_iterable(read_each(paths, least)), least), options)


class LocalCatalog(Catalog):
    """For queries that run for the user on their own machine, and so may read what the user can."""

    def __init__(self, default: Source | None = None, options: ReadOptions | None = None) -> None:
        super().__init__(default)
        self._options = options or ReadOptions()

    def pool(self, name: str | None, commit: str | None, meta: str | None, tap: bool) -> Source:
        if name and is_url(name) and not (commit or meta):
            return self.file(name, None)
        return super().pool(name, commit, meta, tap)

    def file(self, path: str, format_name: str | None) -> Source:
        return files_source([path], self._with_format(format_name))

    def url(self, url: str, format_name: str | None, method: str, headers: list[tuple[str, str]], body: str) -> Source:
        def read(options: ReadOptions) -> Iterator[Vector]:
            from brimpy.transport.web import download

            with as_file(url, download(url, method, headers, body)) as file:
                yield from registry.read(file, options)

        return FileSource(read, self._with_format(format_name))

    def _with_format(self, format_name: str | None) -> ReadOptions:
        return replace(self._options, format=format_name or "auto")
