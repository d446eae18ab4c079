"""Jobs with no columns: every field, held against a model built on ElementTree."""

import csv
import gzip
import io
import json
import random
import xml.etree.ElementTree as ET

import pytest

pytest_plugins = "cluster"

NAMES = ["a", "b", "c", "long-element-name", "é"]
TEXTS = ["x", "1|2", "a\\b", " pad ", "&lt;&amp;", "<![CDATA[<r>]]>", 'q",', "t<!-- <r> -->u"]
BLANKS = ["", "", "\n   ", "\n" + " " * 19, "\t", "<!-- c -->", "<![CDATA[ ]]>"]


def random_element(rng, name, depth):
    attributes = "".join(f' {key}="{rng.choice(["", "v", "a|b"])}"' for key in "ij"
                         if rng.random() < 0.25)
    kind = rng.random() * (0.8 if depth == 0 else 1)
    if depth == 3 or kind > 0.8 or (name in "ab" and kind > 0.1):
        content = rng.choice([*TEXTS, "", " "])
    else:
        parts = [random_element(rng, rng.choice(NAMES), depth + 1) for _ in range(rng.randrange(4))]
        content = "".join(part + rng.choice(BLANKS) for part in ["", *parts])
        content += "tail" if depth and rng.random() < 0.03 else ""
    return f"<{name}{attributes}>{content}</{name} >" if content else f"<{name}{attributes}/>"


def has_text(element):
    return any((text or "").strip() for text in [element.text, *(e.tail for e in element)])


class Model:
    """Paths are tuples of steps; a text's last is "#text"."""

    def __init__(self, records):
        self.records, self.order, self.mixed, self.repeats = records, {}, set(), set()
        for record in records:
            self.survey(record, ())
        self.paths = [path for path in self.order if not self.is_markup(path)]

    def survey(self, element, path):
        for key in element.attrib:
            self.order[*path, "@" + key] = None
        if has_text(element):
            self.order[*path, "#text"] = None
            self.mixed |= {path} if len(element) else set()
            return
        for child in element:
            self.order[*path, child.tag] = None
            if len(element.findall(child.tag)) > 1:
                self.repeats.add((*path, child.tag))
            self.survey(child, (*path, child.tag))

    def is_markup(self, path):
        return any(path[:n] in self.mixed and path[n][0] not in "@#" for n in range(len(path)))

    @staticmethod
    def values(record, path):
        elements = record.findall("/".join(path[:-1]) or ".")
        if path[-1] == "#text":
            return ["".join(element.itertext()) for element in elements]
        return [e.get(path[-1][1:]) for e in elements if path[-1][1:] in e.attrib]

    def column(self, path):
        lists = [self.values(record, path) for record in self.records]
        if any(len(values) > 1 for values in lists):
            lists = [[v.replace("\\", "\\\\").replace("|", "\\|") for v in vs] for vs in lists]
        return ["/".join(path).removesuffix("#text").rstrip("/") or ".", *map("|".join, lists)]

    def table(self):
        return [list(row) for row in zip(*(self.column(p) for p in self.paths if p[-1][0] in "@#"))]

    def nested(self, element, path=()):
        keys = [p[-1] for p in self.paths if p[:-1] == path]
        text = "".join(element.itertext())
        if path and set(keys) <= {"#text"}:
            return text
        result = {}
        for key in keys:
            if key == "#text":
                values = [text] if text and (path in self.mixed or not len(element)) else []
            elif key[0] == "@":
                values = [element.get(key[1:])] if key[1:] in element.attrib else []
            else:
                values = [self.nested(child, (*path, key)) for child in element.findall(key)]
            if values:
                result[key] = values if (*path, key) in self.repeats else values[0]
        return result


