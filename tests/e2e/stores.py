"""A directory of its own for a test, in each kind of store, and a proxy that injects faults.

A module asks with `pytest_plugins = ["servers", "stores"]`. Files are put and read with curl or
urllib, never with the program under test.

PYTEST_DONT_REWRITE, since tests import it too.
"""

import contextlib
import http.client
import http.server
import json
import os
import socket
import subprocess
import threading
import uuid
from urllib.parse import quote, unquote_plus, urlsplit
from urllib.request import Request
from xml.etree import ElementTree

import pytest
from cluster import BROWSER
from conftest import TIMEOUT
from servers import NEEDS_SERVERS


class Store:
    def __truediv__(self, name):
        return f"{self.url}/{name}"

    def fill(self, files):
        for name, content in files.items():
            self.put(name, content.encode() if isinstance(content, str) else content)

    def files(self, top=""):
        """The content of all files at or below top, by what follows top in their names."""
        return {name[len(top):].lstrip("/"): self.get(name) for name in self.names()
                if not top or name == top or name.startswith(top + "/")}

    def hidden(self):
        return [name for name in self.names() if name.startswith(".") or "/." in name]


class Disk(Store):
    def __init__(self, directory):
        self.directory, self.url, self.env = directory, str(directory), {}
        directory.mkdir()

    def put(self, name, content):
        (self.directory / name).parent.mkdir(parents=True, exist_ok=True)
        (self.directory / name).write_bytes(content)

    def get(self, name):
        return (self.directory / name).read_bytes()

    def names(self):
        paths = self.directory.rglob("*")
        return sorted(str(path.relative_to(self.directory)) for path in paths if path.is_file())


class Bucket(Store):
    def __init__(self, minio):
        self.prefix, self.env, self.port = uuid.uuid4().hex, minio.env, minio.port
        self.url = f"{minio.url}/{self.prefix}"

    def ask(self, method, rest, content=None):
        env = self.env
        words = ["curl", "-sSf", "--noproxy", "*", "--path-as-is", "-X", method,
                 "--aws-sigv4", f"aws:amz:{env['AWS_REGION']}:s3",
                 "-u", f"{env['AWS_ACCESS_KEY_ID']}:{env['AWS_SECRET_ACCESS_KEY']}",
                 "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD",
                 *([] if content is None else ["--data-binary", "@-"]),
                 f"{env['AWS_ENDPOINT_URL']}/{env['S3_BUCKET']}{rest}"]
        return subprocess.run(words, input=content or b"", stdout=subprocess.PIPE,
                              check=True).stdout

    def put(self, name, content):
        self.ask("PUT", quote(f"/{self.prefix}/{name}"), content)

    def get(self, name):
        return self.ask("GET", quote(f"/{self.prefix}/{name}"))

    def keys(self, query):
        answer = ElementTree.fromstring(self.ask("GET", query))
        assert answer.findtext("{*}IsTruncated") == "false"
        keys = [unquote_plus(key.text) for key in answer.iterfind("*/{*}Key")]
        return [key[len(self.prefix) + 1:] for key in keys if key.startswith(self.prefix)]

    def names(self):
        keys = self.keys(f"?encoding-type=url&list-type=2&prefix={self.prefix}%2F")
        return sorted(key for key in keys if key and not key.endswith("/"))

    def uploads(self):
        """Those that are neither complete nor aborted."""
        return self.keys("?uploads=")


class Hdfs(Store):
    def __init__(self, hdfs):
        self.prefix, self.env, self.port = uuid.uuid4().hex, hdfs.env, hdfs.port
        self.url = f"{hdfs.url}/{self.prefix}"
        self.ask("PUT", "", "MKDIRS")

    def address(self, name, operation):
        return (f"{self.env['WEBHDFS_URL']}/{self.prefix}/{quote(name)}?op={operation}"
                f"&user.name={self.env['HADOOP_USER_NAME']}")

    def ask(self, method, name, operation):
        request = Request(self.address(name, operation), method=method)
        with BROWSER.open(request, timeout=TIMEOUT) as response:
            return response.read()

    def put(self, name, content):
        subprocess.run(["curl", "-sSfL", "--noproxy", "*", "-X", "PUT", "--data-binary", "@-",
                        "-H", "Content-Type: application/octet-stream",
                        self.address(name, "CREATE&overwrite=true")], input=content, check=True)

    def get(self, name):
        return self.ask("GET", name, "OPEN")

    def names(self, top=""):
        found = []
        for entry in json.loads(self.ask("GET", top, "LISTSTATUS"))["FileStatuses"]["FileStatus"]:
            name = os.path.join(top, entry["pathSuffix"])
            found += self.names(name) if entry["type"] == "DIRECTORY" else [name]
        return sorted(found)


