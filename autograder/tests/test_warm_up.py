"""The experiments in lab 00's handout give the output that it shows."""

import re

from autograder.course.labs import find_lab
from autograder.paths import ROOT
from autograder.tests.terminal import on_a_terminal

HANDOUT = (ROOT / find_lab("00").handout).read_text()
TRANSCRIPT = "".join(re.findall(r"^```console\n(.*?)^```", HANDOUT, re.MULTILINE | re.DOTALL))
DIFFERS_BETWEEN_MACHINES = r"(?<=/dev/pts/)\d+|(?<=socket:\[)\d+|(?<=backlog: )\d+"


def test_the_experiments_go_as_the_handout_says(workspace):
    assert TRANSCRIPT.count("server> ") > 10 and TRANSCRIPT.count("client> ") > 10
    with on_a_terminal(workspace, "run", "00", "--driver", "--", "--port", "0") as server:
        [port] = re.findall(r"127\.0\.0\.1:(\d+)", server.until("This is process"))
        with on_a_terminal(workspace, "client", port) as client:
            for line in TRANSCRIPT.splitlines():
                screen = server if line.startswith(("server> ", " ", "→")) else client
                if typed := re.fullmatch(r"(\w+> )(.*)", line):
                    screen.until(typed[1])
                    screen.type(f"{typed[2]}\n")
                else:
                    for part in filter(None, re.split(DIFFERS_BETWEEN_MACHINES, line.strip())):
                        screen.until(part)
            for screen in (client, server):
                screen.until("> ")
                screen.type("quit\n")
                screen.until()
                assert screen.process.wait() == 0
