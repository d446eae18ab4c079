"""Random tables, queries and tuning, against a plain model that holds every row in memory."""

import json
import random
from fractions import Fraction
from xml.sax.saxutils import quoteattr

import pytest

COLUMNS = "id:int=@id,k=@k,n:int=@n,x:float=@x,b:bool=@b,tags[]=t"
SCALARS = ["k", "n", "x", "b"]
WORDS = ["", "a", "A", "ab", "a b", "é", "中", "\x01", "a\x01", "a,\"b", "w" * 300, "w" * 300 + "x"]
FLOATS = [0.1, 0.5, -2.25, 1e16, -1e16, 3e-7, 1.0]


def make_rows(rng):
    words = rng.sample(WORDS, rng.randint(1, 6))
    words += [f"a common start {i}" for i in range(rng.choice([0, 0, 80]))]
    spread = rng.choice([2, 300, 2**50])

    def maybe(value):
        return None if rng.random() < 0.15 else value

    return [{"id": i, "k": maybe(rng.choice(words)), "n": maybe(rng.randint(-spread, spread)),
             "x": maybe(rng.choice(FLOATS)), "b": maybe(rng.random() < 0.5),
             "tags": rng.choices("pqrs", k=rng.randint(0, 3))}
            for i in range(rng.choice([1, 7, 60, 400]))]


def as_xml(rows, rng):
    def element(row):
        texts = {name: value if isinstance(value, str) else json.dumps(value)
                 for name, value in row.items() if value is not None and name != "tags"}
        attributes = "".join(f" {name}={quoteattr(text)}" for name, text in texts.items())
        decoy = '<!-- <r id="-1" k="decoy"/> -->' if rng.random() < 0.1 else ""
        return f"<r{attributes}>{''.join(f'<t>{t}</t>' for t in row['tags'])}</r>{decoy}\n"

    return f"<d>{''.join(map(element, rows))}</d>"


def order(value):
    if isinstance(value, list):
        return (1, [order(item) for item in value])
    return (0,) if value is None else (1, value.encode() if isinstance(value, str) else value)


def exact_sum(values):
    return sum(map(Fraction, values))


FUNCTIONS = {
    "count": len,
    "sum": lambda values: type(values[0])(exact_sum(values)) if values else None,
    "mean": lambda values: float(exact_sum(values) / len(values)) if values else None,
    "min": lambda values: min(values, key=order, default=None),
    "max": lambda values: max(values, key=order, default=None),
    "distinct": lambda values: len(set(values)),
    "list": list,
}


class Query:
    def __init__(self, rng):
        self.keys, self.aggregates, self.sort_keys = [], {}, []
        if rng.random() < 0.6:
            self.keys = rng.sample(SCALARS, rng.randint(0, 2))
            for i in range(rng.randint(0 if self.keys else 1, 4)):
                function = rng.choice(list(FUNCTIONS))
                columns = ["n", "x"] if function in ("sum", "mean") else [*SCALARS, "tags"]
                self.aggregates[f"a{i}"] = function, rng.choice(columns)
        self.groups = bool(self.keys or self.aggregates)
        columns = [*self.keys, *self.aggregates] if self.groups else [*SCALARS, "tags"]
        if rng.random() < (0.5 if self.groups else 0.75):
            chosen = rng.sample(columns, rng.randint(1, min(2, len(columns))))
            self.sort_keys = [(column, rng.random() < 0.5) for column in chosen]
        self.limit = rng.choice([None, None, None, 0, 1, 5, 50])

    def options(self):
        options = [f"--group-by={key}" for key in self.keys]
        options += [f"--agg={name}={f}({column})" for name, (f, column) in self.aggregates.items()]
        options += [f"--sort-by={column}{':desc' * desc}" for column, desc in self.sort_keys]
        return options + [f"--limit={self.limit}"] * (self.limit is not None)

    def group_key(self, row):
        return [order(row[key]) for key in self.keys]

    def summarize(self, members):
        row = {key: members[0][key] for key in self.keys}
        for name, (function, column) in self.aggregates.items():
            cells = [member[column] for member in members]
            values = sum(cells, []) if column == "tags" else [c for c in cells if c is not None]
            row[name] = FUNCTIONS[function](values)
        return row

    def answer(self, rows):
        if self.groups:
            groups = {}
            for row in rows:
                groups.setdefault(tuple(self.group_key(row)), []).append(row)
            rows = [self.summarize(groups[key]) for key in sorted(groups)]
        for column, descending in reversed(self.sort_keys):
            rows = sorted(rows, key=lambda row: order(row[column]), reverse=descending)
        return rows[:self.limit]


def tuning(rng, size):
    return ["--split-size", max(1, size // rng.choice([1, 2, 9, 60])), "-j", rng.randint(1, 4),
            "-D", f"io.sort.mb={rng.choice(['1K', '4K', '1'])}",
            "-D", f"io.sort.factor={rng.choice([2, 3, 100])}"]


def parse(text):
    """A whole float is written with no fraction, and must not be read as an exact integer."""
    def number(digits):
        return int(digits) if abs(int(digits)) < 2**53 else float(digits)

    return [json.loads(line, parse_int=number) for line in text.splitlines()]


def check_case(run, cwd, seed):
    """`run` takes the arguments of a job."""
    rng = random.Random(seed)
    rows, query, reducers = make_rows(rng), Query(rng), rng.choice([1, 1, 2, 3, 7])
    size = (cwd / f"{seed}.xml").write_text(as_xml(rows, rng))
    job = [f"{seed}.xml", "-t", "r", "-c", COLUMNS, *query.options(), "--reducers", reducers,
           *tuning(rng, size)]
    print("seed", seed, *job)
    expected = parse("\n".join(map(json.dumps, query.answer(rows))))
    output = rng.choice(["parts", "parts", "file", "count"])
    if output == "count":
        run(*job, "--count", "-o", f"{seed}.txt")
        assert (cwd / f"{seed}.txt").read_text() == f"{len(expected)}\n"
        return
    target = cwd / (f"{seed}.jsonl" if output == "file" else f"{seed}")
    run(*job, "-f", "jsonl", "-o", target)
    files = [target] if output == "file" else sorted(target.glob("part-*"))
    parts = [parse(file.read_text()) for file in files]
    if output == "parts" and (query.groups or query.sort_keys):
        assert len(parts) == (reducers if query.limit is None else 1)
    if query.groups and not query.sort_keys and query.limit is None and reducers > 1:
        assert output == "file" or all(p == sorted(p, key=query.group_key) for p in parts)
        parts = [sorted(sum(parts, []), key=query.group_key)]
    assert sum(parts, []) == expected


@pytest.mark.parametrize("first_seed", range(0, 200, 25))
def test_run_gives_what_the_model_gives(tagmill, tmp_path, first_seed):
    for seed in range(first_seed, first_seed + 25):
        check_case(lambda *job: tagmill("run", *job), tmp_path, seed)
