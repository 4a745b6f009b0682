"""Runs Bazel, and reads what it did from its Build Event Protocol."""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

from autograder.build.machine_faults import machine_fault
from autograder.build.messages import tidy
from autograder.model.text import printable
from autograder.paths import BAZEL, ENVIRONMENT
from autograder.report.terminal import console_on, show_progress

_PROGRESS = re.compile(r"\[[\d,]+ / [\d,]+\] [^;]*|Starting local Bazel|Another command")


def fault_of_machine(action: dict[str, Any]) -> str:
    """Goes by the codes of Bazel's failure_details.proto."""
    detail = action.get("failureDetail", {})
    if detail.get("cppCompile", {}).get("code") == "UNDECLARED_INCLUSIONS":
        return ""
    if (spawn := detail.get("spawn", {})).get("code") != "NON_ZERO_EXIT":
        return "Bazel could not run one of its steps."
    # tools/bazel keeps Bazel's outputs in the environment.
    outputs = ENVIRONMENT / "share" / "bazel"
    return machine_fault(spawn["spawnExitCode"], outputs, Path(tempfile.gettempdir()))


def run_bazel(root: Path, targets: Iterable[str]) -> tuple[list[dict[str, Any]], list[str]]:
    """It also shows the compiler's warnings."""
    console = console_on(sys.stderr)
    try:
        show_progress(console, "… building")
        events, log = _run(root, targets, lambda step: show_progress(console, f"… {step}"))
    finally:
        show_progress(console, "")
    if warnings := messages_of(each["action"] for each in events if succeeded(each)):
        print(printable(warnings), file=sys.stderr)
    return events, log


def _run(
    root: Path, targets: Iterable[str], progress: Callable[[str], None]
) -> tuple[list[dict[str, Any]], list[str]]:
    log = []
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as events:
        command = [str(BAZEL), "build", "--keep_going", "--color=no", "--curses=no", *targets]
        command += [f"--build_event_json_file={events.name}", "--build_event_publish_all_actions"]
        with subprocess.Popen(
            command,
            cwd=root,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        ) as bazel:
            try:
                for line in bazel.stdout or ():
                    log.append(line.rstrip())
                    if step := _PROGRESS.match(line):
                        progress(step[0].strip())
            except KeyboardInterrupt:
                bazel.terminate()  # Or the next build would have to wait for this one.
                raise
        return [json.loads(line) for line in events], log


def path_of(file: dict[str, str]) -> Path:
    return Path(unquote(urlparse(file["uri"]).path))


def _completion(label: str, events: list[dict[str, Any]]) -> dict[str, Any]:
    ours = (each for each in events if each["id"].get("targetCompleted", {}).get("label") == label)
    return next(ours, {})


def output_of(label: str, events: list[dict[str, Any]]) -> Path | None:
    completed = _completion(label, events).get("completed", {})
    return path_of(completed["importantOutput"][0]) if completed.get("success") else None


def failed_actions(label: str, events: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The runs of the compiler or linker that this target failed for."""
    causes = _completion(label, events).get("children", [])
    return [each["action"] for each in events if "action" in each and each["id"] in causes]


def succeeded(event: dict[str, Any]) -> bool:
    return bool(event.get("action", {}).get("success"))


def messages_of(actions: Iterable[dict[str, Any]]) -> str:
    """Each distinct message once: a file is compiled both with and without the sanitizers."""
    messages = {
        tidy(path_of(action["stderr"]).read_text(errors="replace"))
        if "stderr" in action
        else action.get("failureDetail", {}).get("message", "")
        for action in actions
    }
    return "\n".join(sorted(messages - {""}))
