"""The reference's earlier labs as a student edition has them: headers and libraries, no source.

A header is the starter's, with the reference's data members. If a task is inside it, because it is
a template, its private part and its definitions come from reference/NN/compiled/NAME.tail. Those
call code that is compiled.
"""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from autograder.authoring.cross import tool_prefix
from autograder.build import objects, recipe
from autograder.course import borrowing
from autograder.course.labs import earlier_labs, with_earlier
from autograder.course.sources import read_tree
from autograder.course.starters import starter_of, with_its_own_members
from autograder.errors import UsageError
from autograder.model.cpp_files import HEADERS
from autograder.model.lab import Lab
from autograder.paths import ROOT
from autograder.system.processor import Processor

# For each variant: a program that is built in that way, and .bazelrc's config.
_BUILT_AS = {
    "plain": ("unit_test", ""),
    "asan": ("sanitized_unit_test", ""),
    "tsan": ("tsan_unit_test", ""),
    "bench": ("unit_test", "bench"),
}
_NO_SOURCE = ("-g0", "-ffile-prefix-map=labs/=compiled/")
_PRIVATE = "\n private:\n"
_LAST_INCLUDE = re.compile(r"\A.*^#include [^\n]*\n", re.MULTILINE | re.DOTALL)
_HELPERS = re.compile(r"// SOLUTION\n(.*?)// END SOLUTION", re.DOTALL)
_FUNCTION = re.compile(r"(?!.*\bvirtual\b)[^=(){}]+\w\([^{}]*\)[\w\s]*", re.DOTALL)


def borrowed_by(labs: Sequence[Lab]) -> list[Lab]:
    used = {each.name for lab in labs for each in earlier_labs(lab)}
    return [lab for lab in labs if lab.name in used]


def headers(lab: Lab) -> dict[Path, bytes]:
    """By their paths in the edition."""
    found = {path.name: path.read_bytes() for path in _extras(lab).glob("[!.]*.h")}
    for name in (each for each in lab.files if each.endswith(HEADERS)):
        found[name] = (_facade(lab, name) or _without_helpers(lab, name)).encode()
    return {borrowing.compiled_folder(lab) / name: text for name, text in found.items()}


def libraries(lab: Lab, target: Processor) -> dict[Path, bytes]:
    """By their paths in the edition."""
    tree, prefix = _tree(lab), tool_prefix(target)
    units = {
        variant: [
            replace(unit, compiler=f"{prefix}gcc", headers=(*unit.headers, *_originals(lab)))
            for unit in recipe.program(lab, role, tree, config).with_options(*_NO_SOURCE).units
            if os.path.dirname(unit.source) == lab.package()
        ]
        for variant, (role, config) in _BUILT_AS.items()
    }
    jobs = len(os.sched_getaffinity(0))
    objects.compile_ahead((unit for each in units.values() for unit in each), tree, jobs)
    found = {}
    for variant, each in units.items():
        name = borrowing.library_name(target.name, variant)
        archiving = (f"{prefix}ar", "rcsD", name, *(unit.output for unit in each))
        library = objects.linked(recipe.Program(name, tuple(each), (archiving,)), tree)
        found[borrowing.compiled_folder(lab) / name] = library.read_bytes()
    return found


def _tree(lab: Lab) -> dict[str, bytes]:
    """The reference, as it is compiled: on the facades that students' code will include."""
    tree = read_tree(lab, borrowed=[each.name for each in with_earlier(lab)]) | _originals(lab)
    for each in with_earlier(lab):
        extras = (path for kind in ("h", "cc") for path in _extras(each).glob(f"[!.]*.{kind}"))
        tree |= {f"{each.package()}/{path.name}": path.read_bytes() for path in extras}
        facades = {name: _facade(each, name) for name in each.files if name.endswith(HEADERS)}
        tree |= {f"{each.package()}/{n}": text.encode() for n, text in facades.items() if text}
    return tree


def _originals(lab: Lab) -> dict[str, bytes]:
    """The templates that the code behind the facades is made from."""
    names = (f"{path.stem}.h" for path in _extras(lab).glob("[!.]*.tail"))
    paths = (f"{lab.package(reference=True)}/{name}" for name in names)
    return {path: (ROOT / path).read_bytes() for path in paths}


def _extras(lab: Lab) -> Path:
    return ROOT / lab.package(reference=True) / "compiled"


def _facade(lab: Lab, name: str) -> str:
    """Empty unless the header has a task in it."""
    path = f"{lab.package(reference=True)}/{name}"
    text = (ROOT / path).read_text(encoding="utf-8")
    if "// SOLUTION task" not in text:
        return ""
    tail = (_extras(lab) / name).with_suffix(".tail")
    if not tail.is_file() or _PRIVATE not in text:
        raise _cannot(f"{path} has a task in it, and there is no {tail.relative_to(ROOT)}")
    head = starter_of(text.partition(_PRIVATE)[0] + _PRIVATE, path)
    head = _LAST_INCLUDE.sub(lambda found: f'{found[0]}#include "erased_{name}"\n', head)
    return head + tail.read_text(encoding="utf-8")


def _without_helpers(lab: Lab, name: str) -> str:
    """The library is compiled with them, so leaving them out must not change a class's layout."""
    path = f"{lab.package(reference=True)}/{name}"
    text = (ROOT / path).read_text(encoding="utf-8")
    declarations = re.sub(r"//.*", "", "".join(_HELPERS.findall(text))).split(";")
    if not all(_FUNCTION.fullmatch(each) for each in declarations if each.strip()):
        raise _cannot(f"a SOLUTION block of {path} has more than declarations of functions")
    return starter_of(with_its_own_members(text), path)


def _cannot(reason: str) -> UsageError:
    return UsageError(
        f'the earlier labs cannot be shipped compiled: {reason}. See "Compiled labs" in '
        "docs/new-lab.md, or add --no-compiled."
    )
