"""Runs the commands of examples/README.md, and compares what they print with the page."""

import re
import shutil
import subprocess

import pytest
from conftest import PROGRAM, ROOT, TIMEOUT

pytest_plugins = "cluster"

PAGE = (ROOT / "examples" / "README.md").read_text("utf-8")
(BUILD, _), *EXAMPLES = re.findall(r"```console\n\$ ((?:.*\\\n)*.*)\n([^`]*)```", PAGE)


def shell(command, cwd, env=None):
    done = subprocess.run(["sh", "-c", command], cwd=cwd, env=env, capture_output=True,
                          encoding="utf-8", timeout=TIMEOUT)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    for part in ("examples", "include"):
        shutil.copytree(ROOT / part, root / part)
    shell(BUILD, root / "examples")
    return root / "examples"


@pytest.fixture
def type_in(tagmill, examples):
    env = tagmill.env | {"PATH": f"{PROGRAM.parent}:{tagmill.env['PATH']}"}
    return lambda command: shell(command, examples, env)


def test_the_page_runs_every_example():
    commands = "".join(command for command, _ in EXAMPLES)
    for source in (ROOT / "examples").glob("*.[cp]*"):
        assert source.name.replace(".c", ".so") in commands


@pytest.mark.parametrize("command, printed", EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example_prints_what_the_page_says(type_in, command, printed):
    assert type_in(command) == printed
    assert type_in(f"{command} --split-size 100") == printed


def test_the_examples_give_the_same_on_the_cluster(cluster, type_in, tmp_path):
    for number, (command, printed) in enumerate(EXAMPLES):
        output = tmp_path / f"{number}.txt"
        type_in(f"{command.replace(' run ', ' submit ')} --split-size 200 -o {output}")
        assert output.read_text("utf-8") == printed
