"""A JobTracker and one TaskTracker on free ports of this host, with their state under $TMPDIR."""

import contextlib
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from harness import TAGMILL

SITE = """<configuration>
<property><name>hadoop.tmp.dir</name><value>{state}</value></property>
<property><name>mapred.job.tracker</name><value>{address}</value></property>
<property><name>mapred.job.tracker.http.address</name><value>127.0.0.1:0</value></property>
<property><name>mapred.task.tracker.http.address</name><value>127.0.0.1:0</value></property>
</configuration>"""


@contextlib.contextmanager
def daemon(kind: str, root: Path) -> Iterator[list[str]]:
    """Gives its name and the URL of its page."""
    ready = root / f"{kind}.ready"
    command = [TAGMILL, kind, "-D", f"tagmill.daemon.ready.file={ready}"]
    with open(root / f"{kind}.log", "w") as log, subprocess.Popen(command, stderr=log) as process:
        try:
            while not (ready.exists() and ready.read_text()):
                if process.poll() is not None:
                    raise SystemExit(Path(log.name).read_text())
                time.sleep(0.01)
            yield ready.read_text().split()
        finally:
            process.terminate()


@contextlib.contextmanager
def local_cluster() -> Iterator[tuple[Path, str]]:
    """Gives a directory to work in, and the URL that the JobTracker's pages are under."""
    with tempfile.TemporaryDirectory() as name, patch.dict(os.environ, TAGMILL_CONF_DIR=name):
        root, site = Path(name), Path(name, "tagmill-site.xml")
        site.write_text(SITE.format(state=root, address="127.0.0.1:0"))
        with daemon("jobtracker", root) as (address, url):
            site.write_text(SITE.format(state=root, address=address))
            with daemon("tasktracker", root):
                yield root, url.rpartition("/")[0]


def records(path: Path, count: int) -> list[str]:
    """Writes records of 32 bytes each, and returns the options of a job that reads them."""
    path.write_text("".join(f"<r><id>{n:015}</id></r>\n" for n in range(count)))
    return [str(path), "-t", "r", "-c", "id", "--no-header", "--quiet"]
