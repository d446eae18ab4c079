"""examples/word_count.c against DuckDB, whose time includes the start of Python."""

import os
import subprocess
from collections.abc import Iterator

from harness import HERE, SPARK_ENV, TAGMILL, Command, Result, Settings, compare
from sort import lines

ROOT = HERE.parents[1]


def against_duckdb(settings: Settings) -> Iterator[Result]:
    source = lines(settings.megabytes // 2)
    plugin, counts, peer_counts = (settings.work / name for name in ("count.so", "ours", "duckdb"))
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-I", ROOT / "include", "-o", plugin,
                    ROOT / "examples" / "word_count.c"], check=True)
    ours, theirs = compare([
        Command([TAGMILL, "run", source, "--lines", "--plugin", plugin, "--quiet"], counts, True),
        Command([SPARK_ENV / "bin" / "python", HERE / "peers" / "duckdb_word_count.py", source,
                 peer_counts, str(len(os.sched_getaffinity(0)))], peer_counts),
    ], settings.runs)
    subprocess.run(["cmp", counts, peer_counts], check=True)
    yield Result(f"word count in C, {settings.megabytes // 2} MB", "DuckDB",
                 theirs.seconds / ours.seconds, 1, ours.rate(source))