def rows_of(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def random_file(seed, tmp_path):
    rng = random.Random(seed)
    text = "<d>\n" + "\n".join(random_element(rng, "r", 0) for _ in range(12)) + "</d>"
    (tmp_path / "in.xml").write_text(text)
    return Model(list(ET.fromstring(text)))


def without_empty_text(value):
    """`<a><!-- --></a>` has an empty #text, and the model cannot tell it from `<a/>`."""
    if isinstance(value, dict):
        return [(k, without_empty_text(v)) for k, v in value.items() if (k, v) != ("#text", "")]
    return [without_empty_text(v) for v in value] if isinstance(value, list) else value


@pytest.mark.parametrize("seed", range(12))
def test_every_field_at_any_split_size(tagmill, tmp_path, seed):
    model = random_file(seed, tmp_path)
    for size in ("1M", 13 + seed):
        job = ["run", "in.xml", "-t", "r", "--split-size", size]
        assert rows_of(tagmill(*job).out) == model.table()
        lines = tagmill(*job, "-f", "jsonl").out.splitlines()
        assert [without_empty_text(json.loads(line)) for line in lines] == [
            without_empty_text(model.nested(record)) for record in model.records]


@pytest.mark.slow
def test_every_field_of_a_real_dump(tagmill, data):
    name = "medline16n0902.xml.gz"
    root = ET.fromstring(gzip.decompress((data / name).read_bytes()))
    csv.field_size_limit(1 << 24)
    assert rows_of(tagmill("run", data / name).out) == Model(root.findall(root[0].tag)).table()


def test_the_cluster_runs_both_passes(tagmill, tmp_path, cluster):
    model = random_file(1, tmp_path)
    done = tagmill("submit", "in.xml", "--split-size", 200, "-o", "out.csv",
                   "--bad-records", "skip")
    assert rows_of((tmp_path / "out.csv").read_text()) == model.table()
    assert done.err.count("Job complete") == 2
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.xml", "out.csv"]
    assert "standard input" in tagmill("submit", "-", "-o", "other", status=2).err


def test_standard_input_is_read_twice_and_keeps_its_name(tagmill, tmp_path):
    text = b"<d><r><a>1</a></r><r><b>2</b></r></d>"
    env = {"TMPDIR": str(tmp_path)}
    assert tagmill("run", "-", stdin=gzip.compress(text), env=env).out == "a,b\n1,\n,2\n"
    assert tagmill("run", "-", "-c", "$file", stdin=text, env=env).out == "$file\n-\n-\n"
    assert not list(tmp_path.iterdir())
    failed = tagmill("run", "-", stdin=text, env={"TMPDIR": str(tmp_path / "none")}, status=1)
    assert "TMPDIR" in failed.err


@pytest.mark.parametrize("options, expected", [
    (["--each", "t"], '@k,.\n1,x\n2,""\n'),
    (["--each", "t/@k"], ".\n1\n2\n"),
    (["--each", "t", "--keep-empty", "-f", "jsonl"], '{"@k":"1","#text":"x"}\n{"@k":"2"}\n{}\n'),
    (["--each", "$parent"], "@v\n9\n9\n"),
    (["-w", "u", "--trim"], "@n,u\nb,y\n"),
    (["--limit", "1"], "@n,t/@k,t,u\na,1|2,x|,\n"),
    (["--sort-by", "@n:desc", "--limit", "1", "-f", "jsonl"],
     '{"@n":"b","t/@k":[],"t":[],"u":" y "}\n'),
    (["--group-by", "@n", "--agg", "c=count()"], "@n,c\na,1\nb,1\n"),
    (["--mapper", "head -n 1", "--map-input", "jsonl", "-w", "u"], '{"@n":"b","u":" y "}\n'),
    (["-D", "column.xpath.z=/r/@n", "-D", "column.xpath.a=count(t)"], "z,a\na,2\nb,0\n"),
])
def test_with_other_options(tagmill, tmp_path, options, expected):
    (tmp_path / "in.xml").write_text(
        '<d v="9"><r n="a"><t k="1">x</t><t k="2"/></r><r n="b"><u> y </u></r></d>')
    assert tagmill("run", "in.xml", *options).out == expected


def test_prefixes_keep_fields_apart(tagmill):
    text = b'<d xmlns:p="u"><r xmlns="v" p:i="1" i="2"><p:a>3</p:a><a>4</a></r><r/></d>'
    assert tagmill("run", "-", stdin=text).out == "@p:i,@i,p:a,a\n1,2,3,4\n,,,\n"


def test_an_element_that_is_always_empty_is_named(tagmill):
    done = tagmill("run", "-", stdin=b"<d><r><a>1</a><minor/></r><r><a>2</a></r></d>")
    assert done.out == "a\n1\n2\n" and "no column: minor" in done.err


def test_a_bad_record_is_reported_once(tagmill):
    text = b"<d><r><a>1</a></r><r><b></r><r><\xff>1</\xff></r><r><c>3</c></r></d>"
    done = tagmill("run", "-", "-t", "r", "--bad-records", "skip", stdin=text)
    assert done.out == "a,c\n1,\n,3\n"
    assert done.err.count('"reason"') == 2 and done.err.count("skipped 2") == 1


@pytest.mark.parametrize("split_size", ["1M", "8K"])
@pytest.mark.parametrize("count", [10000, 10001, 60000])
def test_too_many_fields_are_refused(tagmill, tmp_path, count, split_size):
    groups = [range(n, min(n + 500, count)) for n in range(0, count, 500)]
    records = ["<r>" + "".join(f"<f{n}>1</f{n}>" for n in group) + "</r>" for group in groups]
    (tmp_path / "in.xml").write_text("<d>" + "".join(records) + "</d>")
    done = tagmill("run", "in.xml", "--split-size", split_size, status=int(count > 10000))
    if count > 10000:
        assert not done.out and "10,000" in done.err and "-c" in done.err
    else:
        assert len(rows_of(done.out)[0]) == count


def test_existing_output_is_refused_before_the_first_pass(tagmill, tmp_path):
    (tmp_path / "in.xml").write_text("<d><r>1</r><r>2</r><r>")
    (tmp_path / "out.csv").touch()
    assert "already exists" in tagmill("run", "in.xml", "-o", "out.csv", status=1).err


def test_schema_names_the_fields(tagmill, tmp_path):
    (tmp_path / "in.xml").write_text('<d><r i="1"/><r><a>2</a></r></d>')
    job = ["run", "in.xml", "--schema", "duckdb", "-o"]
    assert '"@i"' in tagmill(*job, "out.csv").out
    assert "nested" in tagmill(*job, "out.jsonl", status=2).err


def test_a_stray_word_that_fuses_children_is_named(tagmill):
    def said(records):
        return tagmill("run", "-", "-tr", stdin=f"<d>{records}</d>".encode()).err

    assert "one field each: .;" in said("<r><a>1</a></r>" * 2 + "<r><a>1</a>stray</r>")
    assert "one field each: a;" in said("<r><a><b>1</b></a></r>" * 2 + "<r><a>?<b/></a></r>")
    assert "one field" not in said("<r><a>title</a></r>" * 2 + "<r><a>H<sub>2</sub>O</a></r>")
