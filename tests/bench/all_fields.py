#!/usr/bin/env python3
"""Compare jobs with no columns, and with --each, with a plain job, and print a Markdown table."""

import argparse
import tempfile
from pathlib import Path

from harness import TAGMILL, Command, compare, corpus, jobs, print_table

AUTHORS = ["-t", "PubmedArticle", "--each", "MedlineCitation/Article/AuthorList/Author", "-c",
           "pmid=/PubmedArticle/MedlineCitation/PMID,n=position(),LastName,ForeName"]
VARIANTS = {
    "every field, CSV": [],
    "every field, JSON": ["-f", "jsonl"],
    "a row for each author": AUTHORS,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=512, help="the size of the corpus")
    parser.add_argument("--runs", type=int, default=7, help="timed runs of each command")
    arguments = parser.parse_args()
    source = corpus("articles", arguments.megabytes)
    variants = {"five columns": jobs()["articles"].options(), **VARIANTS}
    with tempfile.TemporaryDirectory() as work:
        timings = compare([Command([TAGMILL, "run", "-q", "-j", "1", source, *options],
                                   Path(work, "rows"), to_stdout=True)
                           for options in variants.values()], arguments.runs)
    plain = timings[0]
    print_table(["Job", "Speed", "By CPU time", "MB/s"],
                [[name, f"{plain.seconds / timing.seconds:.2f}x",
                  f"{plain.cpu_seconds / timing.cpu_seconds:.2f}x",
                  f"{source.stat().st_size / 1e6 / timing.seconds:.0f}"]
                 for name, timing in zip(variants, timings)])


if __name__ == "__main__":
    main()
