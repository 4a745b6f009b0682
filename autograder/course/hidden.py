"""An instructor's own checks, from reference/NN_name/hidden/. See docs/hidden-checks.md."""

import re
import sys
import traceback
from collections.abc import Mapping, Sequence
from types import ModuleType

from autograder.course.manifest import read_more_checks
from autograder.errors import UsageError, naming_the_file
from autograder.model.lab import Check, Lab
from autograder.paths import ROOT
from autograder.scenarios import SCENARIOS

_CPP = (".cc", ".h")
_CANARY = "labs/common/testing/canary.h"
# A function with at most six arguments, all integers or pointers, can be called through this.
_PASSING_ON = """\
extern "C" long __real_NAME(long, long, long, long, long, long);
extern "C" [[gnu::weak]] long __wrap_NAME(long a, long b, long c, long d, long e, long f) {
  return __real_NAME(a, b, c, d, e, f);
}
"""
_SCENARIOS_FILE = re.compile(r"reference/\w+/hidden/checks\.py")


def folder(lab: Lab) -> str:
    return f"{lab.package(reference=True)}/hidden"


def read_files(lab: Lab) -> dict[str, bytes]:
    """By name. An editor's lock and swap files begin with a dot."""
    paths = sorted(ROOT.glob(f"{folder(lab)}/[!.]*"))
    with naming_the_file():
        return {e.name: e.read_bytes() for e in paths if e.suffix in {*_CPP, ".toml", ".py"}}


def hidden_checks(lab: Lab, files: Mapping[str, bytes]) -> tuple[Check, ...]:
    """`files` are that folder's, by name. They are bytes, so that a sandbox need not hold them."""
    if not files:
        return ()
    if "checks.toml" not in files:
        raise UsageError(f"{folder(lab)} has no checks.toml to say what its checks are worth.")
    if "checks.py" in files:
        _register_scenarios(lab, files["checks.py"])
    checks = read_more_checks(lab, f"{folder(lab)}/checks.toml", files["checks.toml"])
    _expect_tests(lab, [each for each in checks if each.is_unit_test], files)
    return checks


def with_tests(lab: Lab, tree: Mapping[str, bytes], files: Mapping[str, bytes]) -> dict[str, bytes]:
    """The tree with the hidden unit tests in place of the lab's own, whose headers stay."""
    tests = f"{lab.package()}/tests/"
    kept = {p: tree[p] for p in tree if not (p.startswith(tests) and p.endswith(".cc"))}
    if lab.wrap:  # The lab's own tests had the wrappers, and the hidden ones need not have any.
        wrappers = (_PASSING_ON.replace("NAME", each) for each in lab.wrap)
        kept[f"{tests}default_wrappers.cc"] = "".join(wrappers).encode()
    return kept | {tests + name: files[name] for name in files if name.endswith(_CPP)}


def with_true_paths(lab: Lab, files: Mapping[str, bytes], text: str) -> str:
    """`text` speaks of a tree that `with_tests` made."""
    for name in files:
        text = text.replace(f"{lab.package()}/tests/{name}", f"{folder(lab)}/{name}")
    return text


def place_of(error: BaseException) -> str:
    """The last line of a hidden checks.py that led to the error, as `path:12`, if there is one."""
    frames = traceback.extract_tb(error.__traceback__)
    places = [f"{e.filename}:{e.lineno}" for e in frames if _SCENARIOS_FILE.fullmatch(e.filename)]
    return places[-1] if places else ""


def _register_scenarios(lab: Lab, source: bytes) -> None:
    path = f"{folder(lab)}/checks.py"
    for name in [name for name, each in SCENARIOS.items() if each.run.__module__ == path]:
        del SCENARIOS[name]  # The file has been loaded before.
    module = sys.modules[path] = ModuleType(path)
    try:
        exec(compile(source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        place, said = place_of(error) or path, str(error)
        if isinstance(error, SyntaxError) and error.filename == path and error.lineno:
            place, said = f"{path}:{error.lineno}", error.msg
        raise UsageError(f"{place} could not be loaded: {type(error).__name__}: {said}") from error


def _expect_tests(lab: Lab, checks: Sequence[Check], files: Mapping[str, bytes]) -> None:
    """Either fault would fail the check as if the code under test were to blame."""
    text = b"\n".join(files[name] for name in files if name.endswith(_CPP))
    for check in checks:
        if not re.search(rb"(?<!\w)%s(?!\w)" % re.escape(check.id.encode()), text):
            raise UsageError(
                f'no .cc file in {folder(lab)} has TEST_SUITE("{check.id}"), which its '
                "checks.toml asks for."
            )
        if b"canary.h" not in text:
            raise UsageError(f'each .cc file in {folder(lab)} must end with #include "{_CANARY}".')
