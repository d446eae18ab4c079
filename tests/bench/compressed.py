"""Rows from one compressed file, against only unpacking it. Both sides may use all cores."""

import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import TAGMILL, Command, Result, Settings, cached, compare, corpus, jobs, run_once

CODECS = [(".gz", "gzip", "igzip", 0.85), (".bz2", "lbzip2", "lbzip2", 0.8)]


def pack(packer: str, source: Path, path: Path) -> None:
    with path.open("wb") as out:
        subprocess.run([packer, "-c", source], stdout=out, check=True)


def against_decoders(settings: Settings) -> Iterator[Result]:
    plain, job = corpus("wiki", settings.megabytes), jobs()["wiki"]
    expected = Command([TAGMILL, "run", plain, *job.options()], settings.work / "expected", True)
    run_once(expected)
    for suffix, packer, decoder, goal in CODECS:
        source = cached(plain.name + suffix, partial(pack, packer, plain))
        rows, text = settings.work / "rows", settings.work / "text"
        ours, theirs = compare([Command([TAGMILL, "run", source, *job.options()], rows, True),
                                Command([decoder, "-dc", source], text, True)], settings.runs)
        subprocess.run(["cmp", rows, expected.output], check=True)
        subprocess.run(["cmp", text, plain], check=True)
        yield Result(f"wiki, one `{suffix}`", f"`{decoder} -dc`", theirs.seconds / ours.seconds,
                     goal, ours.rate(plain))
