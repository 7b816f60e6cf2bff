"""A real Dask scheduler and its workers, as processes on loopback."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack

_LOCAL = "--host", "127.0.0.1", "--no-dashboard"


class Servers(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self._folder, file = folder, folder / "scheduler.json"
        self.scheduler = self._start(
            "scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", file
        )
        while not (file.exists() and file.read_text().strip().endswith("}")):
            assert self.scheduler.poll() is None
            time.sleep(0.05)
        self.address = json.loads(file.read_text())["address"]

    def add_worker(self):
        options = (
            "--nthreads",
            "1",
            "--no-nanny",
            "--dashboard-address",
            "127.0.0.1:0",
            "--local-directory",
            self._folder,
        )
        return self._start("worker", self.address, *options)

    def _start(self, *arguments):
        log = self.enter_context((self._folder / "log.txt").open("a"))
        process = subprocess.Popen(
            [sys.executable, "-m", "dask", *map(str, arguments), *_LOCAL], stderr=log, stdout=log
        )
        self.callback(process.wait)
        self.callback(process.kill)
        return process
