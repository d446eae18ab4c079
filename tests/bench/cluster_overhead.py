#!/usr/bin/env python3
"""Measure what the cluster costs, through real daemons on this host."""

import argparse
import contextlib
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from harness import TAGMILL, Command, compare, corpus, jobs, print_table

SITE = """<configuration>
<property><name>hadoop.tmp.dir</name><value>{state}</value></property>
<property><name>mapred.job.tracker</name><value>{address}</value></property>
<property><name>mapred.job.tracker.http.address</name><value>127.0.0.1:0</value></property>
<property><name>mapred.task.tracker.http.address</name><value>127.0.0.1:0</value></property>
</configuration>"""


@contextlib.contextmanager
def daemon(kind: str, root: Path) -> Iterator[str]:
    """Gives its name."""
    ready = root / f"{kind}.ready"
    command = [TAGMILL, kind, "-D", f"tagmill.daemon.ready.file={ready}"]
    with open(root / f"{kind}.log", "w") as log, subprocess.Popen(command, stderr=log) as process:
        try:
            while not (ready.exists() and ready.read_text()):
                if process.poll() is not None:
                    raise SystemExit(Path(log.name).read_text())
                time.sleep(0.01)
            yield ready.read_text().split()[0]
        finally:
            process.terminate()


def run_and_submit(job: list[str], root: Path, runs: int) -> list[float]:
    commands = [Command([TAGMILL, verb, *job, "-o", root / verb], root / verb)
                for verb in ("run", "submit")]
    seconds = [timing.seconds for timing in compare(commands, runs)]
    checksum = ["sh", "-c", 'cat "$0"/part-* | cksum']
    if len({subprocess.check_output([*checksum, each.output]) for each in commands}) != 1:
        raise SystemExit("the bytes differ")
    return seconds


def records(path: Path, count: int) -> list[str]:
    path.write_text("".join(f"<r><id>{n:015}</id></r>\n" for n in range(count)))
    return [str(path), "-t", "r", "-c", "id", "--no-header", "--quiet"]


def measure(root: Path, megabytes: int, tasks: int, runs: int) -> list[list[str]]:
    tiny = run_and_submit(records(root / "tiny.xml", 10), root, 5 * runs)
    many = run_and_submit([*records(root / "many.xml", tasks), "--split-size", "32"], root, runs)
    kind, job = next(iter(jobs().items()))
    large = [str(corpus(kind, megabytes)), *job.options()]
    mapping = run_and_submit(large, root, runs)
    by = ["--sort-by", next(iter(job.columns)), "--reducers", "4"]
    sorting = run_and_submit([*large, *by], root, runs)
    return [
        ["a tiny job, `run`", f"{tiny[0] * 1000:.0f} ms", "20 ms"],
        ["a tiny job, `submit`", f"{tiny[1] * 1000:.0f} ms", "100 ms"],
        [f"{tasks} tiny tasks, each a part", f"{tasks / many[1]:.0f} a second", "1000"],
        [f"{megabytes} MB of {kind}, `submit` / `run`", f"{mapping[0] / mapping[1]:.2f}x", "0.7x"],
        ["the same, sorted", f"{sorting[0] / sorting[1]:.2f}x", "0.7x"],
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--tasks", type=int, default=5000)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as stack:
        root = Path(name)
        os.environ["TAGMILL_CONF_DIR"] = name
        address = "127.0.0.1:0"
        for kind in ("jobtracker", "tasktracker"):
            (root / "tagmill-site.xml").write_text(SITE.format(state=root, address=address))
            address = stack.enter_context(daemon(kind, root))
        rows = measure(root, options.megabytes, options.tasks, options.runs)
    print_table(["", "Measured", "Goal"], rows)


if __name__ == "__main__":
    main()
