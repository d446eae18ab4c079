"""Runs a job at several split sizes, which must never show in its result."""

import json

SPLIT_SIZES = ("64M", 1, 13, 97)


def run_at_every_size(tagmill, *args, sizes=SPLIT_SIZES, status=0):
    """Returns the first run, after holding the others' output and messages against it."""
    first, *others = [
        tagmill("run", "-q", *args, "--split-size", size, status=status) for size in sizes
    ]
    for size, other in zip(sizes[1:], others):
        assert (other.out, other.err) == (first.out, first.err), f"split size {size}"
    return first


def json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line.startswith("{")]


def rows(tagmill, *args, **options):
    """The rows, each as a list of its values."""
    done = run_at_every_size(tagmill, *args, "-f", "jsonl", **options)
    return [list(row.values()) for row in json_lines(done.out)]
