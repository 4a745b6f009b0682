"""The commands that build a lab's programs, for a sandbox that has no room for Bazel.

They are the commands that tools/lab.bzl leads to. A test compares the two.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import PurePosixPath

from autograder.course import Lab, load_lab
from autograder.toolchain import course_flags

type Command = tuple[str, ...]

COMMON = "labs/common"
EXTERNAL = "external/course_env/include"  # where the environment's headers are shown
LESS_DEBUGGING = "-g1"  # The one difference. It is quicker, and gives the same code and lines.

_BEFORE = (
    *("-U_FORTIFY_SOURCE", "-fstack-protector", "-Wall", "-Wunused-but-set-parameter"),
    *("-Wno-free-nonheap-object", "-fno-omit-frame-pointer", "-fPIC", "-iquote", "."),
)
_AFTER = ("-fno-canonical-system-headers", "-Wno-builtin-macro-redefined")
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
    prefix, _, rest = role.partition("_")
    kind, name = (prefix, rest) if prefix in _SANITIZERS else ("plain", role)

    def units(paths: list[str], includes: list[str], *options: str) -> list[Unit]:
        return [_unit(path, kind, includes, options) for path in paths]

    def within(folder: str) -> list[str]:
        paths = map(PurePosixPath, sorted(sources))
        return [str(each) for each in paths if str(each.parent) == folder and each.suffix == ".cc"]

    ours = lab.package()
    libraries: dict[str, list[Unit]] = {}
    wrapping: list[str] = []
    if name == "unit_test":
        sanitizing = _SANITIZERS[kind]
        options = (*sanitizing, "-O0", "-fno-sanitize=undefined")
        main = units(
            within(f"{ours}/tests"), list(dict.fromkeys([EXTERNAL, *_includes(lab)])), *options
        )
        libraries["testing"] = units(within(f"{COMMON}/testing"), [EXTERNAL], "-O0", *sanitizing)
        wrapping = [f"-Wl,--wrap={function}" for function in lab.wrap]
    else:
        source = f"{ours}/given/{name}.cc" if name in lab.given else f"{ours}/server.cc"
        main = units([source], _includes(lab), *_SANITIZERS[kind])
    for each in _link_order(lab):
        parts = [path for path in within(each.package()) if not path.endswith("/server.cc")]
        libraries[each.name] = units(parts, _includes(each), *_SANITIZERS[kind])
        for protocol in each.protocols:
            libraries[protocol] = units(within(f"{COMMON}/{protocol}"), [], *_SANITIZERS[kind])
    libraries["common"] = units(within(COMMON), [], *_SANITIZERS[kind])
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
    search = (word for folder in includes for word in ("-isystem", folder))
    command = ("gcc", *_BEFORE, *search, *_flags(), *options, *_AFTER, *_CLOCKS)
    return Unit(
        source, output, (*command, LESS_DEBUGGING, "-c", source, "-o", output), (COMMON, *includes)
    )


def _includes(lab: Lab) -> list[str]:
    earlier = (folder for name in lab.uses for folder in _includes(load_lab(name)))
    external = [EXTERNAL] if lab.libraries else []
    return list(dict.fromkeys([lab.package(), *external, *earlier]))


def _link_order(lab: Lab) -> list[Lab]:
    """Each lab before those that it uses, with ties broken as Bazel breaks them."""

    def after_its_uses(each: Lab) -> Iterator[str]:
        for name in reversed(each.uses):
            yield from after_its_uses(load_lab(name))
        yield each.name

    return [load_lab(name) for name in reversed(dict.fromkeys(after_its_uses(lab)))]
