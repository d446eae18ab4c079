"""Commands, options, and where properties come from."""

import re
import signal
import xml.etree.ElementTree as ET

import pytest
from conftest import ROOT, write_properties

JOB = ("in.xml", "-t", "r", "-c", "a,b")


@pytest.fixture(autouse=True)
def small_input(tmp_path):
    (tmp_path / "in.xml").write_text("<d><r><a>1</a><b>2</b></r></d>")


def test_version_and_overview(tagmill):
    assert re.fullmatch(r"tagmill \d+\.\d+\.\d+\n", tagmill("--version").out)
    overview = tagmill("--help").out
    assert "\n  run " in overview
    assert tagmill(status=2).err == overview


def test_each_help_fits_a_screen_and_starts_with_examples(tagmill):
    commands = re.findall(r"^  (\w+)  +\w", tagmill("--help").out, re.MULTILINE)
    assert {"run", "job", "tasktracker"} <= set(commands)
    for command in commands:
        lines = tagmill(command, "--help").out.splitlines()
        assert len(lines) <= 40 and max(map(len, lines)) <= 100, command
        assert lines[3].startswith("  ") and f"tagmill {command} " in lines[3], command


def test_brief_help_names_every_option_of_the_full_one(tagmill):
    brief, full = tagmill("run", "in.xml", "--help").out, tagmill("help", "run").out
    options = re.findall(r"^  (?:-\w, )?(--[\w-]+)", full, re.MULTILINE)
    assert len(options) > 50 and set(options) <= set(re.findall(r"--[\w-]+", brief))


@pytest.mark.parametrize("name, meant", [
    ("tagmill.splt.size", "tagmill.split.size"), ("mapred.reduce.task", "mapred.reduce.tasks"),
    ("mapreduce.job.reduce", "mapreduce.job.reduces"), ("tagmill.zzzzzzzz", "tagmill.zzzzzzzz")])
def test_a_mistyped_property_gets_a_suggestion(tagmill, name, meant):
    done = tagmill("run", *JOB, f"-D{name}=1")
    assert re.search(f"warning: there is no.* {meant}\\??\n", done.err)
    assert meant in tagmill("run", *JOB, f"-D{name}=1", "--strict", status=2).err


def test_other_properties_are_the_users_own(tagmill):
    words = ["-Dmy.threshold=3", "-Dmapred.child.java.opts=-Xmx1g", "-Dmapred.job.queue.name=q"]
    assert tagmill("run", *JOB, "-q", *words).err == ""


@pytest.mark.parametrize(
    "words, says",
    [
        (["rnu"], 'Did you mean "tagmill run"?'),
        (["in.xml"], "The command comes first"),
        (["run", *JOB, "--overwirte"], "Did you mean --overwrite?"),
        (["run", *JOB, "-output", "x"], "Did you mean --output?"),
        (["run", *JOB, "--zzz"], "tagmill run --help"),
        (["run", *JOB, "-o"], "-o needs a value"),
        (["run", *JOB, "--trim=no"], "--trim takes no value"),
        (["run", *JOB, "-D", "x"], "NAME=VALUE"),
        (["run", *JOB, "--split-size", "big"], '--split-size must be a size, not "big"'),
        (["run", *JOB, "--split-size", "0"], "--split-size must be at least 1 byte"),
        (["run", *JOB, "-j", "0"], "-j (--threads) must be a whole number"),
        (["run", *JOB, "-Dtagmill.trim=yes"], "tagmill.trim must be true or false"),
        (["run", *JOB, "-conf", "none.xml"], "none.xml"),
        (["run", *JOB, "--config", "."], "first argument"),
        (["--config", "none", "run", *JOB], "needs a directory"),
        (["run", "-t", "r", "-c", "a"], "no input"),
    ],
)
def test_a_wrong_command_line_exits_2(tagmill, words, says):
    done = tagmill(*words, status=2)
    assert says in done.err
    assert done.out == ""


@pytest.mark.parametrize(
    "words",
    [
        "-t r -c a in.xml -c b",
        "--tag=r --columns=a,b -- in.xml",
        "in.xml -tr -ca,b -j1 -f tsv -f csv",
        "-D elementName=r -Dtagmill.columns=a,b -Dmapreduce.input.fileinputformat.inputdir=in.xml",
        "in.xml -t r -c a,b -D tagmill.columns=b -jt local",
    ],
)
def test_ways_to_say_the_same_job(tagmill, words):
    assert tagmill("run", *words.split()).out == "a,b\n1,2\n"


@pytest.mark.parametrize("name", ["a,b.xml", " a b.xml", "${user.home}.xml", "-t", "{a.xml"])
def test_an_input_keeps_its_name(tagmill, tmp_path, name):
    (tmp_path / "in.xml").rename(tmp_path / name)
    done = tagmill("run", "-t", "r", "-c", "f=$file", "-f", "tsv", "--", name)
    assert done.out == f"f\n{name}\n"


def test_later_sources_of_a_property_win(tagmill, tmp_path):
    def null(*words, first=()):
        return tagmill(*first, "run", "in.xml", "-tr", "-cx,a", "--no-header", *words).out[:-3]

    def put(path, value):
        return write_properties(path, {"tagmill.output.null": value, "mapred.job.tracker": "local"})

    for site in ("core-site", "hadoop-site", "mapred-default", "mapred-site", "tagmill-site"):
        put(tagmill.conf / f"{site}.xml", site)
        assert null() == site
    extra = put(tmp_path / "extra.xml", "extra")
    assert null("-conf", extra) == "extra"
    assert null("-Dtagmill.output.null=${elementName}", "-conf", extra) == "r"
    assert null("--null", "${elementName}", "-Dtagmill.output.null=d") == "${elementName}"
    put(tmp_path / "core-site.xml", "here")
    assert null(first=("--config", tmp_path)) == "here"
    tagmill.env["HADOOP_CONF_DIR"] = str(tmp_path)
    assert null() == "tagmill-site"
    del tagmill.env["TAGMILL_CONF_DIR"]
    assert null() == "here"


def test_a_closed_pipe_ends_the_job_quietly(tagmill, tmp_path):
    (tmp_path / "in.xml").write_text("<r><a>0123456789</a><b/></r>" * 100_000)
    with tagmill.start("run", *JOB, restore_signals=False) as process:
        assert process.stdout.readline() == b"a,b\n"
        process.stdout.close()
        assert process.stderr.read() == b""
        assert process.wait() in (0, -signal.SIGPIPE)


def test_every_option_is_a_described_property():
    defaults = ET.parse(ROOT / "conf" / "tagmill-default.xml").getroot()
    names = [row.findtext("name") for row in defaults if row.findtext("description")]
    assert len(set(names)) == len(defaults)
    table = (ROOT / "client" / "options.c").read_text()
    assert set(re.findall(r'"((?:tagmill|mapred)\.[\w.]+)"', table)) - set(names) == set()


def test_an_option_is_not_taken_for_an_operand(tagmill):
    assert "Did you mean --threads?" in tagmill("commit", "plan", "--threds=2", status=2).err
    assert "unknown option" in tagmill("commit", "--bogus", status=2).err
    assert "unknown option" in tagmill("getconf", "--bogus", status=2).err


def test_a_command_that_only_hadoop_has_has_a_help(tagmill):
    assert tagmill("jar", "--help").out.startswith("Usage: tagmill jar ...\n")
