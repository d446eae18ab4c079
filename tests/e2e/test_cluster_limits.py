"""What a TaskTracker enforces, and what an operator can do to jobs and trackers."""

import os
import re
import signal
import subprocess
import sys

import pytest
from cluster import finish, gate, is_alive, running
from conftest import wait_until

pytest_plugins = "cluster"

ONCE = ["-D", "mapred.map.max.attempts=1"]
UNSHARE = ["unshare", "--user", "--map-root-user", "--mount"]


def test_a_silent_task_times_out_with_all_its_processes(small, tagmill, tmp_path, quick_job):
    mapper = f"sleep 600 & echo $! >{tmp_path}/pid; echo stuck here >&2; wait"
    timeout = ["-D", "mapreduce.task.timeout=1000"]
    said = tagmill("submit", *quick_job, "--mapper", mapper, *timeout, *ONCE, "-o", "out", status=1)
    assert "no progress for 1" in said.err and "stuck here" in said.err
    wait_until(lambda: not is_alive(int((tmp_path / "pid").read_text())), "the grandchild to die")


def test_the_memory_cap_counts_the_whole_group(small, tagmill, quick_job):
    hog = f"{sys.executable} -c 'import time; kept = b\"x\" * (90 << 20); time.sleep(600)'"
    job = [*quick_job, "--mapper", f"{hog} & {hog}", "-D", "mapreduce.map.memory.mb=180", *ONCE]
    assert "over the limit of 180" in tagmill("submit", *job, "-o", "out", status=1).err


def test_a_wrong_limit_is_refused_before_submission(small, tagmill, quick_job):
    said = tagmill("submit", *quick_job, "-D", "mapred.task.timeout=soon", "-o", "out", status=2)
    assert "mapred.task.timeout" in said.err and "Running job" not in said.err


def test_a_trackers_final_property_wins(daemons, tagmill, tmp_path, quick_job):
    daemons.start_jobtracker()
    (tagmill.conf / "core-site.xml").write_text(
        "<configuration><property><name>colour</name><value>red</value><final>true</final>"
        "</property><property><name>size</name><value>1</value></property></configuration>"
    )
    daemons.start_tracker()
    job = [*quick_job, "--mapper", "echo $colour $size", "-D", "colour=blue", "-D", "size=2"]
    tagmill("submit", *job, "-o", "out")
    assert [part.read_text().strip() for part in tmp_path.glob("out/part-*")] == ["red 2"]


def test_an_input_that_changes_fails_the_job(small, tagmill, tmp_path, quick_job):
    job = [*quick_job, "--mapper", gate(tmp_path), "--split-size", 1000]
    job_id = small.detach(*job, "-o", "out")
    running(small.trackers[0])
    with open(tmp_path / "quick.xml", "a") as file:
        file.write("\n")
    (tmp_path / "open").touch()
    assert "has changed since the job started" in tagmill("job", "-wait", job_id, status=1).err
    assert not (tmp_path / "out").exists()


def test_kill_and_fail_task_and_their_record(small, tagmill, tmp_path, quick_job):
    job = [*quick_job, "--mapper", gate(tmp_path), "-D", "mapred.map.max.attempts=2"]
    job_id = small.detach(*job, "-o", "out", "-D", "mapred.job.name=gated")
    ids = [f"attempt{job_id[3:]}_m_000000_{number}" for number in range(4)]
    for attempt, action in zip(ids, ["-kill-task", "-kill-task", "-fail-task", "-fail-task"]):
        running(small.trackers[0], attempt)
        assert tagmill("job", "-list-attempt-ids", job_id, "map", "running").out == attempt + "\n"
        how = " by failing it" if action == "-fail-task" else ""
        assert tagmill("job", action, attempt).out == f"Killed task {attempt}{how}\n"
    tagmill("job", "-wait", job_id, status=1)
    assert tagmill("job", "-kill-task", ids[0], status=255).out == f"Could not kill task {ids[0]}\n"

    events = tagmill("job", "-events", job_id, 1, 10).out.splitlines()
    assert events[0] == f"Task completion events for {job_id}"
    assert events[1] == "Number of events (from 1) are: 3"
    states = ["KILLED", "FAILED", "TIPFAILED"]
    assert [tuple(line.split()[:2]) for line in events[2:]] == list(zip(states, ids[1:]))
    assert events[2].endswith(f"/tasklog?plaintext=true&attemptid={ids[1]}")

    history = tagmill("job", "-history", "out/").out
    assert history == tagmill("job", "-history", "all", job_id).out
    assert "JobName: gated\n" in history and "Status: FAILED\n" in history
    assert "\nMap\t4\t0\t2\t2\t0\t" in history and f"\n{ids[2]}\tFAILED\ttracker_" in history
    assert tagmill("job", "-history", "other", status=255).out == "Could not find job other\n"


def test_a_changed_priority_counts_and_outlasts_a_restart(daemons, tagmill, tmp_path, quick_job):
    daemons.start_jobtracker()
    ids = [daemons.detach(*quick_job, "--mapper", gate(tmp_path), "-o", name) for name in "ab"]
    assert tagmill("job", "-set-priority", ids[1], "HIGH").out == "Changed job priority.\n"
    assert "VERY_HIGH" in tagmill("job", "-set-priority", ids[1], "high", status=255).err
    daemons.jobtracker.kill()
    daemons.start_jobtracker()
    assert re.search(f"^{ids[1]}\t.*\tHIGH\t", tagmill("job", "-list").out, re.M)
    assert ids[1][3:] in running(daemons.start_tracker())["id"]


