"""The sandbox compiles and links as Bazel does."""

import json
import re

import pytest

from autograder.classroom.marking import recipe
from autograder.tests.classroom.making import snapshot

# Bazel's bookkeeping, the folders of generated headers, and a default that .bazelrc overrides.
IDLE = r" -MD -MF \S+| -frandom-seed=\S+| -i\w+ bazel-out\S+| -iquote external\S+| -std=c\+\+14"


def compiling(words):
    return re.sub(rf"{IDLE}| -o \S+", "", " " + " ".join(words[1:]))


def linking(words):
    """Each input by what it was made from, and the options that are not about how it is found."""
    text = " ".join(words[3:]).replace(".pic.o", ".o").replace("libstacks.lo", "stacks.o")
    text = re.sub(r"(\w+)/libparts\.a", r"lib\1.a", text)
    found = re.findall(r"[\w.]+\.[ao](?!\S)|-Wl,(?:--wrap|-z)\S+|(?<!\S)-[fl]\S+", text)
    return [each for each in found if each not in {"-fuse-ld=lld", "-fuse-ld=gold"}]


@pytest.mark.parametrize(
    ("lab", "role"),
    [
        ("05", "server"),
        ("05", "unit_test"),
        ("06", "sanitized_server"),
        ("08", "sanitized_server"),
        ("08", "sanitized_unit_test"),
        ("10", "sanitized_driver"),
        ("11", "tsan_unit_test"),
        ("12", "sanitized_unit_test"),
        ("13", "server"),
        ("14", "sanitized_browser"),
    ],
)
def test_the_same_commands(workspace, lab, role):
    ours = recipe.program(snapshot(lab).lab, role, snapshot(lab).given | snapshot(lab).reference)
    target = role if role.startswith(("sanitized_", "tsan_")) else f"plain_{role}"
    query = f'mnemonic("CppCompile|CppLink", deps(//{snapshot(lab).lab.package()}:{target}))'
    done = workspace.lab("bazel", "aquery", "--output=jsonproto", query)
    assert done.returncode == 0, done.stderr
    commands = [each["arguments"] for each in json.loads(done.stdout)["actions"]]
    compiles = {compiling(each) for each in commands if "-c" in each and "/labs/" in each[-1]}
    less = f" {recipe.LESS_DEBUGGING} -c "
    assert {compiling(unit.command).replace(less, " -c ") for unit in ours.units} == compiles
    [link] = [each for each in commands if "-lstdc++" in each and "/labs/" in each[2]]
    assert linking(ours.linking[-1]) == linking(link)
