"""submit --engine spark, on a real Spark with two executors in processes of their own."""

import re
import signal
import subprocess
from pathlib import Path

import pytest
from cluster import gate, is_alive
from conftest import ROOT, TIMEOUT, need_micromamba, wait_until
from faults import hidden
from outside import ODD_NAME, SPLITS, check_like_run, noting, seen, write_input

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("spark")]

JAVA_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"  # for a quick start
SUBMIT = ["submit", "--engine=spark", "--workers=4", "--spark-options",
          "--master local-cluster[2,1,1024] --conf spark.ui.enabled=false"]
IDS = ["in.xml", "-tr", "-cid", *SPLITS]
WORKER = "$(($(ps -o ppid= -p $PPID)))"  # the parent of a command's task


@pytest.fixture(scope="module")
def installation():
    need_micromamba()
    install = [ROOT / "tests" / "servers" / "spark", "install"]
    return Path(subprocess.check_output(install, text=True).strip())


def processes_with(variable):
    def has_it(path):
        try:
            return variable.encode() in path.read_bytes().split(b"\0")
        except OSError:
            return False

    return [path.parent.name for path in Path("/proc").glob("[0-9]*/environ") if has_it(path)]


@pytest.fixture(autouse=True)
def spark(installation, tagmill, tmp_path):
    write_input(tmp_path)
    # The executors' directories are made in SPARK_HOME, so each test has one of its own.
    home = tagmill.home / "spark"
    home.mkdir()
    package = sorted(installation.glob("lib/python3*/site-packages/pyspark"))[0]
    for name in ("bin", "jars", "python"):
        (home / name).symlink_to(package / name)
    tagmill.env.update(
        SPARK_HOME=str(home), SPARK_LOCAL_DIRS=str(home), SPARK_LOCAL_IP="127.0.0.1",
        SPARK_SCALA_VERSION="2.13", PYSPARK_PYTHON=str(installation / "bin" / "python"),
        JAVA_TOOL_OPTIONS=JAVA_OPTIONS, TMPDIR=str(home),
    )
    yield
    wait_until(lambda: not processes_with(f"SPARK_HOME={home}"), "Spark's processes to end")


def test_one_file_uses_every_executor_and_gives_the_bytes_of_run(tagmill, tmp_path):
    """With a first pass, wrong guesses, reduces, and a worker that dies: Spark is slow to start."""
    place = tmp_path / ODD_NAME
    both = f"until [ $(sort -u '{tmp_path}/seen' | wc -l) = 2 ]; do sleep 0.02; done"
    die = f"case $mapred_task_id in *_m_000000_0) kill -KILL {WORKER}; sleep 60; esac"
    note = noting(tmp_path, f"$(readlink /proc/{WORKER}/cwd)", f"{both}; {die}")
    command = f'if [ "$tagmill_submit_engine" = spark ]; then {note}; fi; cat'
    words = ["in.xml", "-tr", *SPLITS, "--mapper", command, "--reducer", command, "--reducers=2"]
    client = tagmill.start(*SUBMIT, *words, "-o", place / "o", "--plan", place / "p")
    try:
        said = client.communicate(timeout=4 * TIMEOUT)[1].decode()
    finally:
        client.terminate()
    assert client.returncode == 0, said
    check_like_run(tagmill, words, place / "o", said)
    rounds = "".join(re.findall(r"Spark runs \d+ ([mr])", said))
    assert re.fullmatch("m{4,}r", rounds) and said.count("Spark application") == 1
    # Each executor has a working directory, named by its number.
    assert sorted(Path(line).name for line in set(seen(tmp_path))) == ["0", "1"]
    assert "a worker ended with status -9" in (place / "p/engine/spark.log").read_text()
    assert "FAILED" not in said  # the retry was Spark's


def test_ctrl_c_ends_the_application(tagmill, tmp_path):
    client = tagmill.start(*SUBMIT, *IDS, "--mapper", noting(tmp_path, "$$", gate(tmp_path)), "-oo")
    wait_until(lambda: seen(tmp_path) or client.poll(), "a mapper")
    ours = processes_with(f"SPARK_HOME={tagmill.env['SPARK_HOME']}")
    sockets = subprocess.run(["ss", "-Hltnp"], capture_output=True, text=True).stdout.splitlines()
    addresses = [line.split()[3] for line in sockets if any(f"pid={pid}," in line for pid in ours)]
    assert addresses and all("127.0.0.1" in address for address in addresses)
    client.send_signal(signal.SIGINT)
    client.communicate(timeout=TIMEOUT)
    assert client.returncode == -signal.SIGINT
    assert not any(map(is_alive, seen(tmp_path)))
    assert not hidden(tmp_path) and not (tmp_path / "o").exists()


@pytest.mark.parametrize(
    "options, message",
    [
        (["--spark-options=--no-such"], "--no-such"),
        (["--spark-options=--master local[1] -c spark.ui.enabled=false",
          "-Dtagmill.submit.program=/no/tagmill"], "No such file or directory: b'/no/tagmill'"),
    ],
)
def test_a_failure_is_explained(tagmill, tmp_path, options, message):
    assert message in tagmill(*SUBMIT, *IDS, "-oo", *options, status=1).err
    assert not hidden(tmp_path)