def test_a_tracker_that_keeps_failing_is_blacklisted(daemons, tagmill, quick_job):
    daemons.start_jobtracker({"mapred.max.tracker.blacklists": 1})
    for _ in range(4):
        daemons.start_tracker()
    tagmill.env["BROKEN"] = "1"
    broken = daemons.start_tracker()
    job = [*quick_job, "--mapper", '[ -z "$BROKEN" ] && cat', "--split-size", 100]
    tagmill("submit", *job, "-D", "mapred.max.tracker.failures=1", "-o", "out")
    assert tagmill("job", "-list-blacklisted-trackers").out == broken.name + "\n"
    assert broken.name not in tagmill("job", "-list-active-trackers").out


def test_a_draining_tracker_finishes_its_attempt_and_exits(small, tagmill, tmp_path, quick_job):
    job = [*quick_job, "--mapper", gate(tmp_path), "--split-size", 1000]
    job_id, tracker = small.detach(*job, "-o", "out"), small.trackers[0]
    running(tracker)
    tracker.process.send_signal(signal.SIGUSR1)
    tracker.wait_for_log("it is draining")
    (tmp_path / "open").touch()
    finish(tracker.process)
    maps = small.job(job_id)["job"]["maps"]
    assert (maps["complete"], maps["pending"], maps["killed_attempts"]) == (1, 1, 0)


def test_old_logs_are_removed(daemons):
    logs = [daemons.state / "logs" / "userlogs" / name
            for name in ("job_201312251617_0001", "job_201312251617_0002", "not ours")]
    for log in logs:
        log.mkdir(parents=True)
        (log / "attempt.stderr").write_text("text")
    for old in logs[::2]:
        os.utime(old, (0, 0))
    daemons.start_tracker(join=False)
    wait_until(lambda: not logs[0].exists(), "the old log to go")
    assert logs[1].exists() and logs[2].exists()


@pytest.mark.parametrize("limit, kept", [("jobs=2", 2), ("hours=0", 1)])
def test_history_is_pruned(small, tagmill, quick_job, limit, kept):
    ids = [small.detach(*quick_job, "-o", f"out{number}") for number in range(3)]
    wait_until(lambda: tagmill("job", "-list").out.startswith("0 jobs"), "the jobs to end")
    small.jobtracker.stop()
    name, value = limit.split("=")
    small.start_jobtracker({f"tagmill.history.retain.{name}": value})
    listed = re.findall(r"^job_\S+", tagmill("job", "-list", "all").out, re.M)
    assert len(listed) == kept and ids[-1] in listed
    assert small.detach(*quick_job, "-o", "next") > ids[-1]


@pytest.fixture
def start_cramped(daemons):
    """Starts a tracker on a disk of 2 MiB, and gives the path of a file that may fill it."""
    disk = daemons.tagmill.home / "disk"
    disk.mkdir()
    wrapper = [*UNSHARE, "sh", "-c", 'mount -t tmpfs -o size=2m small "$0" && exec "$@"', disk]
    if subprocess.run([*wrapper, "true"], capture_output=True).returncode:
        pytest.skip("this user cannot make a mount namespace")

    def start(properties):
        daemons.start_jobtracker()
        daemons.tagmill.wrapper = wrapper
        tracker = daemons.start_tracker(properties | {"mapred.local.dir": disk})
        daemons.tagmill.wrapper = []
        return tracker, f"/proc/{tracker.process.pid}/root{disk}/filler"

    return start


def fill(path):
    with open(path, "wb") as file:
        file.write(bytes(3 << 19))


def test_low_space_stops_and_kills_tasks_until_it_is_back(daemons, start_cramped, quick_job):
    limits = {"mapred.local.dir.minspacestart": "1500K", "mapred.local.dir.minspacekill": "1M"}
    tracker, filler = start_cramped(limits)
    here = daemons.tagmill.cwd
    job_id = daemons.detach(*quick_job, "--mapper", gate(here), *ONCE, "-o", "out")
    running(tracker)
    fill(filler)
    wait_until(lambda: daemons.job(job_id)["job"]["maps"]["killed_attempts"], "the kill")
    os.truncate(filler, 800 << 10)
    tracker.wait_for_log("minspacestart")
    assert daemons.job(job_id)["job"]["maps"]["pending"] == 1
    (here / "open").touch()
    os.unlink(filler)
    daemons.tagmill("job", "-wait", job_id)


def test_a_full_disk_fails_attempts_and_no_more(daemons, start_cramped, tagmill, tmp_path):
    tracker, _ = start_cramped({})
    (tmp_path / "in.txt").write_text("".join(f"{n:0100}\n" for n in range(40000)))
    job = ["in.txt", "--lines", "--sort-by", "value", "--split-size", "1G"]
    said = tagmill("submit", *job, "-o", "out", status=1).err
    assert "No space left on device" in said and not (tmp_path / "out").exists()
    daemons.start_tracker()
    tagmill("submit", *job, "-o", "out", "--overwrite")
    assert tracker.process.poll() is None
