"""Kills, freezes and partitions real daemons while jobs with reduces run, and compares the bytes.

    tests/e2e/chaos.py FIRST_SEED COUNT

Where it may, it moves into a network namespace of its own and gives each daemon another. Elsewhere
the daemons share loopback, and nothing is partitioned. A seed fixes the faults and their order; how
they interleave with the work is up to the machine.
"""

import collections
import concurrent.futures
import copy
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from cluster import Cluster, Daemon, contents
from conftest import Tagmill, wait_until

TRACKERS, FAULTS = 3, 10
UNSHARE = ["unshare", "--user", "--map-root-user", "--net"]
SITE = {
    "mapred.tasktracker.expiry.interval": 600,
    "mapreduce.reduce.shuffle.read.timeout": 500,
    "mapred.tasktracker.reduce.tasks.maximum": 1,
    # Giving up after so many faults would be right, but would prove nothing about the bytes.
    "mapred.map.max.attempts": 100,
    "mapred.reduce.max.attempts": 100,
    "tagmill.task.max.tracker.losses": 0,
}
ROWS = ["in.xml", "-t", "r", "-c", "k,n:int=@n", "--split-size", "6K", "--reducers", "3", "-q"]
JOBS = [
    [*ROWS, "--group-by", "k", "--agg", "all=list(n)", "--agg", "s=sum(n)", "--sort-by", "s:desc"],
    [*ROWS, "--mapper", "sleep 0.03; cat", "--reducer", "sleep 0.1; cat"],
]


def ip(*words, inside=()):
    subprocess.run([*inside, "ip", *words], check=True)


