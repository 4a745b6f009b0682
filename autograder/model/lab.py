"""A lab, its tasks and its checks."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from autograder.model.cpp_files import is_cpp
from autograder.model.io_models import MODELS, Model
from autograder.paths import ROOT
from autograder.scenarios import Kind, Scenario

ECHO_MODEL = "echo"  # the one model that is not in a lab's unit tests
COUNTER = "counter"  # the given program that counts what a class's calls cost


@dataclass(frozen=True)
class Task:
    number: int
    title: str
    file: str
    optional: bool = False  # Its checks are worth no points, and run only when they are asked for.


@dataclass(frozen=True)
class Part:
    """Some tasks of a long lab, which have a score of their own."""

    number: int
    title: str
    tasks: tuple[int, ...]

    def has(self, check: "Check") -> bool:
        return check.task.number in self.tasks


@dataclass(frozen=True)
class Exploration:
    """A model, and the checks that share its exploring. Each adds steps to those before it."""

    model: str
    program: str
    checks: tuple[str, ...]
    needs: tuple[str, ...]  # Nothing is charged while the examples of one of these checks fail.


@dataclass(frozen=True)
class Check:
    """A doctest suite, or scenarios that must pass in each of some models."""

    id: str
    points: int
    task: Task
    kind: Kind
    grades: str
    program: str  # "server", "unit_test" or a given one; perhaps after "sanitized_" or "tsan_"
    scenarios: tuple[Scenario, ...]
    models: tuple[Model, ...]
    gate: bool  # failing it shows the wrong model, which caps the lab's score
    likely: str  # the usual cause of failure, for a unit test or in place of a shared scenario's
    explorations: tuple[Exploration, ...] = ()
    cost: Scenario | None = None  # run on COUNTER, once the rest has passed
    hidden: bool = False  # It is an instructor's own, and students never see how it failed.

    @property
    def programs(self) -> tuple[str, ...]:
        return (self.program, COUNTER) if self.cost else (self.program,)

    @property
    def is_unit_test(self) -> bool:
        return self.program.endswith("unit_test")

    @property
    def has_clients(self) -> bool:
        return self.program.endswith("server")


@dataclass(frozen=True)
class Lab:
    name: str
    title: str
    files: tuple[str, ...]  # what the student owns
    uses: tuple[str, ...]  # the earlier labs whose code it links
    models: tuple[str, ...]  # for a check that names none
    tasks: tuple[Task, ...]
    checks: tuple[Check, ...]
    given: tuple[str, ...] = ()  # the programs in its given/ folder
    wrap: tuple[str, ...] = ()  # functions that its unit tests stand in front of
    libraries: tuple[str, ...] = ()  # of the environment's, that it links
    protocols: tuple[str, ...] = ()  # the folders of labs/common that it links
    grading: tuple[str, ...] = ()  # the parts of labs/common/grading that its programs need
    program: str = "server"  # what `./lab run` runs
    warm_up: bool = False  # a student who has begun a later lab is not sent back to it
    parts: tuple[Part, ...] = ()
    # Those of an optional task. They are not in `files` or `checks`, so no grade depends on them.
    optional_files: tuple[str, ...] = ()
    optional_checks: tuple[Check, ...] = ()

    @property
    def with_optional(self) -> "Lab":
        """The lab as if its optional task were like the others."""
        files, checks = self.files + self.optional_files, self.checks + self.optional_checks
        return replace(self, files=files, checks=checks, optional_files=(), optional_checks=())

    @property
    def has_gates(self) -> bool:
        return any(check.gate for check in self.checks)

    @property
    def is_for_windows(self) -> bool:
        return any(MODELS[name].windows for name in self.models)

    @property
    def max_score(self) -> int:
        return sum(check.points for check in self.checks)

    @property
    def number(self) -> str:
        return self.name[:2]

    @property
    def handout(self) -> str:
        return f"labs/{self.name}/README.md"

    def programs_for(self, checks: Iterable[Check]) -> list[str]:
        """Every program that the verdicts of these checks may depend on."""
        own = {each.id: each.programs for each in self.checks}
        roles: set[str] = set()
        for check in checks:
            roles.update(check.programs)
            for each in check.explorations:
                roles.update([each.program], *(own[name] for name in (*each.checks, *each.needs)))
        return sorted(roles)

    def package(self, *, reference: bool = False) -> str:
        return f"{'reference' if reference else 'labs'}/{self.name}"

    def missing_message(self, path: str) -> str:
        remedy = f"./lab reset {self.number} {Path(path).name}"
        return f"{path} is missing. `{remedy}` restores the starter's."

    def added_files(self) -> list[str]:
        """The sources that the student has put beside the starter's. The build takes them in."""
        found = (path for path in ROOT.glob(f"{self.package()}/*") if is_cpp(path.name))
        paths = [path for path in found if path.is_symlink() or not path.is_dir()]
        texts = {e.name: e.read_bytes() for e in paths if self.optional_files and e.is_file()}
        return sorted({path.name for path in paths} - {*self.files, *self.ungraded_files(texts)})

    def ungraded_files(self, sources: Mapping[str, bytes]) -> tuple[str, ...]:
        """The optional task's files, unless another of these sources may include one of them."""
        others = (text for name, text in sources.items() if name not in self.optional_files)
        are_used = any(name.encode() in text for text in others for name in self.optional_files)
        return () if are_used else self.optional_files
