"""What readers that stop, and queries that grow, may hold."""

import socket
import sys
from contextlib import ExitStack

import httpx
import psutil
import pytest

from brimpy.errors import BrimpyError
from brimpy.lake.history.metadata import PoolKey
from brimpy.service.opening import open_lake
from brimpy.service.server.settings import LARGE_RESULTS
from tests.support.lakes import ask, load
from tests.support.service import eventually, running_service

TEXT = "x" * 1000
RECORD = f'{{k:1,s:"{TEXT}",a:{list(range(1000))}}}'
LEGS = 20
LARGE = f"from ({'pool p => over a with s => (yield {s:s+string(this)}) ' * LEGS})"
"""20 MB, which a stalled connection's buffers do not hold."""
LINES = [f'{{s:"{TEXT}{number}"}}' for number in range(1000)] * LEGS


def stall(service, cleanup):
    """Left to itself, the system may let a reader's buffer grow to hold the whole answer."""
    transport = httpx.HTTPTransport(socket_options=[(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 18)])
    reader = httpx.Client(
        base_url=service.url, headers=service.http.headers, timeout=service.http.timeout, transport=transport
    )
    return cleanup.enter_context(cleanup.enter_context(reader).stream("POST", "/query", json={"query": LARGE}))


def test_stalled_readers_keep_no_other_waiting_and_lose_nothing(service, lake):
    load(lake, RECORD)
    with ExitStack() as cleanup:
        own = lake.query(LARGE)
        rows = len(next(own))
        replies = [stall(service, cleanup) for _ in range(LARGE_RESULTS + 1)]
        assert service.query(LARGE).text.splitlines() == LINES
        assert rows + sum(map(len, own)) == len(LINES)
        for reply in replies:
            assert reply.read().decode().splitlines() == LINES
    eventually(lambda: service.metric("brimpy_queries_running") == 0)


def test_without_room_on_disk_a_stalled_reader_is_cut_off(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "from brimpy.service.server import settings\n"
        "settings.LARGE_RESULTS, settings.SPOOLED_BYTES, settings.STALL_SECONDS = 1, 1 << 20, 0.2\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=";" if sys.platform == "win32" else ":")
    with running_service(tmp_path) as service, ExitStack() as cleanup:
        load(open_lake(service.url), RECORD, create=PoolKey())
        chunks = stall(service, cleanup).iter_raw()
        received = 0
        while received < 2 << 20:
            received += len(next(chunks))
        assert service.query(LARGE).text.splitlines() == LINES
        with pytest.raises(httpx.RemoteProtocolError):
            list(chunks)
        assert "Traceback" not in service.log()


def test_a_query_that_outgrows_the_memory_is_stopped_and_the_service_goes_on(tmp_path):
    with running_service(tmp_path, "-maxmem", "300MiB") as service:
        lake = open_lake(service.url)
        load(lake, RECORD, create=PoolKey())
        growing = f"from ({'pool p => over a with s => (yield s+string(this)) ' * 1000}) | collect(this) | yield 1"
        with pytest.raises(BrimpyError, match="stopped at 300 MiB of memory, the service's -maxmem"):
            ask(lake, growing)
        eventually(lambda: psutil.Process(service.process.pid).memory_info().rss < 300 << 20)
        assert ask(lake, "count()") == ["1(uint64)"]