class Host:
    """A network namespace on the bridge, which lasts as long as the process that holds it."""

    def __init__(self, number):
        self.address, self.port = f"10.0.0.{number}", f"port{number}"
        self.holder = subprocess.Popen(
            ["unshare", "--net", "sh", "-c", "echo; exec cat"], stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.holder.stdout.readline()
        self.inside = ["nsenter", "--net", "--target", str(self.holder.pid)]
        ip("link", "add", self.port, "up", "master", "hub", "type", "veth",
           "peer", "name", "eth0", "netns", str(self.holder.pid))
        ip("address", "add", f"{self.address}/24", "dev", "eth0", inside=self.inside)
        for device in ("eth0", "lo"):
            ip("link", "set", device, "up", inside=self.inside)


class Loopback:
    address, inside = "127.0.0.1", []


def make_hosts():
    ip("link", "set", "lo", "up")
    ip("link", "add", "hub", "up", "type", "bridge")
    ip("address", "add", "10.0.0.254/24", "dev", "hub")
    return [Host(number + 1) for number in range(TRACKERS + 1)]


class Storm:
    """The JobTracker is on host 0. Each fault returns the function that mends it."""

    def __init__(self, tagmill, hosts, seed):
        self.cluster, self.hosts, self.random = Cluster(tagmill), hosts, random.Random(seed)
        self.cluster.configure(SITE | {"mapred.job.tracker": f"{hosts[0].address}:0"})
        self.daemons = {}
        self.faults = [self.kill, self.freeze]
        if hosts[0].inside:
            self.faults += [self.unplug, self.cut]
        self.start(0)
        self.cluster.configure({"mapred.job.tracker": self.daemons[0].name})
        for number in range(1, len(hosts)):
            self.start(number)

    def start(self, number):
        kind, host = "tasktracker" if number else "jobtracker", self.hosts[number]
        tagmill = copy.copy(self.cluster.tagmill)
        tagmill.wrapper = host.inside
        properties = {"mapred.task.tracker.http.address": f"{host.address}:0"}
        if number:
            properties["mapred.local.dir"] = self.cluster.state / f"disk{number}"
        label = f"{kind}{len(self.cluster.started)}"
        self.daemons[number] = Daemon(tagmill, kind, label, properties)
        self.cluster.started.append(self.daemons[number])

    def kill(self, number):
        self.daemons[number].kill()
        return lambda: self.start(number)

    def freeze(self, number):
        process = self.daemons[number].process
        process.send_signal(signal.SIGSTOP)
        return lambda: process.send_signal(signal.SIGCONT)

    def unplug(self, number):
        port = self.hosts[number].port
        ip("link", "set", port, "nomaster")
        return lambda: ip("link", "set", port, "master", "hub")

    def cut(self, number):
        """Only one other host no longer hears from it."""
        host = self.hosts[number]
        other = self.random.choice([each for each in self.hosts if each is not host])
        ip("route", "add", "blackhole", other.address, inside=host.inside)
        return lambda: ip("route", "del", "blackhole", other.address, inside=host.inside)

    def rage(self, tally):
        """Up to two hosts suffer at once."""
        mends = {}
        try:
            for _ in range(FAULTS):
                time.sleep(self.random.uniform(0.02, 0.45))
                if len(mends) == 2 or (mends and self.random.random() < 0.6):
                    mends.pop(self.random.choice(sorted(mends)))()
                number = self.random.choice([n for n in self.daemons if n not in mends])
                fault = self.random.choice(self.faults)
                mends[number] = fault(number)
                tally[f"{fault.__name__} {'tasktracker' if number else 'jobtracker'}"] += 1
        finally:
            for mend in mends.values():
                mend()


def submit_until(calm, tagmill, job, label):
    """Returns how many jobs it has compared."""
    tagmill("run", *job, "-o", label)
    count = 0
    while not (calm.is_set() and count):
        done = tagmill("submit", *job, "-o", f"{label}-{count}", status=None)
        if "could not connect to the JobTracker" in done.err:
            calm.wait(0.05)
            continue
        assert done.returncode == 0, done.err
        assert contents(tagmill.cwd / f"{label}-{count}") == contents(tagmill.cwd / label)
        count += 1
    return count


def write_input(path, seed):
    """The comments make tasks guess wrong."""
    choose = random.Random(seed).randrange
    records = "".join(
        f"<r n='{n}'><k>key{choose(60)}</k></r><!-- <r n='0'><k>{'x' * choose(20)}</k></r> -->\n"
        for n in range(1000)
    )
    path.write_text(f"<all>\n{records}</all>\n")


def run_seed(seed, hosts, root, tally):
    for name in ("work", "home"):
        (root / name).mkdir()
    tagmill = Tagmill(root / "work", root / "home")
    write_input(tagmill.cwd / "in.xml", seed)
    storm, calm = Storm(tagmill, hosts, seed), threading.Event()
    try:
        with concurrent.futures.ThreadPoolExecutor() as pool:
            users = [pool.submit(submit_until, calm, tagmill, job, f"out{number}")
                     for number, job in enumerate(JOBS)]
            try:
                storm.rage(tally)
            finally:
                calm.set()
            tally["jobs"] += sum(user.result() for user in users)
        assert not list(tagmill.cwd.glob(".*"))
        areas = [storm.cluster.state / f"disk{number + 1}" / "tasktracker-1" / "work"
                 for number in range(TRACKERS)]
        wait_until(lambda: not any(map(os.listdir, areas)), "the scratch space to be cleared")
    finally:
        storm.cluster.stop()


def can_make_namespaces():
    probe = "ip link add hub type bridge && ip link add port type veth && nsenter -V"
    return shutil.which("unshare") and not subprocess.run(
        [*UNSHARE, "sh", "-c", probe], capture_output=True
    ).returncode


def main(first, count, isolated=None):
    if not isolated and can_make_namespaces():
        os.execvp(UNSHARE[0], [*UNSHARE, sys.executable, __file__, first, count, "isolated"])
    hosts = make_hosts() if isolated else [Loopback] * (TRACKERS + 1)
    tally = collections.Counter()
    for seed in range(int(first), int(first) + int(count)):
        root = Path(tempfile.mkdtemp(prefix=f"tagmill-chaos-{seed}-"))
        print(f"seed {seed}: a failure leaves its logs in {root}", flush=True)
        run_seed(seed, hosts, root, tally)
        shutil.rmtree(root)
    print("the same bytes:", ", ".join(f"{count} {what}" for what, count in sorted(tally.items())))


if __name__ == "__main__":
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    main(*sys.argv[1:])
