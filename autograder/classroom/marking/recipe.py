"""The commands that build a lab's programs, for a sandbox that has no room for Bazel.

They are the commands that tools/lab.bzl leads to. A test compares the two.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache

from autograder.build.machine_faults import SHOW_SIGNALS
from autograder.build.toolchain import course_flags
from autograder.course.labs import load_lab
from autograder.course.sources import (
    COMMON,
    EXTERNAL,
    include_path,
    kind_and_name,
    mains,
    parts,
    within,
)
from autograder.model.lab import Lab

type Command = tuple[str, ...]

LESS_DEBUGGING = "-g1"  # The one difference. It is quicker, and gives the same code and lines.

_BEFORE = (
    *("-U_FORTIFY_SOURCE", "-fstack-protector", "-Wall", "-Wunused-but-set-parameter"),
    *("-Wno-free-nonheap-object", "-fno-omit-frame-pointer", "-fPIC", "-iquote", "."),
)
_AFTER = ("-fno-canonical-system-headers", "-Wno-builtin-macro-redefined")
_LENIENT = "-Wno-error=changes-meaning"
_CLOCKS = tuple(f'-D__{name}__="redacted"' for name in ("DATE", "TIMESTAMP", "TIME"))
_SANITIZERS: dict[str, Command] = {
    "plain": (),
    "sanitized": (
        *("-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-fno-sanitize=vptr"),
        *("-O0", "-g1"),
    ),
    "tsan": ("-fsanitize=thread", "-O0", "-g1"),
}
_flags = cache(course_flags)


@dataclass(frozen=True)
class Unit:
    """One run of the compiler."""

    source: str
    output: str
    command: Command
    sees: tuple[str, ...]  # the folders whose headers it may include


@dataclass(frozen=True)
class Program:
    path: str
    units: tuple[Unit, ...]
    linking: tuple[Command, ...]


def program(lab: Lab, role: str, sources: Collection[str]) -> Program:
    """`role` is a check's `program`, and `sources` are the paths in the tree."""
    kind, name = kind_and_name(role)

    def units(paths: list[str], includes: list[str], *options: str) -> list[Unit]:
        return [_unit(path, kind, includes, options) for path in paths]

    libraries: dict[str, list[Unit]] = {}
    wrapping: list[str] = []
    if name == "unit_test":
        sanitizing = _SANITIZERS[kind]
        options = (_LENIENT, *sanitizing, "-O0", "-fno-sanitize=undefined")
        includes = list(dict.fromkeys([EXTERNAL, *include_path(lab)]))
        main = units(mains(lab, name, sources), includes, *options)
        testing = within(f"{COMMON}/testing", sources)
        libraries["testing"] = units(testing, [EXTERNAL], "-O0", *sanitizing)
        wrapping = [f"-Wl,--wrap={function}" for function in lab.wrap]
    else:
        main = units(mains(lab, name, sources), include_path(lab), _LENIENT, *_SANITIZERS[kind])
    for each in _link_order(lab):
        paths = parts(each, sources)
        libraries[each.name] = units(paths, include_path(each), _LENIENT, *_SANITIZERS[kind])
        for protocol in each.protocols:
            paths = within(f"{COMMON}/{protocol}", sources)
            libraries[protocol] = units(paths, [], *_SANITIZERS[kind])
    libraries["common"] = units(within(COMMON, sources), [], *_SANITIZERS[kind])
    stacks = units([f"{COMMON}/grading/stacks.cc"], [], *_SANITIZERS[kind])

    archives = {f"{kind}/lib{key}.a": members for key, members in libraries.items() if members}
    path = f"programs/{role}"
    link = (
        *("gcc", "-o", path, "-Wl,-no-as-needed", "-Wl,-z,relro,-z,now", "-pass-exit-codes"),
        *(each.output for each in main),
        *archives,
        *(each.output for each in stacks),
        *(*wrapping, *_SANITIZERS[kind]),
        *(f"-l{name}" for each in _link_order(lab) for name in each.libraries),
        *("-fuse-ld=bfd", "-Wl,-as-needed", "-lstdc++", "-lm"),
    )
    packing = [("ar", "rcsD", key, *(each.output for each in archives[key])) for key in archives]
    archived = [unit for members in archives.values() for unit in members]
    # The student's parts come first: an error in one reads best where nothing else is involved.
    return Program(path, (*archived, *main, *stacks), (*packing, link))


def _unit(source: str, kind: str, includes: list[str], options: Command) -> Unit:
    output = f"{kind}/{source.removesuffix('.cc')}.o"
    search = [f"-I{folder}" for folder in includes if folder != EXTERNAL]
    if EXTERNAL in includes:
        search += ["-isystem", EXTERNAL]
    command = ("gcc", *_BEFORE, *search, *SHOW_SIGNALS, *_flags(), *options, *_AFTER, *_CLOCKS)
    return Unit(
        source, output, (*command, LESS_DEBUGGING, "-c", source, "-o", output), (COMMON, *includes)
    )


def _link_order(lab: Lab) -> list[Lab]:
    """Each lab before those that it uses, with ties broken as Bazel breaks them."""

    def after_its_uses(each: Lab) -> Iterator[str]:
        for name in reversed(each.uses):
            yield from after_its_uses(load_lab(name))
        yield each.name

    return [load_lab(name) for name in reversed(dict.fromkeys(after_its_uses(lab)))]
