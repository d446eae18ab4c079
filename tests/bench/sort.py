"""--sort-by against GNU sort, and the memory of a large sort. Both must give sort's bytes."""

import random
import string
import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness import TAGMILL, Command, Result, Settings, cached, compare, run_once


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


def lines(megabytes: int) -> Path:
    return cached(f"lines-{megabytes}.txt", lambda path: write_lines(path, megabytes))


def commands(source: Path, work: Path) -> tuple[Command, Command]:
    env = {"LC_ALL": "C", "TMPDIR": str(work)}
    return (Command([TAGMILL, "run", source, "--lines", "-c", "line=$record", "--sort-by", "line",
                     "--no-header", "--quiet"], work / "tagmill", True, env),
            Command(["sort", "-S", "2G", source], work / "sort", True, env))


def against_gnu_sort(settings: Settings) -> Iterator[Result]:
    small, large = settings.megabytes // 2, settings.megabytes * 4
    pair = commands(lines(small), settings.work)
    ours, theirs = compare(pair, settings.runs)
    subprocess.run(["cmp", pair[0].output, pair[1].output], check=True)
    yield Result(f"`--sort-by`, {small} MB of lines", "`sort -S 2G`", theirs.seconds / ours.seconds,
                 1.5, ours.rate(lines(small)))
    ours, _ = map(run_once, commands(lines(large), settings.work))
    subprocess.run(["cmp", pair[0].output, pair[1].output], check=True)
    yield Result(f"peak memory, sorting {large:,} MB of lines", "", ours.peak_mb, 300, unit=" MB",
                 less_is_better=True)
