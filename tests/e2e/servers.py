"""The real servers of tests/servers, installed on first use and started once for each session.

A module asks with `pytest_plugins = "servers"`, and marks its tests with NEEDS_SERVERS.

PYTEST_DONT_REWRITE, since tests import it too.
"""

import contextlib
import fcntl
import os
import shlex
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT, TIMEOUT, need_micromamba, wait_until

PREFIX = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tagmill" / "servers"
# One worker of pytest-xdist runs the whole group, so each server starts once.
NEEDS_SERVERS = [pytest.mark.slow, pytest.mark.xdist_group("servers")]


def free_port_pair():
    """The first of two free ports in a row."""
    while True:
        with socket.socket() as first, socket.socket() as second:
            first.bind(("127.0.0.1", 0))
            port = first.getsockname()[1]
            with contextlib.suppress(OSError, OverflowError):
                second.bind(("127.0.0.1", port + 1))
                return port


class Server:
    """Runs while it is entered. `env` holds the variables that its clients need."""

    def __init__(self, name, state):
        self.script, self.state = ROOT / "tests" / "servers" / name, state
        PREFIX.mkdir(parents=True, exist_ok=True)
        with (PREFIX / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            subprocess.run([self.script, "install", PREFIX], check=True)
        self.port = free_port_pair()

    def start(self):
        self.process = subprocess.Popen([self.script, "run", PREFIX, self.state, str(self.port)])
        ready = self.state / "ready"
        wait_until(lambda: ready.exists() or self.process.poll() is not None, self.script.name)
        assert ready.exists(), f"{self.script.name} did not start: see {self.state}"
        words = shlex.split((self.state / "env").read_text())
        self.env = dict(word.split("=", 1) for word in words if word != "export")

    def stop(self):
        self.process.terminate()
        self.process.wait(TIMEOUT)

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.state)


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    """`url` is its bucket."""
    need_micromamba()
    with Server("s3", tmp_path_factory.mktemp("minio")) as server:
        server.url = f"s3://{server.env['S3_BUCKET']}"
        yield server


@pytest.fixture(scope="session")
def hdfs(tmp_path_factory):
    """`url` is its root. Its blocks have 1 MiB, and its one DataNode is named 127.0.0.1."""
    need_micromamba()
    with Server("hdfs", tmp_path_factory.mktemp("hdfs")) as server:
        server.url = f"webhdfs://127.0.0.1:{server.port}"
        yield server
