"""The problems about packets have the answers of Wine's completion ports."""

import pytest

from autograder.build.claims import built_for_windows
from autograder.course.labs import find_lab
from autograder.paths import ROOT
from autograder.problems.kinds import packets
from autograder.system import windows
from autograder.tests.problems.comparing import compare
from autograder.tests.workspace import needing


@pytest.mark.deep
def test_packets():
    lab = find_lab("16")
    needing(lab)
    player = built_for_windows(lab, ROOT / lab.package(reference=True) / "problems/port_player.cc")

    def results(script):
        steps = [f"{step.act.name}:{step.who}:{step.size}" for step in script]
        return windows.run(player, steps, capture=True, seconds=60).stdout.split()

    compare(packets, results)
