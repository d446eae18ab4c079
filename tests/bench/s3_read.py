"""Reads one object from a MinIO of its own, with tagmill and with curl."""

import contextlib
import os
import shlex
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from harness import HERE, TAGMILL, Command, Result, Settings, compare, corpus, jobs

SERVER = HERE.parent / "servers" / "s3"
PREFIX = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tagmill" / "servers"


@contextlib.contextmanager
def minio(state: Path) -> Iterator[dict[str, str]]:
    """Gives the variables that its clients need."""
    subprocess.run([SERVER, "install", PREFIX], check=True)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with subprocess.Popen([SERVER, "run", PREFIX, state, str(port)]) as server:
        try:
            while not (state / "ready").exists():
                if server.poll() is not None:
                    sys.exit("MinIO did not start")
                time.sleep(0.05)
            pairs = [word.partition("=") for word in shlex.split((state / "env").read_text())]
            env = {name: value for name, equals, value in pairs if equals}
            yield env | {"AWS_ENDPOINT_URL_S3": env["AWS_ENDPOINT_URL"], "no_proxy": "*"}
        finally:
            server.terminate()


def against_curl(settings: Settings) -> Iterator[Result]:
    kind, job = next(iter(jobs().items()))
    source = corpus(kind, settings.megabytes)
    with minio(settings.work / "minio") as env:
        path = f"{env['S3_BUCKET']}/dump.xml"
        subprocess.run([TAGMILL, "fs", "-put", source, f"s3://{path}"], env=env, check=True)
        readers = [
            ["curl", "-sSf", "--aws-sigv4", f"aws:amz:{env['AWS_REGION']}:s3",
             "-u", f"{env['AWS_ACCESS_KEY_ID']}:{env['AWS_SECRET_ACCESS_KEY']}",
             "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", f"{env['AWS_ENDPOINT_URL']}/{path}"],
            [TAGMILL, "fs", "-cat", f"s3://{path}"],
            [TAGMILL, "run", f"s3://{path}", "-t", job.record, "--count", "--quiet"],
        ]
        commands = [Command(argv, settings.work / f"out{number}", to_stdout=True, env=env)
                    for number, argv in enumerate(readers)]
        curl, cat, count = compare(commands, settings.runs)
    for command in commands[:2]:
        subprocess.run(["cmp", source, command.output], check=True)
    here = subprocess.check_output([TAGMILL, "run", source, *readers[2][3:]])
    if here != commands[2].output.read_bytes():
        sys.exit("the counts differ")
    for work, timing in ("`fs -cat`", cat), (f"`--count` of {kind}", count):
        yield Result(f"{work}, from MinIO", "curl", curl.seconds / timing.seconds, 0.7,
                     timing.rate(source))
