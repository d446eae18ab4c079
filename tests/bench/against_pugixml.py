#!/usr/bin/env python3
"""Compare `tagmill run -j 1` with pugixml on the three corpora, and print a Markdown table."""

import argparse
import subprocess
import tempfile
from pathlib import Path

from harness import (TAGMILL, Command, Job, compare, corpus, jobs, print_table, pugixml,
                     require_same_rows)


def usable_kernels(sample: Path, job: Job) -> list[str]:
    probe = [TAGMILL, "run", str(sample), "-t", job.record, "--count"]
    return [kernel for kernel in ("avx512", "avx2", "portable")
            if subprocess.run(probe, env={"TAGMILL_KERNEL": kernel},
                              capture_output=True).returncode == 0]


def measure(kind: str, job: Job, megabytes: int, runs: int, work: Path) -> list[list[str]]:
    source = corpus(kind, megabytes)
    peer_rows = work / "pugixml.csv"
    kernels = usable_kernels(source, job)
    commands = [Command([pugixml(), source, peer_rows, job.record, *job.columns.values()],
                        peer_rows)]
    commands += [Command([TAGMILL, "run", "-j", "1", source, *job.options()], work / f"{k}.csv",
                         to_stdout=True, env={"TAGMILL_KERNEL": k}) for k in kernels]
    peer, *ours = compare(commands, runs)
    require_same_rows(*(command.output for command in commands))
    size = source.stat().st_size / 1e6
    return [[kind, kernel, f"{peer.seconds / timing.seconds:.2f}x", f"{size / timing.seconds:.0f}",
             f"{size / peer.seconds:.0f}", f"{timing.peak_mb:.0f}", f"{peer.peak_mb:.0f}"]
            for kernel, timing in zip(kernels, ours)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=512, help="the size of each corpus")
    parser.add_argument("--runs", type=int, default=7, help="timed runs of each command")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        rows = [row for kind, job in jobs().items()
                for row in measure(kind, job, arguments.megabytes, arguments.runs, Path(work))]
    print_table(["Corpus", "Kernel", "Against pugixml", "MB/s", "pugixml MB/s", "Peak MB",
                 "pugixml peak MB"], rows)


if __name__ == "__main__":
    main()
