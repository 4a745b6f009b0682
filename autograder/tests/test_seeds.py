"""The same code gets the same seed, and a seed replays its faults."""

import re
import sys

import pytest

from autograder.course.labs import find_lab
from autograder.model import seeds
from autograder.runner.one_check import run_check

pytestmark = pytest.mark.integration

# It ends at its first failed accept, and says which that was.
COUNTING = """import socket, sys
listener = socket.create_server(("127.0.0.1", 0))
print(f"listening on 127.0.0.1:{listener.getsockname()[1]}", flush=True)
for count in range(1, 99):
    try:
        client, _ = listener.accept()
    except OSError:
        sys.exit(f"accept number {count}")
    client.send(client.recv(99))
"""


@pytest.fixture
def server(tmp_path):
    path = tmp_path / "server"
    path.write_text(f"#!{sys.executable} -IS\n{COUNTING}")
    path.chmod(0o755)
    return path


def test_every_seed_brings_the_fault_and_moves_it(server):
    [check] = [each for each in find_lab("01").checks if each.id == "failed_accepts"]
    results = [run_check(check, {"server": server}, seed) for seed in range(12)]
    assert {result.status for result in results} == {"failed"}
    assert len({result.diagnosis.server[-1] for result in results}) >= 3


def test_report_shows_the_command_that_replays_it(workspace, server):
    def check(*seed):
        return workspace.check("01", "--binary", server, *seed, only=["failed_accepts"])

    first = check()
    seed = first.report["seed"]
    assert f"(seed {seed})" in first.text
    assert first.says("failed_accepts").endswith(f"-k failed_accepts --seed {seed}")
    assert re.search(r"accept4\(3\) → ECONNABORTED \(injected\)", first.says("failed_accepts"))
    assert check().report == first.report

    server.write_text(server.read_text() + "# edited\n")
    assert seeds.of_files([server]) != seed
    assert check("--seed", seed).report == first.report
