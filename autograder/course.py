"""The course, as its lab.toml files describe it."""

import importlib
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from autograder.errors import UsageError
from autograder.observe import trace
from autograder.scenarios import SCENARIOS, Kind, Scenario
from autograder.toolchain import ROOT as ROOT


@dataclass(frozen=True)
class Model:
    """How a server is meant to wait."""

    name: str
    arguments: tuple[str, ...] = ()  # what selects it on the server's command line
    waits_in: frozenset[str] = (
        frozenset()
    )  # the calls that it sleeps in, unless it blocks in its I/O
    single_threaded: bool = True  # one thread serves many nonblocking sockets
    concurrent: bool = True
    spins: bool = False
    arms: bool = False  # it hears of a socket only by signals, once it has armed that
    asynchronous: bool = False  # the kernel does its reads and writes, so they are not in its trace
    needs: tuple[str, ...] = ()  # the names of probes that the machine must pass


def _blocking(name: str, *, concurrent: bool = True) -> Model:
    return Model(name, ("--model", name), single_threaded=False, concurrent=concurrent)


MODELS = {
    model.name: model
    for model in (
        _blocking("iterative", concurrent=False),
        _blocking("thread"),
        _blocking("process"),
        Model("nonblocking", spins=True),
        Model("select", waits_in=trace.SELECTS),
        Model("poll", waits_in=trace.POLLS),
        Model("epoll", waits_in=trace.EPOLL_WAITS),
        Model("sigio", waits_in=trace.SIGNAL_WAITS, arms=True, needs=("signal_queue",)),
        Model(
            "io_uring",
            waits_in=trace.RING_WAITS,
            asynchronous=True,
            needs=("io_uring", "socket_diag"),
        ),
        Model("lines", single_threaded=False),  # not an echo server: the lab has its own checks
    )
} | {"loop_on_poll": Model("poll", ("--model", "poll"), waits_in=trace.POLLS)}


@dataclass(frozen=True)
class Task:
    number: int
    title: str
    file: str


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
    program: str = "server"  # what `./lab run` runs

    @property
    def has_gates(self) -> bool:
        return any(check.gate for check in self.checks)

    @property
    def max_score(self) -> int:
        return sum(check.points for check in self.checks)

    @property
    def number(self) -> str:
        return self.name[:2]

    @property
    def handout(self) -> str:
        return f"labs/{self.name}/README.md"

    def package(self, *, reference: bool = False) -> str:
        return f"{'reference' if reference else 'labs'}/{self.name}"

    def missing_message(self, path: str) -> str:
        remedy = f"./lab reset {self.number} {Path(path).name}"
        return f"{path} is missing. `{remedy}` restores the starter's."

    def added_files(self) -> list[str]:
        """The sources that the student has put beside the starter's. The build takes them in."""
        found = (
            path for kind in ("cc", "h") for path in ROOT.glob(f"{self.package()}/[!.]*.{kind}")
        )
        names = (path.name for path in found if path.is_symlink() or not path.is_dir())
        return sorted(name for name in names if name not in self.files)


def with_earlier(lab: Lab) -> list[Lab]:
    """The lab, and all those whose code it links, directly or not; in the course's order."""
    earlier = (each for name in lab.uses for each in with_earlier(load_lab(name)))
    return [load_lab(name) for name in sorted({lab.name, *(each.name for each in earlier)})]


def earlier_labs(lab: Lab) -> list[Lab]:
    return [each for each in with_earlier(lab) if each.name != lab.name]


def lab_names() -> list[str]:
    return sorted(manifest.parent.name for manifest in ROOT.glob("labs/*/lab.toml"))


def all_labs() -> list[Lab]:
    return [load_lab(name) for name in lab_names()]


def find_lab(text: str) -> Lab:
    """Finds a lab by number (5, 05), name (epoll_lt) or folder (labs/05_epoll_lt/)."""
    wanted = (Path(text).name or Path(text).resolve().name).lower()
    for name in lab_names():
        if wanted in {name, name[:2], name[:2].lstrip("0"), name[3:]}:
            return load_lab(name)
    raise UsageError(f"there is no lab {text!r}. The labs are {', '.join(lab_names())}.")


@cache
def load_lab(name: str) -> Lab:
    folder = ROOT / "labs" / name
    importlib.import_module("autograder.checks")
    if (folder / "checks.py").exists():
        importlib.import_module(f"labs.{name}.checks")
    try:
        manifest = tomllib.loads((folder / "lab.toml").read_text(encoding="utf-8-sig"))
        tasks = [Task(number, **task) for number, task in enumerate(manifest["tasks"], 1)]
        by_number = {task.number: task for task in tasks}
        program = manifest.get("program", "server")
        checks = [
            read_check(by_number, manifest["models"], **({"program": program} | entry))
            for entry in manifest["checks"]
        ]
        return Lab(
            name,
            manifest["title"],
            files=tuple(manifest["files"]),
            uses=tuple(manifest.get("uses", ())),
            models=tuple(manifest["models"]),
            tasks=tuple(tasks),
            checks=tuple(checks),
            given=tuple(sorted(source.stem for source in folder.glob("given/*.cc"))),
            wrap=tuple(manifest.get("wrap", ())),
            libraries=tuple(manifest.get("libraries", ())),
            protocols=tuple(manifest.get("protocols", ())),
            program=program,
        )
    except (KeyError, TypeError, ValueError) as error:
        problem = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise UsageError(f"labs/{name}/lab.toml is not valid: {problem}") from error


def read_check(tasks: dict[int, Task], lab_models: Sequence[str], **entry: Any) -> Check:
    name = entry.pop("id")
    program = entry.pop("program", "server")
    names = [] if program.endswith("unit_test") else entry.pop("scenarios", [name])
    scenarios = tuple(SCENARIOS[each] for each in names)
    only = scenarios[0] if len(scenarios) == 1 else None
    kinds = {each.kind for each in scenarios}
    check = Check(
        id=name,
        points=entry.pop("points"),
        task=tasks[entry.pop("task")],
        kind=entry.pop("kind", kinds.pop() if len(kinds) == 1 else "behaviour"),
        grades=entry.pop("grades", only.grades) if only else entry.pop("grades"),
        program=program,
        scenarios=scenarios,
        models=tuple(MODELS[each] for each in entry.pop("models", lab_models)),
        gate=entry.pop("gate", False),
        likely=entry.pop("likely", ""),
    )
    if entry:
        raise KeyError(next(iter(entry)))
    if type(check.points) is not int or check.points < 0:
        raise ValueError(f"the points of {name} must be a whole number, 0 or more")
    return check
