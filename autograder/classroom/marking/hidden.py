"""An instructor's own checks, from reference/NN_name/hidden/. See docs/instructors.md."""

import sys
import tomllib
from collections.abc import Mapping
from types import ModuleType

from autograder.course import Check, Lab, read_check
from autograder.errors import UsageError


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
    tasks = {task.number: task for task in lab.tasks}
    defaults = {"task": len(tasks), "grades": "", "program": lab.program}
    try:
        entries = tomllib.loads(files["checks.toml"].decode("utf-8-sig"))["checks"]
        checks = tuple(read_check(tasks, lab.models, **defaults | entry) for entry in entries)
        ids = [check.id for check in (*lab.checks, *checks)]
        for check in checks:
            if ids.count(check.id) > 1:
                raise ValueError(f"another check is called {check.id}")
            name = check.program.removeprefix("sanitized_").removeprefix("tsan_")
            if name not in {lab.program, "unit_test", *lab.given}:
                raise KeyError(check.program)
    except (KeyError, TypeError, ValueError) as error:
        problem = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise UsageError(f"{folder(lab)}/checks.toml is not valid: {problem}") from error
    return checks


def _register_scenarios(lab: Lab, source: bytes) -> None:
    path = f"{folder(lab)}/checks.py"
    module = sys.modules[path] = ModuleType(path)
    try:
        exec(compile(source, path, "exec"), vars(module))
    except Exception as error:
        raise UsageError(f"{path} could not be loaded: {type(error).__name__}: {error}") from error
