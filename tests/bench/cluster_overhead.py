"""What the cluster costs, through real daemons on this host; and its scheduler alone."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness import TAGMILL, Command, Result, Settings, Timing, compare, corpus, jobs
from local_cluster import local_cluster, records

TINY_TASKS = 3000


def run_and_submit(job: list[str], root: Path, runs: int) -> list[Timing]:
    commands = [Command([TAGMILL, verb, *job, "-o", root / verb], root / verb)
                for verb in ("run", "submit")]
    timings = compare(commands, runs)
    checksum = ["sh", "-c", 'cat "$0"/part-* | cksum']
    if len({subprocess.check_output([*checksum, each.output]) for each in commands}) != 1:
        raise SystemExit("the bytes differ")
    return timings


def against_run(settings: Settings) -> Iterator[Result]:
    with local_cluster() as (root, _):
        for kind, job in jobs().items():
            source = corpus(kind, settings.megabytes)
            plain = [str(source), *job.options()]
            by = ["--sort-by", next(iter(job.columns)), "--reducers", "4"]
            for label, words in ((kind, plain), (f"{kind}, sorted", plain + by)):
                alone, submitted = run_and_submit(words, root, settings.runs)
                yield Result(f"`submit`, one host: {label}", "`run`",
                             alone.seconds / submitted.seconds, 0.7, submitted.rate(source))


def on_tiny_work(settings: Settings) -> Iterator[Result]:
    with local_cluster() as (root, _):
        timings = run_and_submit(records(root / "tiny.xml", 10), root, 5 * settings.runs)
        for verb, timing, goal in zip(("run", "submit"), timings, (20, 100)):
            yield Result(f"a tiny job, `{verb} -o DIR`", "", timing.seconds * 1000, goal,
                         unit=" ms", less_is_better=True)
        many = [*records(root / "many.xml", TINY_TASKS), "--split-size", "32"]
        _, submitted = run_and_submit(many, root, settings.runs)
        yield Result("tiny tasks through real daemons, each a part", "",
                     TINY_TASKS / submitted.seconds, 1000, unit=" a second")


def scheduler_alone(settings: Settings) -> Iterator[Result]:
    program = Path(TAGMILL).with_name("tests") / "bench_scheduler"
    last_row = subprocess.check_output([program], text=True).splitlines()[-1]
    tasks, events = map(int, last_row.split("|")[1:3])
    yield Result(f"the scheduler, simulated: 1,000 trackers, {tasks:,} tasks", "", events, 100_000,
                 unit=" events a second")