def open_store(kind, request, tagmill):
    if kind == "disk":
        return Disk(tagmill.cwd / "disk")
    server = request.getfixturevalue("minio" if kind == "s3" else "hdfs")
    tagmill.env.update(server.env)
    return (Bucket if kind == "s3" else Hdfs)(server)


REMOTE = [pytest.param(kind, marks=NEEDS_SERVERS) for kind in ("s3", "hdfs")]


@pytest.fixture(params=["disk", *REMOTE])
def store(request, tagmill):
    """Name it, or any of the next three, before a fixture that starts daemons."""
    return open_store(request.param, request, tagmill)


@pytest.fixture(params=REMOTE)
def remote(request, tagmill):
    return open_store(request.param, request, tagmill)


@pytest.fixture
def bucket(request, tagmill):
    return open_store("s3", request, tagmill)


@pytest.fixture
def hadoop(request, tagmill):
    return open_store("hdfs", request, tagmill)


# What a proxy's `fault` may return, beside None, a status, or a status with headers and a body.
HANG_UP, LOSE_ANSWER, CUT_BODY = "hang up", "lose the answer", "cut the body"
DATANODE = "&datanode="


class Relay(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def read_body(self):
        if "chunked" not in self.headers.get("Transfer-Encoding", ""):
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while not chunks or chunks[-1]:
            size = self.rfile.readline()
            if not size:
                raise ConnectionError
            chunks.append(self.rfile.read(int(size, 16) + 2)[:-2])
        return b"".join(chunks)

    def forward(self, body):
        path, _, datanode = self.path.partition(DATANODE)
        server = http.client.HTTPConnection("127.0.0.1", int(datanode or self.server.behind))
        with contextlib.closing(server):
            headers = {name: value for name, value in self.headers.items()
                       if name != "Transfer-Encoding"}
            server.request(self.command, path, body or None, headers)
            answer = server.getresponse()
            headers = {name: value for name, value in answer.getheaders()
                       if name not in ("Transfer-Encoding", "Connection")}
            if answer.status == 307:
                there = urlsplit(headers["Location"])
                headers["Location"] = (f"http://127.0.0.1:{self.server.server_port}{there.path}"
                                       f"?{there.query}{DATANODE}{there.port}")
            return answer.status, headers, answer.read()

    def serve(self):
        body = self.read_body()
        with self.server.lock:
            self.server.requests.append((self.command, self.path, self.headers))
            self.server.peers.add(self.client_address)
            fault = self.server.fault(self)
        if isinstance(fault, (int, tuple)):
            status, headers, content = fault if isinstance(fault, tuple) else (fault, {}, b"")
        elif fault != HANG_UP:
            status, headers, content = self.forward(body)
        self.close_connection = fault in (HANG_UP, LOSE_ANSWER, CUT_BODY)
        if fault in (HANG_UP, LOSE_ANSWER):
            # Half a line, or libcurl would take it for a stale connection and try again unseen.
            self.wfile.write(b"HTTP/1.1 2")
            return self.connection.shutdown(socket.SHUT_RDWR)
        self.send_response_only(status)
        for name, value in ({"Content-Length": len(content)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content[: len(content) // 2] if fault == CUT_BODY else content)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = serve


class Proxy(http.server.ThreadingHTTPServer):
    """Passes requests on to a store's real server, except as fault(request) says."""

    request_queue_size = 128

    def __init__(self, behind):
        super().__init__(("127.0.0.1", 0), Relay)
        self.behind, self.lock, self.fault = behind, threading.Lock(), lambda request: None
        self.requests, self.peers = [], set()


@pytest.fixture
def proxy(tagmill):
    """Gives a function that puts a Proxy in front of a store, for the program alone."""
    started = []

    def start(store, tls=None):
        server = Proxy(store.port)
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        started.append(server)
        store.url = store.url.replace(f":{store.port}/", f":{server.server_port}/")
        scheme = "https" if tls else "http"
        tagmill.env["AWS_ENDPOINT_URL"] = f"{scheme}://127.0.0.1:{server.server_port}"
        return server

    yield start
    for server in started:
        server.shutdown()
        server.server_close()
