"""An instructor's own checks, from reference/NN_name/hidden/. See docs/instructors.md."""

import sys
from collections.abc import Mapping
from types import ModuleType

from autograder.course.manifest import read_more_checks
from autograder.errors import UsageError
from autograder.model.lab import Check, Lab


def folder(lab: Lab) -> str:
    return f"{lab.package(reference=True)}/hidden"


def hidden_checks(lab: Lab, files: Mapping[str, bytes]) -> tuple[Check, ...]:
    """`files` are that folder's, by name. They are bytes, so that a sandbox need not hold them."""
    if not files:
        return ()
    if "checks.toml" not in files:
        raise UsageError(f"{folder(lab)} has no checks.toml to say what its checks are worth.")
    if "checks.py" in files:
        _register_scenarios(lab, files["checks.py"])
    return read_more_checks(lab, f"{folder(lab)}/checks.toml", files["checks.toml"])


def _register_scenarios(lab: Lab, source: bytes) -> None:
    path = f"{folder(lab)}/checks.py"
    module = sys.modules[path] = ModuleType(path)
    try:
        exec(compile(source, path, "exec"), vars(module))
    except Exception as error:
        raise UsageError(f"{path} could not be loaded: {type(error).__name__}: {error}") from error
