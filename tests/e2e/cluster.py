"""Real daemons on free loopback ports. A test module asks with `pytest_plugins = "cluster"`.

PYTEST_DONT_REWRITE, since tests import it too.
"""

import json
import os
import signal
import urllib.request
from pathlib import Path

import pytest
from conftest import TIMEOUT, wait_until, write_properties

BROWSER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def fetch(url):
    with BROWSER.open(url, timeout=TIMEOUT) as response:
        return response.read().decode()


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def contents(path):
    """The bytes of an output file, or those of each file of an output directory."""
    if path.is_file():
        return path.read_bytes()
    return {part.name: part.read_bytes() for part in path.iterdir()}


def gate(directory):
    """A command that copies its input, once a file named `open` is in directory."""
    return f"until [ -e '{directory}/open' ]; do sleep 0.02; done; cat"


def running(tracker, attempt=""):
    """Waits until the tracker runs an attempt, or that one, and returns it."""
    return wait_until(
        lambda: [each for each in tracker.view()["attempts"] if each["id"].startswith(attempt)],
        "a running attempt",
    )[0]


def finish(process):
    """Waits for a process to succeed, and returns its standard error if that was kept."""
    said = (process.communicate(timeout=TIMEOUT)[1] or b"").decode()
    assert process.returncode == 0, said
    return said


class Daemon:
    def __init__(self, tagmill, kind, label, properties):
        ready, self.log = tagmill.home / f"{label}.ready", tagmill.home / f"{label}.log"
        properties = {"tagmill.daemon.ready.file": ready} | properties
        defines = [word for item in properties.items() for word in ("-D", "%s=%s" % item)]
        with self.log.open("wb") as log:
            self.process = tagmill.start(kind, *defines, stdout=log, stderr=log)
        wait_until(lambda: ready.exists() and ready.stat().st_size or self.process.poll())
        assert self.process.poll() is None, self.log.read_text(errors="replace")
        self.name, self.url = ready.read_text().split()

    def view(self):
        return json.loads(fetch(self.url + "?format=json"))

    def wait_for_log(self, text):
        wait_until(lambda: text in self.log.read_text(errors="replace"), f"{text!r} in the log")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        """Returns the exit status, which also tells of a sanitizer's findings."""
        self.process.send_signal(signal.SIGCONT)
        self.process.terminate()
        try:
            return self.process.wait(TIMEOUT)
        finally:
            self.kill()


class Cluster:
    """Starts daemons with the site file that the `tagmill` fixture's clients read too."""

    def __init__(self, tagmill):
        self.tagmill, self.started, self.trackers, self.jobtracker = tagmill, [], [], None
        self.state = tagmill.home / "state"
        self.site, self.clients = {}, []
        self.configure(
            {
                "hadoop.tmp.dir": self.state,
                "mapred.job.tracker": "127.0.0.1:0",
                "mapred.job.tracker.http.address": "127.0.0.1:0",
                "mapred.task.tracker.http.address": "127.0.0.1:0",
                "mapred.tasktracker.map.tasks.maximum": 1,
            }
        )

    def configure(self, properties):
        self.site |= properties
        write_properties(self.tagmill.conf / "tagmill-site.xml", self.site)

    def start(self, kind, properties):
        self.started.append(Daemon(self.tagmill, kind, f"{kind}{len(self.started)}", properties))
        return self.started[-1]

    def start_jobtracker(self, properties=None):
        """A later one takes the port of the first."""
        self.jobtracker = self.start("jobtracker", properties or {})
        self.configure({"mapred.job.tracker": self.jobtracker.name})
        return self.jobtracker

    def start_tracker(self, properties=None, join=True):
        tracker = self.start("tasktracker", properties or {})
        self.trackers.append(tracker)
        if join:
            tracker.wait_for_log("joined the JobTracker")
        return tracker

    def detach(self, *args):
        return self.tagmill("submit", "--detach", *args).out.strip()

    def submit(self, *args):
        """A waiting client, which ends with the cluster at the latest."""
        self.clients.append(self.tagmill.start("submit", *args))
        return self.clients[-1]

    def page(self, path):
        return fetch(self.jobtracker.url.rpartition("/")[0] + path)

    def job(self, job_id):
        return json.loads(self.page(f"/jobdetails.jsp?jobid={job_id}&format=json"))

    def freeze_attempt(self, tracker, accept=lambda attempt: True):
        """Stops a process of `tracker` in the middle of an attempt, and returns that attempt."""

        def staged(attempt):
            return list(self.tagmill.cwd.glob(f".*/**/{attempt['id']}*"))

        def try_to_freeze():
            for attempt in tracker.view()["attempts"]:
                if not accept(attempt) or not staged(attempt):
                    continue
                os.kill(attempt["pid"], signal.SIGSTOP)
                stat = Path(f"/proc/{attempt['pid']}/stat")
                wait_until(lambda: ") T " in stat.read_text(), "the process to stop")
                # A report that it had already sent is read before the second request is.
                tracker.view()
                if attempt["id"] in [each["id"] for each in tracker.view()["attempts"]]:
                    return attempt
                os.kill(attempt["pid"], signal.SIGCONT)

        return wait_until(try_to_freeze, "a running attempt")

    def stop(self):
        for client in self.clients:
            client.kill()
            client.wait()
        running = [daemon for daemon in self.started if daemon.process.poll() is None]
        statuses = [daemon.stop() for daemon in running]
        logs = "".join(daemon.log.read_text(errors="replace") for daemon in self.started)
        assert not any(statuses), logs
        assert all(each.process.returncode in (0, -signal.SIGKILL) for each in self.started), logs


@pytest.fixture
def daemons(tagmill):
    """A Cluster in which nothing is started yet."""
    cluster = Cluster(tagmill)
    yield cluster
    cluster.stop()


@pytest.fixture
def cluster(daemons):
    """A JobTracker and three TaskTrackers of one slot each."""
    daemons.start_jobtracker()
    for _ in range(3):
        daemons.start_tracker()
    return daemons


@pytest.fixture
def small(daemons):
    """A cluster of one TaskTracker with one slot."""
    daemons.start_jobtracker()
    daemons.start_tracker()
    return daemons


@pytest.fixture
def quick_job(tmp_path):
    """The arguments, all but -o, of a job of 100 records."""
    records = "".join(f"<r><id>{n}</id></r>\n" for n in range(100))
    (tmp_path / "quick.xml").write_text(f"<all>\n{records}</all>\n")
    return ["quick.xml", "-t", "r", "-c", "id"]


@pytest.fixture
def slow_job(tmp_path):
    """Likewise, of four tasks that last long enough to be caught: their XPath is cubic."""
    records = "".join(f"<r id='{n:03}'>{'<e/>' * 100}</r>\n" for n in range(100))
    path = tmp_path / "slow.xml"
    path.write_text(f"<all>\n{records}</all>\n")
    columns = "@id,n=count(*[count(following::*[count(preceding::*) > 0]) > 0])"
    return ["slow.xml", "-t", "r", "-c", columns, "--split-size", path.stat().st_size // 4 + 1]
