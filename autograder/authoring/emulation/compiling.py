"""Builds a lab's programs for an emulated machine, by the commands that Bazel would run there."""

from dataclasses import replace
from pathlib import Path

from autograder.authoring.cross import tool_prefix
from autograder.authoring.emulation.machines import Machine
from autograder.build import objects, recipe
from autograder.model.lab import Lab
from autograder.paths import ENVIRONMENT
from autograder.system import processor


def built_for(machine: Machine, lab: Lab, role: str, tree: objects.Tree) -> Path:
    program = recipe.program(lab, role, tree)
    if machine.processor is processor.THIS:
        return objects.linked(program, tree)
    prefix = tool_prefix(machine.processor)
    usr, gnu = machine.root() / "usr", f"{machine.processor.name}-linux-gnu"
    folders = (usr / "include", usr / "include" / gnu, ENVIRONMENT / "include")
    program = program.with_options(*(f"-idirafter{each}" for each in folders))
    debians = {f"-l{name}": str(usr / f"lib/{gnu}/lib{name}.so") for name in ("uring", "crypto")}
    linking = (
        (
            prefix + tool,
            *(debians.get(each, each) for each in words),
            *["-Wl,--allow-shlib-undefined"] * (tool == "gcc"),  # Their C library is newer.
        )
        for tool, *words in program.linking
    )
    units = (replace(each, compiler=prefix + "gcc") for each in program.units)
    return objects.linked(replace(program, units=tuple(units), linking=tuple(linking)), tree)
