"""A real `brimpy serve` on loopback."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from brimpy.service.opening import open_lake

TIMEOUT_SECONDS = 120
FOLDERS = {}
"""Where each running service keeps its lake, by URL."""


class Service:
    def __init__(self, process, url, folder, client):
        self.process = process
        self.url = url
        self.folder = folder / "lake"
        self.http = client
        self._log = folder / "log"

    def log(self):
        return self._log.read_text()

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        samples = (sample for family in families for sample in family.samples)
        return sum(sample.value for sample in samples if (sample.name, sample.labels) == (name, labels))

    def query(self, text, accept="application/x-zson", **options):
        return self.http.post("/query", json={"query": text}, headers={"Accept": accept}, **options)


@contextmanager
def running_service(folder, *flags, verify=True, environment=None):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("BRIMPY_")}
    variables = inherited | {"BRIMPY_HOME": str(folder / "home")} | (environment or {})
    command = [sys.executable, "-m", "brimpy", "serve", "-lake", folder / "lake", "-l", "127.0.0.1:0", *flags]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, env=variables, text=True) as process,
    ):
        try:
            line = process.stdout.readline()
            assert line, Path(log.name).read_text()
            url = line.split()[-1]
            FOLDERS[url] = folder / "lake"
            with httpx.Client(base_url=url, trust_env=False, verify=verify, timeout=TIMEOUT_SECONDS) as client:
                yield Service(process, url, folder, client)
        finally:
            process.kill()


@pytest.fixture(scope="session")
def shared_service(tmp_path_factory):
    with running_service(tmp_path_factory.mktemp("service")) as running:
        yield running


@pytest.fixture
def service(shared_service):
    """With an empty lake. Nothing that a test does may have surprised it."""
    logged = len(shared_service.log())
    yield shared_service
    lake = open_lake(shared_service.url)
    for pool in lake.pools():
        lake.drop_pool(pool.id)
    assert "Traceback" not in shared_service.log()[logged:]


def eventually(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
