"""The grader keeps the shape that docs/architecture.md gives it."""

import ast
import re
from graphlib import TopologicalSorter

from autograder.paths import ROOT

TOP = ROOT / "autograder"
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in TOP.rglob("*.py")
    if not path.is_relative_to(TOP / "tests")
}


def layers():
    """Each package's row in the page's table."""
    table = (
        (ROOT / "docs/architecture.md").read_text().partition("| Layer |")[2].partition("\n\n")[0]
    )
    cells = [row.split("|")[1] for row in table.splitlines()[2:]]
    return {name: row for row, cell in enumerate(cells) for name in re.findall(r"`(\w+)", cell)}


def imported_by(module):
    """Those inside functions count too."""
    for node in ast.walk(ast.parse(MODULES[module].read_text())):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names if each.name in MODULES)
        elif isinstance(node, ast.ImportFrom) and node.module in MODULES:
            names = (f"{node.module}.{each.name}" for each in node.names)
            yield from (name if name in MODULES else node.module for name in names)


def package_of(module):
    return module.split(".")[1]


def test_the_page_lists_every_package():
    assert set(layers()) == set(map(package_of, MODULES.keys() - {"autograder"})) - {"__main__"}


def test_a_package_imports_only_from_the_rows_above_it():
    rows = layers() | {"__main__": len(MODULES)}
    upward = [
        (module, other)
        for module in MODULES
        for other in imported_by(module)
        if package_of(other) != package_of(module)
        and rows[package_of(other)] >= rows[package_of(module)]
    ]
    assert upward == []


def test_no_imports_go_in_a_circle():
    order = TopologicalSorter({module: set(imported_by(module)) for module in MODULES})
    assert set(order.static_order()) == set(MODULES)


def test_few_files_are_at_the_top():
    assert len(list(TOP.glob("*.py"))) <= 5
