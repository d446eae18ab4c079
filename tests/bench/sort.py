#!/usr/bin/env python3
"""Compare `tagmill run --sort-by` with GNU sort, and check that a large sort needs little memory.

Exits with 1 if the bytes differ from those of `LC_ALL=C sort`, or the memory is over the limit.
"""

import argparse
import filecmp
import random
import string
import sys
import tempfile
from pathlib import Path

from harness import TAGMILL, Command, cached, compare, print_table, run_once

MEMORY_LIMIT_MB = 300


def write_lines(path: Path, megabytes: int) -> None:
    """Lines of 3 to 21 words, some of them far more common than others, as in prose."""
    rng = random.Random(1)
    words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 10)))
             for _ in range(50_000)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    prose = rng.choices(words, weights, k=600_000)
    phrases = [" ".join(prose[i:i + 3]) for i in range(0, len(prose), 3)]
    with path.open("w") as out:
        while out.tell() < megabytes * 1_000_000:
            out.write("".join(" ".join(rng.choices(phrases, k=rng.randint(1, 7))) + "\n"
                              for _ in range(10_000)))


def commands(megabytes: int, threads: int, work: Path) -> tuple[Command, Command]:
    source = cached(f"lines-{megabytes}.txt", lambda path: write_lines(path, megabytes))
    env = {"LC_ALL": "C", "TMPDIR": str(work)}
    return (
        Command([TAGMILL, "run", source, "--lines", "-c", "line=$record", "--sort-by", "line",
                 "--no-header", "--quiet", "-j", str(threads)], work / "tagmill.txt", True, env),
        Command(["sort", "-S", "2G", f"--parallel={threads}", source], work / "sort.txt", True,
                env),
    )


def measure(megabytes: int, threads: int, runs: int, work: Path) -> tuple[list[str], float]:
    """A row of the table, and tagmill's peak memory. With no timed runs, each command runs once."""
    pair = commands(megabytes, threads, work)
    ours, peer = compare(pair, runs) if runs else map(run_once, pair)
    if not filecmp.cmp(pair[0].output, pair[1].output, shallow=False):
        sys.exit(f"on {megabytes} MB, the bytes differ from those of sort")
    return [str(megabytes), str(threads), f"{peer.seconds / ours.seconds:.2f}x",
            f"{peer.cpu_seconds / ours.cpu_seconds:.2f}x", f"{megabytes / ours.seconds:.0f}",
            f"{ours.peak_mb:.0f}", f"{peer.peak_mb:.0f}"], ours.peak_mb


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=256, help="the input that is timed")
    parser.add_argument("--large", type=int, default=2048, help="megabytes for the memory check")
    parser.add_argument("--threads", type=int, default=2, help="each has its own sort buffer")
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each command")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        rows = [measure(arguments.megabytes, threads, arguments.runs, Path(work))[0]
                for threads in sorted({1, arguments.threads})]
        large, peak_mb = measure(arguments.large, arguments.threads, 0, Path(work))
    print_table(["MB", "Threads", "Against sort", "In CPU time", "MB/s", "Peak MB", "sort peak MB"],
                [*rows, large])
    if peak_mb >= MEMORY_LIMIT_MB:
        sys.exit(f"the large sort took {peak_mb:.0f} MB, and the limit is {MEMORY_LIMIT_MB}")


if __name__ == "__main__":
    main()
