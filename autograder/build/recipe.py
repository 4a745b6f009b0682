"""The commands that build a program from some files, for use where Bazel is not running."""

import os
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace

from autograder.build import action_graph
from autograder.build.action_graph import EACH, Action, Command
from autograder.course.borrowing import library_path
from autograder.course.sources import EXTERNAL
from autograder.model.cpp_files import HEADERS, SOURCES, twins
from autograder.model.lab import Lab
from autograder.paths import ENVIRONMENT


@dataclass(frozen=True)
class Unit:
    """One run of the compiler."""

    source: str
    output: str
    options: Command
    headers: tuple[str, ...]  # all that it may include
    compiler: str = "gcc"

    @property
    def command(self) -> Command:
        return (self.compiler, *self.options, "-c", self.source, "-o", self.output)


@dataclass(frozen=True)
class Program:
    path: str
    units: tuple[Unit, ...]
    linking: tuple[Command, ...]
    libraries: tuple[str, ...] = ()  # of the tree's files, those that are linked as they are

    def with_options(self, *options: str) -> "Program":
        return replace(
            self, units=tuple(replace(e, options=e.options + options) for e in self.units)
        )


def program(lab: Lab, role: str, paths: Collection[str], config: str = "") -> Program:
    """`role` is a check's `program`, and `paths` are those of the files that there are."""
    graph = action_graph.load(config)
    link = graph.linking(lab.package(), role)
    path = f"programs/{role}{os.path.splitext(link.output)[1]}"  # MinGW insists on .exe
    units: list[Unit] = []
    commands: list[Command] = []
    libraries: list[str] = []

    def outputs(action: Action) -> list[str]:
        """What stands for the action's output, given these files. An empty archive is left out."""
        if action.mnemonic == "CppCompile":
            units.extend(made := list(_units(action, paths)))
            return [each.output for each in made]
        compiled = library_path(action.label.removeprefix("//labs/").removesuffix(":parts"))
        if compiled in paths:
            libraries.append(compiled)
            return [compiled]
        # An error in a library reads best where nothing else is involved, so those come first.
        steps = sorted(graph.before(action), key=lambda each: each.mnemonic == "CppCompile")
        inputs = {each.output: outputs(each) for each in steps} | {link.output: [path]}
        if not any(inputs[each.output] for each in steps):
            return []
        tool, *words = (each for each in action.command if not each.startswith("-B"))
        commands.append((os.path.basename(tool), *(w for e in words for w in inputs.get(e, [e]))))
        return [action.output]

    outputs(link)
    return Program(path, tuple(units), tuple(commands), tuple(libraries))


def external_headers(lab: Lab) -> dict[str, bytes]:
    """The environment's headers that the lab may include. Its unit tests see them all."""
    if lab.is_for_windows:
        return {}
    units = program(lab, "unit_test", [f"{lab.package()}/tests/any.cc"]).units
    paths = {path for unit in units for path in unit.headers if path.startswith(EXTERNAL)}
    top = ENVIRONMENT / "include"
    return {path: (top / path.removeprefix(f"{EXTERNAL}/")).read_bytes() for path in paths}


def options_of(action: Action) -> Command:
    """Less those that name its source or its outputs."""
    words = action.command[1 : action.command.index("-c")]
    del words[words.index("-MD") : words.index("-MF") + 2]
    return tuple(each for each in words if not each.startswith("-frandom-seed"))


def _units(action: Action, paths: Collection[str]) -> Iterator[Unit]:
    pattern, headers = action.inputs[0], tuple(_matching(action.headers, paths))
    sources = list(_matching([pattern], paths))
    for source in (each for each in sources if each not in twins(sources)):
        stem = os.path.basename(source).rpartition(".")[0]
        if source == pattern or stem != "server":  # No library has a lab's server.cc.
            output, compiler = action.output.replace(EACH, stem), action.command[0]
            yield Unit(source, output, options_of(action), headers, os.path.basename(compiler))


def _matching(patterns: Iterable[str], paths: Collection[str]) -> Iterator[str]:
    for pattern in patterns:
        folder, is_a_pattern, suffix = pattern.partition(EACH)
        if is_a_pattern:
            kinds = SOURCES if suffix in SOURCES else HEADERS
            found = (each for each in paths if each.startswith(folder) and each.endswith(kinds))
            yield from sorted(each for each in found if "/" not in each[len(folder) :])
        else:
            yield pattern
