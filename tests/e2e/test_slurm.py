"""submit --engine slurm, on a real Slurm."""

import re
import signal
import socket
import subprocess

import pytest
from cluster import finish, gate, is_alive
from conftest import TIMEOUT, wait_until
from faults import content, hidden
from outside import (JOBS, ODD_NAME, SPLITS, check_like_run, job, noting, seen, write_chain,
                     write_input)
from servers import Server

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("slurm")]
pytest_plugins = ["cluster", "plugin_support", "servers", "stores"]

IDS = ["in.xml", "-tr", "-cid", *SPLITS]
ALL_IDS = "".join(f"{n}\n" for n in range(120))
SUBMIT = ["submit", "--engine", "slurm"]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server("slurm", tmp_path_factory.mktemp("slurm")) as server:
        yield server


@pytest.fixture(autouse=True)
def slurm(server, tagmill, tmp_path):
    """Runs one of Slurm's programs, and gives what it prints."""
    write_input(tmp_path)
    tagmill.env.update(server.env)
    env = dict(tagmill.env)

    def call(*words):
        return subprocess.run(words, env=env, check=True, capture_output=True, text=True).stdout

    yield call
    wait_until(lambda: not call("squeue", "--noheader"), "an empty queue")


def rounds(said):
    """The id of each Slurm job, and whether it ran maps or reduces."""
    return re.findall(r"Slurm job (\d+) runs \d+ (map|reduce)", said)


def test_every_kind_of_job_gives_the_bytes_of_run_and_the_daemons(tagmill, tmp_path, small, build):
    plugin = ["in.xml", "-tr", *SPLITS, "--plugin", build("examples/tag_frequencies.c")]
    jobs = [(f"{n}{output}", words)
            for n, (output, words) in enumerate([*map(job, JOBS), ("o", plugin)])]
    clients = [tagmill.start(*SUBMIT, *words, "--workers=2", "-o", name) for name, words in jobs]
    for client, (output, words) in zip(clients, jobs):
        check_like_run(tagmill, words, tmp_path / output, finish(client))
        tagmill("submit", *words, "-o", f"by-daemons/{output}")
        assert content(tmp_path / "by-daemons" / output) == content(tmp_path / output)
    assert not hidden(tmp_path)


def test_repeats_and_reduces_run_in_arrays_of_the_sites_size(tagmill, tmp_path, slurm):
    place = tmp_path / ODD_NAME
    where = "${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID} $SLURM_ARRAY_TASK_ID $mapred_task_is_map"
    note = noting(tmp_path, where)
    words = [*IDS, "--mapper", note, "--reducer", note, "--reducers=2"]
    options = """--comment 'a, "b" $c' --time=7"""
    said = tagmill(*SUBMIT, *words, "-o", place / "o", "--sbatch-options", options,
                   env={"SQUEUE_PARTITION": "other"}).err
    (first, _), (second, kind), *_, (last, last_kind) = rounds(said)
    assert (kind, last_kind) == ("map", "reduce") and "map 100% reduce 100%" in said
    ran = [line.split() for line in seen(tmp_path)]
    assert {int(line[1]) for line in ran if line[0] == first} == set(range(5))
    assert [line for line in ran if line[0] == second]
    assert [line[0] for line in ran if line[-1] == "false"] == [last] * 2
    assert 'a, "b" $c|7:00\n' in slurm("squeue", "-tall", f"--jobs={first}", "--format=%k|%l")
    check_like_run(tagmill, words, place / "o", said)
    assert not hidden(place)


def test_a_chain_of_wrong_guesses_takes_three_rounds(tagmill, tmp_path):
    words = write_chain(tmp_path)
    said = tagmill(*SUBMIT, *words, "-oo.txt").err
    assert re.findall(r"runs (\d+) map", said) == ["31", "1", "1"]
    check_like_run(tagmill, words, tmp_path / "o.txt", said)


def test_a_worker_that_dies_costs_a_retry(tagmill, tmp_path):
    worker = "$(ps -o ppid= -p $PPID)"
    mapper = f"case $mapred_task_id in *_m_000000_0) kill -KILL {worker}; sleep 60; esac; cat"
    said = tagmill(*SUBMIT, *IDS, "--mapper", mapper, "-oo.txt", env={"TMPDIR": str(tmp_path)}).err
    assert re.search(rf"on {socket.gethostname()}: Slurm job \d+_0 ended as FAILED", said)
    assert (tmp_path / "o.txt").read_text() == ALL_IDS


