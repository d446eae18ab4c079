#!/usr/bin/env python3
"""Time the status pages of a job of 100,000 tasks, while it runs and after it has ended."""

import argparse
import json
import statistics
import subprocess
import time
import urllib.request
from pathlib import Path

from harness import TAGMILL, print_table
from local_cluster import local_cluster, records

TASKS_PER_PAGE = 2000
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def fetch(url: str) -> bytes:
    with OPENER.open(url) as response:
        return bytes(response.read())


def median_time(url: str) -> str:
    seconds = []
    for _ in range(7):
        start = time.perf_counter()
        fetch(url)
        seconds.append(time.perf_counter() - start)
    return f"{statistics.median(seconds) * 1000:.0f} ms"


def paths_of(job: str, tasks: int) -> dict[str, str]:
    """The listed tasks are complete by the time that they are asked for."""
    listing = f"jobtasks.jsp?jobid={job}&pagenum={tasks // 2 // TASKS_PER_PAGE or 1}"
    first = job.removeprefix("job") + "_m_000000"
    return {
        "jobtracker.jsp": "jobtracker.jsp",
        **{f"job{page}.jsp": f"job{page}.jsp?jobid={job}"
           for page in ("details", "failures", "conf")},
        "jobdetails.jsp as JSON": f"jobdetails.jsp?jobid={job}&format=json",
        "jobtasks.jsp": listing,
        "jobtasks.jsp as JSON": listing + "&format=json",
        "taskdetails.jsp": f"taskdetails.jsp?tipid=task{first}",
        "tasklog": f"tasklog?attemptid=attempt{first}_0",
        **{page: page for page in ("machines.jsp", "jobhistory.jsp", "metrics")},
    }


def make_job(source: Path, tasks: int, has_files: bool) -> list[str]:
    if not has_files:
        return records(source, tasks)
    source.mkdir()
    for number in range(tasks):
        options = records(source / f"{number:06}.xml", 1)[1:]
    return [str(source), *options]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=100_000)
    parser.add_argument("--files", action="store_true", help="give each task a file of its own")
    options = parser.parse_args()
    with local_cluster() as (root, site):
        words = make_job(root / "input", options.tasks, options.files)
        submit = [TAGMILL, "submit", "--detach", *words, "--split-size", "32", "-o", f"{root}/out"]
        job = subprocess.check_output(submit, text=True).strip()
        paths = paths_of(job, options.tasks)
        status = f"{site}/{paths['jobdetails.jsp as JSON']}"
        while json.loads(fetch(status))["job"]["maps"]["progress"] < 0.6:
            time.sleep(0.5)
        running = [median_time(f"{site}/{path}") for path in paths.values()]
        subprocess.run([TAGMILL, "job", "-wait", job], check=True, capture_output=True)
        ended = [median_time(f"{site}/{path}") for path in paths.values()]
    print_table(["Page", "Running", "Ended"], list(zip(paths, running, ended)))


if __name__ == "__main__":
    main()
