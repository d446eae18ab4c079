#!/usr/bin/env python3
"""Measure what the cluster costs, through real daemons on this host."""

import argparse
import subprocess
from pathlib import Path

from harness import TAGMILL, Command, compare, corpus, jobs, print_table
from local_cluster import local_cluster, records


def run_and_submit(job: list[str], root: Path, runs: int) -> list[float]:
    commands = [Command([TAGMILL, verb, *job, "-o", root / verb], root / verb)
                for verb in ("run", "submit")]
    seconds = [timing.seconds for timing in compare(commands, runs)]
    checksum = ["sh", "-c", 'cat "$0"/part-* | cksum']
    if len({subprocess.check_output([*checksum, each.output]) for each in commands}) != 1:
        raise SystemExit("the bytes differ")
    return seconds


def measure(root: Path, megabytes: int, tasks: int, runs: int) -> list[list[str]]:
    tiny = run_and_submit(records(root / "tiny.xml", 10), root, 5 * runs)
    many = run_and_submit([*records(root / "many.xml", tasks), "--split-size", "32"], root, runs)
    rows = [
        ["a tiny job, `run`", f"{tiny[0] * 1000:.0f} ms", "20 ms"],
        ["a tiny job, `submit`", f"{tiny[1] * 1000:.0f} ms", "100 ms"],
        [f"{tasks} tiny tasks, each a part", f"{tasks / many[1]:.0f} a second", "1000"],
    ]
    for kind, job in jobs().items():
        large = [str(corpus(kind, megabytes)), *job.options()]
        by = ["--sort-by", next(iter(job.columns)), "--reducers", "4"]
        for label, words in ((kind, large), (f"{kind}, sorted", large + by)):
            alone, submitted = run_and_submit(words, root, runs)
            rows.append([f"`submit` against `run`: {label}", f"{alone / submitted:.2f}x", "0.7x"])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=512)
    parser.add_argument("--tasks", type=int, default=5000)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with local_cluster() as (root, _):
        rows = measure(root, options.megabytes, options.tasks, options.runs)
    print_table(["", "Measured", "Goal"], rows)


if __name__ == "__main__":
    main()
