"""Builds plugins as users do. A test module asks with `pytest_plugins = "plugin_support"`.

PYTEST_DONT_REWRITE, since tests import it too.
"""

import functools
import subprocess

import pytest
from conftest import ROOT


def compile_plugin(source, library, *flags, compiler="cc"):
    command = [compiler, "-shared", "-fPIC", "-Wall", "-Werror", "-I", ROOT / "include", *flags]
    subprocess.run([*command, "-o", library, source], check=True)
    return library


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """Gives the library of a source file of the project, built once for each set of flags."""

    @functools.cache
    def library_of(source, *flags):
        library = tmp_path_factory.mktemp("plugin") / "job.so"
        return compile_plugin(ROOT / source, library, "-D_GNU_SOURCE", *flags)

    return library_of


@pytest.fixture
def scripted(build):
    """Gives the options of a job that makes the calls of plugins/scripted.c."""

    def options(**scripts):
        stages = 1 + ("reduce" in scripts) + ("combine" in scripts)
        library = build("tests/e2e/plugins/scripted.c", f"-DSTAGES={stages}")
        return ["--plugin", library, *(f"-D{name}={text}" for name, text in scripts.items())]

    return options
