"""start-all.sh, stop-all.sh and tagmill-daemon.sh, in directories whose names hold spaces."""

import os
import socket
import subprocess

import pytest
from cluster import is_alive
from conftest import ROOT, TIMEOUT, write_properties

pytest_plugins = "cluster"


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return "localhost:%d" % probe.getsockname()[1]


class Site:
    def __init__(self, tagmill):
        self.env = tagmill.env
        self.conf, self.state = tagmill.home / "my conf", tagmill.home / "a b"
        self.conf.mkdir()
        self.properties = {"hadoop.tmp.dir": self.state, "mapred.job.tracker": free_address()}
        self.properties["mapred.job.tracker.http.address"] = free_address()
        self.configure({"mapred.task.tracker.http.address": free_address()})

    def configure(self, properties):
        self.properties |= properties
        write_properties(self.conf / "tagmill-site.xml", self.properties)

    def script(self, name, *args, status=0):
        command = [ROOT / "scripts" / name, "--config", self.conf, *args]
        done = subprocess.run(
            command, env=self.env, capture_output=True, text=True, timeout=TIMEOUT
        )
        assert status in (None, done.returncode), done.stdout + done.stderr
        return done.stdout + done.stderr

    def pids(self):
        return [int(path.read_text()) for path in self.state.glob("pids/*/*.pid")]


@pytest.fixture
def site(tagmill):
    site = Site(tagmill)
    yield site
    (site.conf / "slaves").unlink(missing_ok=True)
    site.script("stop-all.sh")


def test_start_run_and_stop(site, tagmill, quick_job):
    (site.conf / "slaves").write_text("localhost # one\r\n\r\nlocalhost localhost")
    assert "localhost: starting tasktracker-3, logging to " in site.script("start-all.sh")
    assert len(tagmill("--config", site.conf, "job", "-list-active-trackers").out.split()) == 3
    tagmill("--config", site.conf, "submit", *quick_job, "-o", "out")
    pids = site.pids()
    assert len(pids) == 4 and len(list(site.state.glob("logs/*.log"))) == 4

    assert "Stop it first." in site.script("tagmill-daemon.sh", "start", "jobtracker", status=1)
    assert "starting" not in site.script("start-all.sh")
    assert site.script("stop-all.sh").count("stopping") == 4
    assert not any(map(is_alive, pids)) and not site.pids()
    assert "no jobtracker to stop" in site.script("stop-all.sh")


@pytest.mark.parametrize(
    "daemon, property",
    [("jobtracker", "mapred.job.tracker"), ("tasktracker", "mapred.task.tracker.http.address")],
)
def test_start_says_who_failed_and_why(site, daemon, property):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        site.configure({property: "localhost:%d" % taken.getsockname()[1]})
        said = site.script("start-all.sh", status=1)
    assert f"{daemon} did not start" in said and "Address already in use" in said


def test_a_stale_pid_file_gets_no_stranger_killed(site):
    elsewhere = site.state / "run here"
    settings = f"export TAGMILL_PID_DIR='{elsewhere}' TAGMILL_LOG_DIR='{elsewhere}'\n"
    (site.conf / "tagmill-env.sh").write_text(settings)
    site.script("tagmill-daemon.sh", "start", "tasktracker")
    (pid_file,) = elsewhere.glob("*.pid")
    site.script("tagmill-daemon.sh", "stop", "tasktracker")
    assert list(elsewhere.glob("*.log"))
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as stranger:
        pid_file.write_text(f"{stranger.pid}\n")
        assert "no tasktracker to stop" in site.script("stop-all.sh")
        assert stranger.poll() is None


def test_drain_waits_and_a_large_log_is_rotated(site):
    site.script("tagmill-daemon.sh", "start", "tasktracker")
    (pid,), (log,) = site.pids(), site.state.glob("logs/*.log")
    assert "draining tasktracker" in site.script("tagmill-daemon.sh", "drain", "tasktracker")
    assert not is_alive(pid) and not site.pids()
    os.truncate(log, 20 << 20)
    site.script("tagmill-daemon.sh", "start", "tasktracker")
    assert log.stat().st_size < 1 << 20 and log.with_suffix(".log.1").stat().st_size == 20 << 20


def test_remote_slaves_need_a_jobtracker_that_they_can_reach(site):
    (site.conf / "slaves").write_text("localhost\nworker.invalid\n")
    assert "loopback" in site.script("start-all.sh", status=1)
    assert not site.pids()
