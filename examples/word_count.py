#!/usr/bin/env python3
"""Counts words as two commands: `word_count.py map`, and `word_count.py sum` behind it."""

import itertools
import re
import sys

ESCAPE = re.compile(rb"\\(.)")


def map_words() -> None:
    """Reads rows of one column. In TSV, a backslash and a letter stand for a tab or a line end."""
    for row in sys.stdin.buffer:
        for word in ESCAPE.sub(lambda found: b"\\" if found[1] == b"\\" else b" ", row).split():
            sys.stdout.buffer.write(word + b"\t1\n")


def sum_counts() -> None:
    """Reads lines of a word, a tab and a count, sorted by word."""
    pairs = (line.split(b"\t") for line in sys.stdin.buffer)
    for word, group in itertools.groupby(pairs, key=lambda pair: pair[0]):
        sys.stdout.buffer.write(b"%s\t%d\n" % (word, sum(int(count) for _, count in group)))


if __name__ == "__main__":
    {"map": map_words, "sum": sum_counts}[sys.argv[1]]()