@pytest.mark.parametrize("by", ["Ctrl-C", "scancel"])
def test_cancelling_keeps_the_finished_parts(tagmill, tmp_path, slurm, by):
    wait = f'[ "$mapred_task_partition" = 0 ] || {{ {noting(tmp_path, "$$", gate(tmp_path))}; }}'
    words = [*SUBMIT, *IDS, "--mapper", f"{wait}; cat", "-oo.txt"]
    client = tagmill.start(*words)
    wait_until(lambda: len(seen(tmp_path)) == 4, "all of the node's CPUs to be busy")
    (array,) = set(slurm("squeue", "--noheader", "--format=%F").split())
    client.send_signal(signal.SIGINT) if by == "Ctrl-C" else slurm("scancel", array)
    said = client.communicate(timeout=TIMEOUT)[1].decode()
    assert client.returncode == (-signal.SIGINT if by == "Ctrl-C" else 1)
    assert "--resume" in said and (by == "Ctrl-C" or f"job {array} was cancelled" in said)
    assert not slurm("squeue", "--noheader") and not any(map(is_alive, seen(tmp_path)))
    assert "CANCELLED" in slurm("squeue", "--states=all", f"--jobs={array}", "--format=%T")
    (tmp_path / "open").touch()
    assert "1 task kept" in tagmill(*words, "--resume").err
    assert (tmp_path / "o.txt").read_text() == ALL_IDS and not hidden(tmp_path)


def test_commit_finishes_the_job_of_a_submit_that_was_killed(tagmill, tmp_path):
    mapper = noting(tmp_path, "", gate(tmp_path))
    client = tagmill.start(*SUBMIT, *IDS, "--mapper", mapper, "-oo.txt")
    wait_until(lambda: seen(tmp_path), "a mapper")
    client.kill()
    (directory,) = re.findall("Plan directory: (.*)", client.communicate()[1].decode())
    (tmp_path / "open").touch()
    tagmill("commit", directory)
    assert (tmp_path / "o.txt").read_text() == ALL_IDS


@pytest.mark.parametrize(
    "option, message",
    [
        ("--sbatch-options=--partition=none", "invalid partition"),
        ("-Dtagmill.submit.program=/no/tagmill", "/no/tagmill: not found"),
        ("-cx:int=concat(id,'x')", "in.xml"),
    ],
)
def test_a_failure_is_explained(tagmill, tmp_path, option, message):
    said = tagmill(*SUBMIT, *IDS, "-oo", "--plan=p", "-q", option, status=1).err
    assert message in said
    assert tagmill("commit", "p", status=1).err == said
    assert not hidden(tmp_path) and not (tmp_path / "o").exists()


def test_a_streaming_job(tagmill, tmp_path):
    mapper = "sh -c 'cat >/dev/null; echo $SLURM_JOB_NAME'"
    words = ["-Dmapred.job.name=a name", "-input=shipped.sh", "-mapper", mapper, "-reducer=NONE"]
    tagmill("streaming", "-Dtagmill.submit.engine=slurm", *words, "-output", "o")
    assert (tmp_path / "o" / "part-00000").read_text().strip() == "a name"


def test_distcp_and_a_job_in_s3(tagmill, tmp_path, bucket):
    said = tagmill("distcp", "-Dtagmill.submit.engine=slurm", "in.xml", bucket / "in.xml").err
    assert rounds(said) and bucket.get("in.xml") == (tmp_path / "in.xml").read_bytes()
    words = [bucket / "in.xml", *IDS[1:], "--sort-by=id"]
    tagmill(*SUBMIT, *words, "-o", bucket / "o.csv", "--plan=p")
    assert bucket.names() == ["in.xml", "o.csv"]
    assert bucket.get("o.csv") == tagmill("run", *words).stdout
    assert not bucket.uploads() and not hidden(tmp_path)
    secret = bucket.env["AWS_SECRET_ACCESS_KEY"].encode()
    assert secret not in (tmp_path / "p" / "plan").read_bytes()
