"""tagmill fs and distcp, on a disk, in S3 and in HDFS."""

import gzip
import re

import pytest
from servers import NEEDS_SERVERS
from stores import Disk
from test_sequence_files import sequence_file, text

pytest_plugins = ["cluster", "servers", "stores"]

TREE = {"a": b"one\n", "b c é": b"", "_hidden": b"h", "sub/deep/d": b"three"}
LINE = re.compile(r"([-d])[-rwx]{9} +(-|\d+) \S+ +\S+ +(\d+) \d{4}-\d\d-\d\d \d\d:\d\d (.*)")


def below(top, files):
    return {f"{top}/{name}": content for name, content in files.items()}


def listed(store, printed):
    rows = [LINE.fullmatch(line) for line in printed.splitlines() if "Found" not in line]
    return [(row[1], int(row[3]), row[4][len(store.url) + 1:]) for row in rows]


@pytest.fixture
def fs(tagmill):
    return lambda *words, **options: tagmill("fs", *words, **options)


@pytest.fixture
def tree(tagmill):
    disk = Disk(tagmill.cwd / "tree")
    disk.fill(TREE)
    (disk.directory / "empty").mkdir()
    return disk


def test_looking(tagmill, fs, store, tree):
    fs("-put", "tree", store / "t")
    assert store.files() == below("t", TREE)
    top = [("-", 1, "t/_hidden"), ("-", 4, "t/a"), ("-", 0, "t/b c é"), ("d", 0, "t/empty"),
           ("d", 0, "t/sub")]
    done = tagmill("dfs", "-ls", store / "t/")
    assert done.out.startswith("Found 5 items\n") and listed(store, done.out) == top
    assert listed(store, fs("-lsr", store / "t").out) == [
        *top, ("d", 0, "t/sub/deep"), ("-", 5, "t/sub/deep/d")]
    assert listed(store, fs("-ls", store / "t/[_a]*").out) == top[:2]
    assert listed(store, fs("-ls", "-d", store / "t/*/").out) == top[3:]
    assert fs("-ls", store / "t/empty").out == ""
    done = fs("-ls", store / "none", store / "t/a", status=255)
    assert done.err.startswith("ls: ") and listed(store, done.out) == [top[1]]

    sizes = fs("-du", store / "t").out.splitlines()
    assert sizes[0] == "Found 5 items" and sizes[-1].split() == ["5", store / "t/sub"]
    assert fs("-dus", store / "t").out == f"{store / 't'}\t10\n"
    for flag, name, status in [("-e", "a", 0), ("-e", "none", 1), ("-e", "a/x", 1), ("-d", "a", 1),
                               ("-d", "empty", 0), ("-z", "a", 1), ("-z", "b c é", 0),
                               ("-f", "sub", 1)]:
        fs("-test", flag, store / f"t/{name}", status=status)

    assert fs("-cat", store / "t/a", store / "t/s*/*/?").out == "one\nthree"
    assert "is a directory" in fs("-cat", store / "t", status=255).err
    fs("-get", store / "t", "back")
    assert tagmill.shell("diff -r tree back")
    fs("-getmerge", store / "t", "merged")
    assert fs("-getmerge", store / "t", "-", "addnl").out == "h\none\n\n\n"
    assert (tagmill.cwd / "merged").read_text() == "hone\n"


def test_text(fs, store):
    pairs = sequence_file([(text("key"), text("a value"))])
    store.fill({"a.gz": gzip.compress(b"packed\n"), "b": "plain\n", "c": pairs})
    assert fs("-text", store / "*").out == "packed\nplain\nkey\ta value\n"
    store.fill({"cut.gz": gzip.compress(b"packed\n")[:-9]})
    assert "cut off" in fs("-text", store / "cut.gz", status=255).err


def test_changing(fs, store):
    fs("-mkdir", store / "x/y")
    fs("-test", "-d", store / "x/y")
    assert "already exists" in fs("-mkdir", store / "x/y", status=255).err
    fs("-mkdir", "-p", store / "x/y")
    fs("-put", "-", store / "a", stdin=b"old")
    assert "already exists" in fs("-put", "-", store / "a", status=255).err
    fs("-put", "-f", "-", store / "a", stdin=b"new")
    fs("-cp", store / "a", store / "b")
    assert "no directory" in fs("-cp", store / "[ab]", store / "c", status=255).err
    assert "already exists" in fs("-mv", store / "a", store / "b", status=255).err
    fs("-mv", store / "a", store / "b", store / "x")
    assert "itself" in fs("-mv", store / "x", store / "x/y", status=255).err
    fs("-mv", store / "x", store / "z")
    fs("-test", "-d", store / "z/y")
    assert store.files() == {"z/a": b"new", "z/b": b"new"}

    assert fs("-rm", store / "z/a").out == f"Deleted {store / 'z/a'}\n"
    assert "is a directory" in fs("-rm", store / "z", status=255).err
    assert "No such file" in fs("-rm", store / "z/a", status=255).err
    fs("-rm", "-f", store / "z/a")
    store.fill({"zz": "stays"})
    fs("-rmr", "-skipTrash", store / "z")
    assert store.names() == ["zz"]
    fs("-test", "-e", store / "z", status=1)


