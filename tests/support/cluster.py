"""A Dask scheduler and its workers as separate processes on loopback, started as a user would start them."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager

from tests.support.service import eventually

_IF_ORPHANED = ("--idle-timeout", "900")


class Cluster:
    def __init__(self, folder, cleanup, settings):
        from distributed import Client

        self._folder, self._cleanup = folder, cleanup
        self._environment = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
        self._environment |= {"AWS_EC2_METADATA_DISABLED": "true", "DASK_TEMPORARY_DIRECTORY": str(folder), **settings}
        self.workers = {}
        contact = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", str(contact), *_IF_ORPHANED)
        eventually(lambda: contact.exists() and contact.read_text().endswith("}"))
        self.address = json.loads(contact.read_text())["address"]
        self.client = cleanup.enter_context(Client(self.address, set_as_default=False))

    def grow_to(self, count):
        while sum(worker.poll() is None for worker in self.workers.values()) < count:
            name = f"worker-{len(self.workers)}"
            self.workers[name] = self._start("worker", self.address, "--name", name, "--nthreads", "1", "--no-nanny")
        living = {name for name, worker in self.workers.items() if worker.poll() is None}
        eventually(lambda: set(self.names().values()) == living)

    def names(self):
        """Of the workers, by address."""
        return {address: facts["name"] for address, facts in self.client.scheduler_info(-1)["workers"].items()}

    def kill(self, address):
        worker = self.workers[self.names()[address]]
        worker.kill()
        worker.wait()

    def _start(self, role, *words):
        # Even without a dashboard each process serves its health over HTTP, by default on every interface.
        loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *words, *loopback]
        with (self._folder / "log").open("ab") as log:
            process = subprocess.Popen(command, stdout=log, stderr=log, env=self._environment)
        self._cleanup.enter_context(process)
        self._cleanup.callback(process.kill)
        return process


@contextmanager
def running_cluster(folder, workers, settings=None):
    """`settings` are added to the processes' environment."""
    with ExitStack() as cleanup:
        cluster = Cluster(folder, cleanup, settings or {})
        cluster.grow_to(workers)
        yield cluster
