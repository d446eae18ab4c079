"""--mapper, --combiner, --reducer, and the files that they need."""

import collections
import gzip
import io
import os
import signal
import tarfile
import zipfile

import pytest
from cluster import contents, is_alive
from conftest import wait_until

pytest_plugins = "cluster"

SUM = "awk -F'\\t' '{n[$1] += $2} END {for (k in n) print k \"\\t\" n[k]}'"
COUNT_WORDS = ["--mapper", "tr ' ' '\\n' | sed 's/$/\\t1/'", "--reducer", SUM + " | sort"]


@pytest.fixture
def job(tmp_path):
    (tmp_path / "in.xml").write_text("<d><r id='1'>a\tb</r>\n<r id='2'>c\nd</r></d>")
    return ["in.xml", "-t", "r", "-c", "id:int=@id,v=."]


@pytest.fixture
def words(tmp_path):
    """A job's arguments, and the lines that counting its words gives."""
    lines = [f"w{n % 7} w{n % 11} w{n * n % 13}" for n in range(3000)]
    (tmp_path / "words.xml").write_text("<d>" + "".join(f"<r>{x}</r>\n" for x in lines) + "</d>")
    counts = collections.Counter(" ".join(lines).split())
    return ["words.xml", "-t", "r", "-c", "v=."], sorted(f"{w}\t{n}" for w, n in counts.items())


def write_tar(path, members):
    """Each member is a name, a type, and its content or the target of its link."""
    with tarfile.open(path, "w:gz") as archive:
        for name, kind, text in members:
            info = tarfile.TarInfo(name)
            info.type = kind
            if kind == tarfile.REGTYPE:
                info.size = len(text)
            else:
                info.linkname = text
            archive.addfile(info, io.BytesIO(text.encode()))


@pytest.mark.parametrize(
    "form, expected",
    [
        ("tsv", "1\ta\\tb\n2\tc\\nd\n"),
        ("jsonl", '{"id":1,"v":"a\\tb"}\n{"id":2,"v":"c\\nd"}\n'),
        ("raw0", "<r id='1'>a\tb</r>\0<r id='2'>c\nd</r>\0"),
    ],
)
def test_the_mapper_reads_the_rows_and_its_output_stands(tagmill, job, form, expected):
    job = job[:3] if form == "raw0" else job
    assert tagmill("run", *job, "--mapper", "cat", "--map-input", form).out == expected


def test_a_reducer_alone_reads_the_rows_by_their_first_column(tagmill, job):
    assert tagmill("run", *job[:3], "-c", "k=3-@id,@id", "--reducer", "cat").out == "1\t2\n2\t1\n"


def test_output_goes_to_files_and_parts(tagmill, job, tmp_path):
    tagmill("run", *job, "--mapper", "cut -f1", "-o", "ids.csv.gz")
    assert gzip.decompress(contents(tmp_path / "ids.csv.gz")) == b"1\n2\n"
    tagmill("run", *job, "--mapper", "cut -f1", "-o", "ids")
    assert contents(tmp_path / "ids") == {"part-00000.txt": b"1\n2\n", "_SUCCESS": b""}


@pytest.mark.parametrize("split_size", ["9K", "1M"])
def test_a_combiner_changes_nothing(tagmill, words, split_size):
    job, expected = words
    options = ["--combiner", SUM, "--split-size", split_size, "-D", "io.sort.mb=64K"]
    assert tagmill("run", *job, *COUNT_WORDS, *options).out.splitlines() == expected


def test_a_mapper_may_stop_reading(tagmill, tmp_path):
    (tmp_path / "many.txt").write_text("line\n" * 200000)
    assert tagmill("run", "many.txt", "--lines", "-c", "$record", "--mapper", "head -1").out == (
        "line\n"
    )


@pytest.mark.parametrize(
    "options, says",
    [
        (["--mapper", "seq 2000 >&2; exit 3"], "failed with code 3; its last words were:\n"),
        (["--mapper", "seq 2000 >&2; exit 3"], "1999\n2000\n"),
        (["--mapper", "kill -SEGV $$"], "SIGSEGV"),
        (["--mapper", "grep nothing"], "stream.non.zero.exit.is.failure=false"),
        (["--reducer", "echo $((6*7)) >&2; false"], "\n42\n"),
        (["--reducer", "cat", "--combiner", "exit 5"], 'the combiner "exit 5" failed'),
    ],
)
def test_a_failure_says_why(tagmill, job, tmp_path, options, says):
    assert says in tagmill("run", *job, *options, "-o", "out", status=1).err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "options, says",
    [
        (["--combiner", "cat"], "needs a --reducer"),
        (["--mapper", " "], "--mapper is empty"),
        (["--mapper", "cat", "--map-input", "csv"], "tsv, jsonl or raw0"),
        (["--reducer", "cat", "--map-input", "raw0"], "needs a --mapper"),
        (["--reducer", "cat", "--reducers", "0"], "needs a reduce"),
        (["--mapper", "cat", "--count"], "--count"),
        (["--mapper", "cat", "--files", "in.xml#../up"], "no name for a file"),
        (["--mapper", "cat", "--files", "in.xml,./in.xml"], "another shipped file"),
        (["--mapper", "cat", "--files", "in.xml", "-Dtagmill.files.max.size=9"], "exceed"),
        (["--mapper", "cat", "--archives", "in.xml"], 'cannot ship "in.xml"'),
    ],
)
def test_wrong_options_are_refused(tagmill, job, options, says):
    assert says in tagmill("run", *job, *options, status=2).err


