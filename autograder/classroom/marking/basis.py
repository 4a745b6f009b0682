"""All that the verdicts of a lab's checks rest on. Points, titles and comments are no part of it.

A grading folder keeps the basis of each mark, to tell later whether its verdicts still hold.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import PurePosixPath

from autograder.classroom.marking import outline
from autograder.classroom.marking.cpp_outline import USES_LINE_NUMBERS, of_cpp
from autograder.classroom.marking.outline import Outline
from autograder.classroom.marking.snapshot import Snapshot, of_lab
from autograder.classroom.records import Files
from autograder.course import hidden
from autograder.course.labs import earlier_labs
from autograder.course.sources import COMMON
from autograder.model.cpp_files import is_cpp
from autograder.model.digests import digest
from autograder.model.lab import Check, Lab
from autograder.paths import ENVIRONMENT

# These only put results into words, which re-scoring does anew.
_WORDING = (
    "autograder/report/",
    "autograder/model/compile_advice.py",
    "autograder/classroom/marking/summary.py",
)


@dataclass(frozen=True)
class CheckBasis:
    verdict: str  # a digest of what decides whether it passes
    failure: str  # and of what else decides how it fails
    shares_a_build: bool  # Its program may be linked in part, as build/partial.py says.
    hidden: bool


@dataclass(frozen=True)
class Basis:
    code: str  # a digest of what every check rests on
    checks: dict[str, CheckBasis]
    needs: list[list[str]]  # of each exploration
    files: dict[str, Outline]  # by their paths; a starter is at the student's

    def sharing_a_build(self, *, hidden: bool) -> list[str]:
        return [n for n, e in self.checks.items() if e.shares_a_build and e.hidden == hidden]


def basis_of(snapshot: Snapshot) -> Basis:
    lab, earlier = snapshot.lab, earlier_labs(snapshot.lab)
    shared = _outlines(_shared_files(snapshot))
    secret = {f"{hidden.folder(lab)}/{name}": text for name, text in snapshot.hidden_files.items()}
    secret.pop(f"{hidden.folder(lab)}/checks.toml", None)
    outlines = _outlines(secret)
    explorations = list(dict.fromkeys(each for check in lab.checks for each in check.explorations))
    described = [
        *(repr(_as_built(each)) for each in (*earlier, lab)),
        *(repr(replace(each, needs=())) for each in explorations),
        # explore/echo.py takes its I/O model from whichever of them is first in lab.toml.
        *(repr([e.id for e in lab.checks if e.id in each.checks]) for each in explorations),
    ]
    cpp = [text for path, text in (snapshot.given | snapshot.reference).items() if is_cpp(path)]
    if any(map(USES_LINE_NUMBERS.search, cpp)):  # A macro can take that to any other file.
        described += [each.whole for each in shared.values()]
    hidden_code = _code_of(outlines)
    if any(map(USES_LINE_NUMBERS.search, secret.values())):
        hidden_code += digest({}, *(each.whole for each in (shared | outlines).values()))
    return Basis(
        digest({}, _code_of(shared), ENVIRONMENT.name, *described),
        {check.id: _of_check(lab, check, hidden_code) for check in lab.checks},
        [list(each.needs) for each in explorations],
        shared | outlines,
    )


def _shared_files(snapshot: Snapshot) -> Files:
    """A lab.toml is left out, because what it says is compared instead."""
    lab = snapshot.lab
    files = {
        path: content
        for path, content in snapshot.grader.items()
        if not (path.startswith(_WORDING) or path.endswith("/lab.toml"))
    }
    files |= snapshot.given | snapshot.build_files
    for each in earlier_labs(lab):
        files |= of_lab(snapshot.starter, each)
    return files | {
        f"reference/{path.removeprefix('labs/')}": content
        for path, content in snapshot.reference.items()
    }


def _outlines(files: Files) -> dict[str, Outline]:
    return {path: _outline(PurePosixPath(path), files[path]) for path in sorted(files)}


@cache
def _outline(path: PurePosixPath, content: bytes) -> Outline:
    if is_cpp(path.name):
        # The course's own code only prints a source_location. Other code might do more with one.
        if b"source_location" in content and str(path.parent) != COMMON:
            return outline.of_bytes(content)
        return of_cpp(content, is_test=path.parent.name in {"tests", "testing", "hidden"})
    if path.suffix in {".py", ".bzl"} or path.name in {"BUILD", "WORKSPACE"}:
        return outline.of_python(content)
    return outline.of_toml(content) if path.suffix == ".toml" else outline.of_bytes(content)


def _code_of(outlines: Mapping[str, Outline]) -> str:
    return digest({path: each.code.encode() for path, each in outlines.items()})


def _as_built(lab: Lab) -> Lab:
    """Whatever is not cleared here counts, so a new field is safe by default."""
    return replace(lab, title="", tasks=(), checks=(), optional_checks=(), parts=(), warm_up=False)


def _of_check(lab: Lab, check: Check, hidden_code: str) -> CheckBasis:
    """Here too, a new field counts by default."""
    shown = ("points", "task", "kind", "grades")
    compared_apart = ("gate", "likely", "explorations")
    fields = {name: v for name, v in vars(check).items() if name not in shown + compared_apart}
    fields["scenarios"] = [each.name for each in check.scenarios]
    fields["models"] = [each.name for each in check.models]
    fields["cost"] = check.cost and check.cost.name
    return CheckBasis(
        digest({}, repr(fields), hidden_code * check.hidden),
        digest({}, repr((check.gate, check.has_clients and bool(check.likely)))),
        shares_a_build=any(not role.endswith(lab.program) for role in check.programs),
        hidden=check.hidden,
    )