def needs_servers(test):
    for mark in NEEDS_SERVERS:
        test = mark(test)
    return test


@needs_servers
def test_between_stores(tagmill, fs, bucket, hadoop, tree):
    fs("-put", "tree", bucket / "t")
    fs("-mv", bucket / "t", hadoop / "t")
    assert not bucket.names()
    tagmill("distcp", "-jt", "local", hadoop / "t", bucket / "u")
    fs("-cp", bucket / "u", "back")
    tagmill.shell("diff -r tree back")
    assert "root" in fs("-rmr", bucket.url.rpartition("/")[0], status=255).err
    assert bucket.files("u") == TREE


def test_distcp(tagmill, store, tree):
    def distcp(*words):
        said = tagmill("distcp", "-jt", "local", *words).err
        return tuple(map(int, re.search(r"(\d+) files? copied, (\d+) skipped", said).groups()))

    assert distcp("tree", store / "t") == (4, 0)
    assert store.files() == below("t", TREE)
    tagmill("fs", "-test", "-d", store / "t/empty")
    changes = {"a": b"two\n", "sub/deep/d": b"longer", "new": b"n"}
    tree.fill(changes)
    assert distcp("tree/a", "tree/new", store / "t") == (1, 1)
    assert distcp("-update", "-skipcrccheck", "tree", store / "t") == (1, 4)
    assert store.get("t/a") == b"one\n"
    assert distcp("-update", "tree", store / "t") == (1, 4)
    assert store.files() == below("t", TREE | changes)
    assert distcp("-overwrite", "-m", "2", "tree/sub", store / "t/sub") == (1, 0)
    assert distcp("tree/sub", store / "t/empty") == (1, 0)
    assert distcp(store / "t/a", store / "one") == (1, 0)
    assert store.get("t/empty/sub/deep/d") == b"longer" and store.get("one") == b"two\n"
    assert not store.hidden()


def test_distcp_on_the_cluster(tagmill, store, tree, small):
    assert "4 files copied" in tagmill("distcp", "tree", store / "t").err
    assert store.files() == below("t", TREE)
    assert "distcp" in small.page("/jobhistory.jsp?format=json")


@pytest.mark.parametrize(
    "words, status, message",
    [
        ("distcp tree/a other/a out", 254, "would both become"),
        ("distcp tree tree/sub", 255, "itself"),
        ("distcp -update -overwrite tree out", 255, "exclude"),
        ("distcp -delete tree out", 255, "no option -delete"),
        ("distcp none out", 25, "No such file"),
        ("distcp tree", 255, "usage"),
        ("fs -getmrge", 255, "Did you mean"),
        ("fs -cp tree", 255, "usage: tagmill fs -cp"),
        ("fs -ls -x", 255, "not among its options"),
        ("fs -rmr other/..", 255, "no name of its own"),
        ("fs -ls hdfs://nn:8020/a/b", 255, "webhdfs://nn:9870/a/b"),
        ("run hdfs://nn:8020/a", 2, "webhdfs://nn:9870/a"),
        ("run tree -tr -ca -o hdfs:///a", 2, "webhdfs://NAMENODE:9870/a"),
        ("run tree -Dfs.default.name=hdfs://nn:9000", 2, "file:///PATH"),
        ("run s3://KEY:hunter/2@bucket/a", 2, "may not hold"),
        ("run s3:///a", 2, "s3://BUCKET/PATH"),
        ("namenode -format", 2, "webhdfs://"),
        ("datanode", 2, "tagmill tasktracker"),
        ("fsck /", 2, "hdfs fsck"),
        ("jar hadoop-streaming.jar -input a", 2, "tagmill streaming"),
    ],
)
def test_refusals(tagmill, tree, words, status, message):
    Disk(tagmill.cwd / "other").fill({"a": "twin"})
    done = tagmill(*words.split(), status=status)
    assert message in done.err and "hunter" not in done.err and done.err.count("\n") <= 2
    assert tree.files() == TREE and not (tagmill.cwd / "out").exists()


def test_only_put_reads_standard_input(fs, tmp_path):
    (tmp_path / "-").write_text("a file")
    fs("-getmerge", "-", "merged")
    fs("-mv", "-", "moved")
    assert (tmp_path / "merged").read_text() == (tmp_path / "moved").read_text() == "a file"


def test_get_forgives_no_missing_file(fs):
    assert "No such file" in fs("-get", "-f", "absent", "-", status=255).err
