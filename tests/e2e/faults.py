"""Makes the Nth write, fsync or rename in the test's directory fail, in any tagmill process.

PYTEST_DONT_REWRITE
"""

import shutil
import struct
import subprocess
from pathlib import Path

import pytest

ONCE, ALWAYS, KILL, INTERRUPT = 1, 2, 3, 4


class Faults:
    def __init__(self, plan):
        self.plan = plan
        plan.touch()
        self.disarm()

    def arm(self, mode, at, like_nfs=False):
        with self.plan.open("r+b") as file:
            file.write(struct.pack("4i", 0, at, mode, like_nfs))

    def disarm(self):
        self.arm(0, 0)

    def calls(self):
        """How many there were since the last arm or disarm."""
        return struct.unpack("4i", self.plan.read_bytes())[0]


@pytest.fixture(scope="session")
def faults_library(tmp_path_factory):
    library = tmp_path_factory.mktemp("faults") / "faults.so"
    flags = ["-shared", "-fPIC", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror"]
    subprocess.run(["cc", *flags, "-o", library, Path(__file__).with_suffix(".c")], check=True)
    return library


@pytest.fixture
def faults(tagmill, faults_library):
    """Name it before any fixture that starts daemons."""
    faults = Faults(tagmill.home / "faults")
    tagmill.env.update(
        LD_PRELOAD=str(faults_library),
        FAULTS_PLAN=str(faults.plan),
        FAULTS_DIR=str(tagmill.cwd),
        ASAN_OPTIONS=tagmill.env.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
    )
    return faults


def content(path):
    """A file's bytes, a directory's as a dictionary, or None."""
    if path.is_dir():
        return {child.name: content(child) for child in path.iterdir()}
    return path.read_bytes() if path.exists() else None


def hidden(directory):
    return sorted(directory.glob(".*"))


def remove(path):
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