def test_what_happens_behind_a_wrong_guess_does_not_count(tagmill, tmp_path):
    real = "<r>ok</r>" * 20
    (tmp_path / "in.xml").write_text(f"<d>{real}<!--{'<r>bad</r>' * 200}-->{real}</d>")
    mapper = """while read v; do
        if [ $v = bad ]; then echo crash >&2; touch crashed; kill -ABRT $$; fi
        echo $v; echo reporter:counter:mine,seen,1 >&2; echo said >&2; sleep 0.01
    done"""
    options = ["--split-size", 500, "-j", 4, "-D", "mapred.map.max.attempts=1"]
    done = tagmill("run", "in.xml", "-t", "r", "-c", "v=.", "--mapper", mapper, *options)
    assert done.out == "ok\n" * 40
    assert (tmp_path / "crashed").exists() and "crash" not in done.err
    assert done.err.count("said\n") == 40 and "mine: seen=40\n" in done.err


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("output", [[], ["-o", "out"]])
def test_no_command_outlives_the_job(tagmill, job, tmp_path, ending, output):
    mapper = "trap '' INT TERM HUP; sleep 600 & echo $$ $! >p; mv p pids; wait"
    with tagmill.start("run", *job, "--mapper", mapper, *output) as process:
        wait_until((tmp_path / "pids").exists)
        process.send_signal(ending)
    pids = (tmp_path / "pids").read_text().split()
    wait_until(lambda: not any(map(is_alive, pids)), "the commands to end")


@pytest.fixture
def shipped(tmp_path):
    """Options for a mapper that prints "one", "two", "three", "three", "four"."""
    (tmp_path / "code" / "package").mkdir(parents=True)
    (tmp_path / "code" / "map.sh").write_text("cat one package/__init__.py t/d/3 t/twin z/4\n")
    (tmp_path / "code" / "1").write_text("one\n")
    (tmp_path / "code" / "package" / "__init__.py").write_text("two\n")
    write_tar(
        tmp_path / "t.tgz",
        [
            ("./real/3", tarfile.REGTYPE, "three\n"),
            ("d", tarfile.SYMTYPE, "real"),
            ("twin", tarfile.LNKTYPE, "./real/3"),
        ],
    )
    with zipfile.ZipFile(tmp_path / "z", "w") as archive:
        archive.writestr("4", "four\n")
    files = f"code/map.sh,file://localhost{tmp_path}/code/1#one,code/package/"
    return ["--mapper", "./map.sh", "--files", files, "--archives", "t.tgz#t,z"]


def test_shipped_files_are_in_the_working_directory(tagmill, job, shipped, tmp_path):
    (tmp_path / "temp").mkdir()
    done = tagmill("run", *job, *shipped, env={"TMPDIR": str(tmp_path / "temp")})
    assert done.out.split() == ["one", "two", "three", "three", "four"]
    assert not os.listdir(tmp_path / "temp")


@pytest.mark.parametrize("way", ["dots", "absolute", "link", "twin", "pipe"])
def test_an_archive_stays_in_its_directory(tagmill, job, tmp_path, way):
    outside = tmp_path / "outside"
    outside.mkdir()
    members = {
        "dots": [("../" * 12 + f"{outside}/file", tarfile.REGTYPE, "x")],
        "absolute": [(f"{outside}/file", tarfile.REGTYPE, "x")],
        "link": [("door", tarfile.SYMTYPE, str(outside)), ("door/file", tarfile.REGTYPE, "x")],
        "twin": [("twin", tarfile.LNKTYPE, str(tmp_path / "in.xml"))],
        "pipe": [("pipe", tarfile.FIFOTYPE, "")],
    }
    write_tar(tmp_path / "a.tgz", members[way])
    done = tagmill("run", *job, "--mapper", "cat", "--archives", "a.tgz", status=None)
    assert done.returncode in (1, 2) and "a.tgz" in done.err
    assert not os.listdir(outside)


def test_commands_on_the_cluster(tagmill, cluster, job, words, shipped, tmp_path):
    tagmill("submit", *job, *shipped, "-o", "shipped.txt")
    assert contents(tmp_path / "shipped.txt") == b"one\ntwo\nthree\nthree\nfour\n"

    options = ["--combiner", SUM, "--split-size", "9K", "--reducers", 3]
    tagmill("submit", *words[0], *COUNT_WORDS, *options, "-o", "counts.txt")
    assert sorted((tmp_path / "counts.txt").read_text().splitlines()) == words[1]

    failing = ["--mapper", "echo no $((6*7)) >&2; exit 3", "-o", "failed"]
    assert "\nno 42\n" in tagmill("submit", *job, *failing, status=1).err


@pytest.mark.parametrize("ending", ["job", "tracker", "success"])
def test_no_command_outlives_a_job_on_the_cluster(tagmill, daemons, job, tmp_path, ending):
    daemons.start_jobtracker()
    tracker = daemons.start_tracker()
    start = f"cd {tmp_path}; sleep 600 >&- 2>&- & echo $$ $! >p; mv p pids"
    mapper = start if ending == "success" else start + "; wait"
    job_id = daemons.detach(*job, "--mapper", mapper, "-o", "out")
    wait_until((tmp_path / "pids").exists)
    if ending == "job":
        tagmill("job", "-kill", job_id)
    elif ending == "tracker":
        tracker.kill()
    pids = (tmp_path / "pids").read_text().split()
    wait_until(lambda: not any(map(is_alive, pids)), "the commands to end")


def test_a_silent_command_times_out(tagmill, cluster, job):
    options = ["-D", "mapred.task.timeout=300", "-D", "mapred.map.max.attempts=1", "-o", "out"]
    done = tagmill("submit", *job, "--mapper", "sleep 600", *options, status=1)
    assert "mapred.task.timeout" in done.err
