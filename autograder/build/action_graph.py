"""Bazel's own account of how every program is built: the one description that the rest read.

It is asked for under --config=outline, where EACH.cc and EACH.h stand for all the sources and
headers in their folder. So it holds for any student's files, and is kept until a build file
changes.
"""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from autograder.errors import Unavailable
from autograder.model.digests import digest
from autograder.model.lab import Lab
from autograder.paths import BAZEL, ENVIRONMENT, ROOT, cache_folder

type Command = tuple[str, ...]

EACH = "EACH"
BUNDLED = ROOT / "action_graph.json"  # A Gradescope bundle has this in place of Bazel.
_SHARED_FILES = (".bazelrc", "WORKSPACE", "tools/BUILD", "tools/*.bzl", "labs/common/BUILD")


@dataclass(frozen=True)
class Action:
    label: str
    mnemonic: str
    command: list[str]
    inputs: list[str]
    output: str
    headers: list[str]  # all that a source may include


@dataclass(frozen=True)
class Graph:
    by_output: dict[str, Action]

    def linking(self, package: str, role: str) -> Action:
        """`role` is a check's `program`."""
        # :unit_test itself is in the graph three times, since each variant builds it in its way.
        label = f"//{package}:{'plain_unit_test' if role == 'unit_test' else target_of(role)}"
        for action in self.by_output.values():
            if action.label == label and action.mnemonic in {"CppLink", "ExecutableSymlink"}:
                return action if action.command else self.before(action)[0]
        raise Unavailable(f"Bazel has no {label}.")

    def before(self, action: Action) -> list[Action]:
        return [self.by_output[each] for each in action.inputs if each in self.by_output]


def target_of(role: str) -> str:
    """As tools/lab.bzl names it."""
    is_named = role.startswith(("sanitized_", "tsan_")) or role == "unit_test"
    return role if is_named else f"plain_{role}"


def build_files(labs: Iterable[Lab]) -> list[str]:
    """The patterns of the files that say how these labs are built."""
    return [*_SHARED_FILES, *(f"{each.package()}/BUILD" for each in labs)]


def fingerprint() -> str:
    """It changes with anything that could change the graph."""
    paths = [path for each in (*_SHARED_FILES, "labs/*/BUILD") for path in ROOT.glob(each)]
    files = {str(path.relative_to(ROOT)): path.read_bytes() for path in paths}
    common = (str(path.relative_to(ROOT)) for path in ROOT.glob("labs/common/**/[!.]*"))
    return digest(files, ENVIRONMENT.name, *sorted(common))


@cache
def load(config: str = "") -> Graph:
    """`config` is one of .bazelrc's. Raises Unavailable if Bazel cannot say."""
    actions = (Action(**each) for each in json.loads(stored(config).read_bytes()))
    return Graph({each.output: each for each in actions})


def stored(config: str = "") -> Path:
    if BUNDLED.exists():
        return BUNDLED
    path = cache_folder() / "graphs" / f"{digest({}, fingerprint(), config)}.json"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        content = _query(config)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
            draft.write(content)
        os.replace(draft.name, path)
    return path


def _query(config: str) -> bytes:
    configs = [f"--config={each}" for each in ("outline", config) if each]
    command = [str(BAZEL), "cquery", *configs, "--color=no", "--curses=no", "--output=starlark"]
    programs = 'kind("variant|cc_test|windows_program", //labs/...)'
    command += ["--starlark:file=tools/actions.bzl", f"deps({programs})"]
    done = subprocess.run(
        command, cwd=ROOT, stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    if done.returncode or not done.stdout.strip():
        said = done.stderr.decode(errors="replace").splitlines()[-15:]
        raise Unavailable("\n".join(["Bazel could not describe the build.", *said]))
    return b"[" + b",\n".join(filter(None, done.stdout.splitlines())) + b"]"
