"""Labs 13 and 14 work with clients and servers that were written elsewhere."""

import re
import socket
import subprocess
import zlib
from contextlib import contextmanager
from pathlib import Path

import pytest

from autograder.system import extras
from autograder.tests.workspace import run_client

HERE = Path(__file__).parent

pytestmark = pytest.mark.deep


@contextmanager
def serving(command, **options):
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process, process.stdout.readline().rpartition(":")[2].strip()
        finally:
            process.kill()


@pytest.fixture
def gateway(workspace, tmp_path):
    """As a student starts it, but from another folder, and with no deadline to race against."""
    times = [f"--{name}-ms 600000" for name in ("handshake", "closing", "heartbeat")]
    command = workspace.command("run", "13", "--reference", "--", *" ".join(times).split())
    with serving(command, cwd=tmp_path) as started:
        yield started


def passes(gateway, packages, script, *more):
    process, port = gateway
    assert run_client(packages, script, port, process.pid, *more) == "passed\n"
    assert process.wait(60) == 0


def test_gateway_with_nodes_ws(gateway):
    passes(gateway, "peers", "ws_client.js")


def test_gateways_page_in_chromium(gateway, chromium, tmp_path):
    passes(gateway, "browser", "two_tabs.js", chromium, tmp_path / "page.png")


def test_gateway_refuses_bad_handshakes(gateway):
    key = "dGhlIHNhbXBsZSBub25jZQ=="
    good = (
        "GET /echo HTTP/1.1\r\nhost: x\r\nUPGRADE: WebSocket\r\nConnection: keep-alive, upgrade\r\n"
        f"Sec-WebSocket-Key: {key}\r\nSec-WebSocket-Version: 13\r\n\r\n"
    )
    for old, new, status in (
        ("", "", 101),
        (key, "short", 400),
        (key, key.replace("d", "!"), 400),
        ("host: x\r\n", "", 400),
        ("host: x", "host x", 400),
        (": 13", ": 12", 426),
        ("GET", "PUT", 405),
        ("HTTP/1.1", "HTTP/1.0", 404),
        ("/echo", "/topic/" + "a" * 100, 101),
        ("/echo", "/topic/" + "a" * 101, 404),
        ("/echo", "/topic/..", 404),
    ):
        with socket.create_connection(("127.0.0.1", int(gateway[1])), timeout=60) as client:
            client.sendall(good.replace(old, new).encode())
            assert client.recv(12, socket.MSG_WAITALL) == b"HTTP/1.1 %d" % status, new


@pytest.fixture
def origin():
    with serving([extras.installed("peers") / "bin/node", HERE / "servers/origin.js"]) as started:
        yield f"127.0.0.1:{started[1]}"


def test_fetch_from_nodes_server_with_chunked_bodies(workspace, origin):
    sizes = [0, 1, 5000, *range(2, 60)]
    commands = [f"fetch {size} http://{origin}/{size} 600000\n" for size in sizes]
    done = workspace.lab(
        "run", "14", "--reference", "--", "--commands", input="".join(commands), stdin=None
    )
    assert done.returncode == 0, done.stdout + done.stderr
    for size in sizes:
        body = "".join(str(i).ljust(1000) for i in range(size)).encode()
        assert f"\n{size} done {len(body)} {zlib.crc32(body)}\n" in done.stdout
    # Six for those, and one for this.
    assert (
        "200, 7 bytes"
        in workspace.lab("run", "14", "--reference", "--", f"http://{origin}/count").stdout
    )


def test_fetch_reports_each_url(workspace, origin):
    port = origin.rpartition(":")[2]
    endings = {
        f"http://A.localhost:{port}/2#top": "200, 2000 bytes",
        f"http://localhost:{port}/3": "200, 3000 bytes",
        "http://nowhere.test/": "failed unknown_host",
        **dict.fromkeys(
            [
                *("https://a.localhost/", "http://", "http://a.localhost:0/", "http://[::1/"),
                *(
                    "http://a.localhost:65536/",
                    "http://user@a.localhost/",
                    "http://a.localhost/a b",
                ),
            ],
            "failed bad_url",
        ),
    }
    done = workspace.lab("run", "14", "--reference", "--", "--timeout-ms", 600_000, *endings)
    assert done.returncode == 1
    assert dict(re.findall(r" s  \d+ (.*) (200, .*|failed .*)", done.stdout)) == endings


def test_fetch_says_how_it_is_used(workspace):
    done = workspace.lab("run", "14", "--reference")
    assert done.returncode == 2 and "usage: browser" in done.stderr
    refused = workspace.lab("check", "14", "--binary", workspace.root / "lab")
    assert refused.returncode == 2 and "has no server" in refused.stderr
