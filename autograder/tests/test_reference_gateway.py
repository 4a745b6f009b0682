"""What the references of labs 13 and 14 do beyond what is graded."""

import os
import subprocess
from pathlib import Path

import pytest

from autograder.paths import ROOT, TOOLS
from autograder.tests.test_reference_accepts import reference, serving
from autograder.tests.workspace import wait_for

pytestmark = pytest.mark.deep

NO_DEADLINES = ["--handshake-ms", "600000", "--closing-ms", "600000", "--heartbeat-ms", "600000"]


def status_of(client, target, *fields):
    lines = [
        f"GET {target} HTTP/1.1",
        *fields,
        *("Upgrade: websocket", "Connection: Upgrade", "Sec-WebSocket-Version: 13"),
        "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==",
    ]
    client.sendall("".join(f"{line}\r\n" for line in [*lines, ""]).encode())
    return int(client.recv(1000).split()[1])


def test_only_the_gateways_own_page_may_open_a_websocket(workspace):
    with serving(reference(workspace, "13"), *NO_DEADLINES) as (_, connect):
        for host, origins, status in (
            ("a.test:9000", [], 101),
            ("a.test:9000", ["http://a.test:9000"], 101),
            ("A.test:80", ["http://a.test"], 101),
            ("[::1]:9000", ["http://[::1]:9000"], 101),
            ("a.test:9000", ["http://b.test:9000"], 403),
            ("a.test:9000", ["http://a.test:9001"], 403),
            ("a.test:9000", ["http://a.test"], 403),
            ("a.test", ["https://a.test"], 403),
            ("a.test", ["http://a.test.b.test"], 403),
            ("a.test", ["null"], 403),
            ("a.test", [""], 403),
            ("a.test", ["http://a.test", "http://b.test"], 403),
        ):
            fields = [f"Host: {host}", *(f"Origin: {each}" for each in origins)]
            assert status_of(connect(), "/echo", *fields) == status, fields


def test_a_target_may_be_absolute(workspace):
    with serving(reference(workspace, "13"), *NO_DEADLINES) as (_, connect):
        for target, fields, status in (
            ("http://a.test/echo", [], 101),
            ("HTTPS://a.test:9000/topic/a?b=/c", [], 101),
            ("http://a.test?/echo", [], 404),
            ("http://b.test/echo", ["Origin: http://b.test"], 101),
            ("http://b.test/echo", ["Origin: http://a.test"], 403),
        ):
            assert status_of(connect(), target, "Host: a.test", *fields) == status, target


def test_a_stuck_read_does_not_block_shutdown(workspace, tmp_path):
    os.mkfifo(page := tmp_path / "index.html")
    server = reference(workspace, "13")
    with serving(server, "--site", tmp_path, *NO_DEADLINES) as (process, connect):
        member = connect()
        assert status_of(member, "/echo", "Host: a.test") == 101
        connect().sendall(b"GET / HTTP/1.1\r\nHost: a.test\r\n\r\n")
        with page.open("r+b", buffering=0):  # a writer that never writes
            held = Path(f"/proc/{process.pid}/fd")
            wait_for(lambda: any(each.is_fifo() and int(each.name) > 2 for each in held.iterdir()))
            process.terminate()
            assert member.recv(100) == b"\x88\x02" + (1001).to_bytes(2)
            member.close()
            assert process.wait(30) == 0


def test_deadlines_wait_only_for_a_client_that_is_catching_up(workspace):
    cases = Path(__file__).with_name("slow_readers.cc").read_bytes()
    with workspace.changed({"labs/13_gateway/tests/websocket_test.cc": cases}):
        program = workspace.build("//reference/13_gateway:unit_test")
        command = [program, "--test-suite=slow_readers"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
    assert done.returncode == 0 and " 5 passed" in done.stdout, done.stdout + done.stderr


def test_host_has_a_port_unless_it_is_80(tmp_path):
    source = """#include <cstdio>
        #include "labs/common/http/url.cc"
        int main(int, char** argv) { std::puts(course::parse_url(argv[1])->request().c_str()); }"""
    program = tmp_path / "request"
    command = [TOOLS / "g++", "-std=c++23", "-I", ROOT, "-x", "c++", "-", "-o", program]
    subprocess.run(command, input=source, text=True, check=True)
    for authority, host in {
        "a.test": "a.test",
        "a.test:80": "a.test",
        "a.test:8080": "a.test:8080",
        "[::1]": "[::1]",
        "[::1]:81": "[::1]:81",
    }.items():
        request = subprocess.check_output([program, f"http://{authority}/"], text=True)
        assert f"Host: {host}" in request.splitlines()
