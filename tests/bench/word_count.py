#!/usr/bin/env python3
"""Compare examples/word_count.c with DuckDB, and print a Markdown table.

Exits with 1 if their counts differ. Python's start is part of DuckDB's time.
"""

import argparse
import filecmp
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import HERE, TAGMILL, Command, cached, compare, corpus, print_table
from sort import write_lines

ROOT = HERE.parents[1]


def build_plugin(library: Path) -> Path:
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-I", ROOT / "include", "-o", library,
                    ROOT / "examples" / "word_count.c"], check=True)
    return library


def measure(source: Path, plugin: Path, arguments: argparse.Namespace) -> list[str]:
    counts, peer_counts = plugin.with_name("tagmill.txt"), plugin.with_name("duckdb.txt")
    threads = str(arguments.threads)
    ours, peer = compare([
        Command([TAGMILL, "run", source, "--lines", "--plugin", plugin, "-j", threads, "--quiet"],
                counts, to_stdout=True),
        Command([arguments.python, HERE / "peers" / "duckdb_word_count.py", source, peer_counts,
                 threads], peer_counts),
    ], arguments.runs)
    if not filecmp.cmp(counts, peer_counts, shallow=False):
        sys.exit(f"on {source}, the counts differ from DuckDB's")
    words = counts.read_bytes().count(b"\n")
    return [source.name, f"{words:,}", f"{peer.seconds / ours.seconds:.2f}x",
            f"{peer.cpu_seconds / ours.cpu_seconds:.2f}x",
            f"{source.stat().st_size / 1e6 / ours.seconds:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path,
                        help="more inputs: UTF-8 with no backslash and no control character")
    parser.add_argument("--python", default=sys.executable, help="one that can import duckdb")
    parser.add_argument("--megabytes", type=int, default=256, help="the size of each corpus")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each command")
    arguments = parser.parse_args()
    size = arguments.megabytes
    sources = [cached(f"lines-{size}.txt", lambda path: write_lines(path, size)),
               corpus("wiki", size), *arguments.files]
    with tempfile.TemporaryDirectory() as work:
        plugin = build_plugin(Path(work) / "word_count.so")
        rows = [measure(source, plugin, arguments) for source in sources]
    print_table(["Input", "Different words", "Against DuckDB", "In CPU time", "MB/s"], rows)


if __name__ == "__main__":
    main()
