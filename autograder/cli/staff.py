"""Their part of the command line."""

from pathlib import Path

from autograder.authoring import mutants, repeatability, slides
from autograder.authoring.emulation.command import emulate
from autograder.authoring.emulation.machines import MACHINES
from autograder.authoring.release import release
from autograder.authoring.selftest import run_tests
from autograder.cli import classroom
from autograder.cli.common import Commands, add_selection
from autograder.course import starters
from autograder.course.labs import all_labs, find_lab
from autograder.model.lab import Lab


def add_commands(commands: Commands) -> None:
    classroom.add_commands(commands)
    edition = commands.add_parser("release", help="instructors: build the student edition")
    edition.add_argument("labs", nargs="*", metavar="LAB", help="by default, all")
    edition.add_argument(
        "--out",
        type=Path,
        default=Path(),
        metavar="FILE.tar.gz",
        help="or a folder, in which the file is named after the edition (default: this folder)",
    )
    edition.add_argument(
        "--no-compiled", action="store_true", help="leave out what --on-reference needs"
    )
    edition.add_argument(
        "--reveal",
        action="append",
        default=[],
        metavar="WHAT",
        help="what the quiz explains: all, none, or a list such as predictions,04,05.2 (default: "
        "as in the last edition, or else all)",
    )
    edition.set_defaults(
        command=lambda o: release(_labs(o.labs), o.out, o.reveal, compiled=not o.no_compiled)
    )

    decks = commands.add_parser("slides", help="instructors: build the lectures' slides")
    decks.add_argument("decks", nargs="*", metavar="LAB", help="or `opening`; by default, all")
    decks.add_argument("--out", type=Path, metavar="DIR", help="by default, .lab/slides")
    decks.add_argument("--no-pdf", action="store_true", help="only HTML, which is quicker")
    decks.set_defaults(command=lambda o: slides.build(o.decks, o.out, pdf=not o.no_pdf))

    selftest = commands.add_parser("selftest", help="run the course's own tests")
    tier = selftest.add_mutually_exclusive_group()
    for name, marks, about in (
        ("--unit", "unit", "only those that need no compiler or server"),
        ("--deep", "", "all of them, with the grader against wrong and right solutions"),
    ):
        tier.add_argument(name, dest="marks", action="store_const", const=marks, help=about)
    for name, about in (
        ("--rotate", "with --deep: of the slowest, only those whose turn it is"),
        ("--again", "with --deep: even those that have passed with the same files"),
    ):
        selftest.add_argument(name, dest="options", action="append_const", const=name, help=about)
    selftest.add_argument("-k", metavar="EXPRESSION", help="select tests, as pytest does")
    selftest.set_defaults(
        marks="not deep", options=[], command=lambda o: run_tests(o.k, o.marks, o.options)
    )

    repeat = commands.add_parser(
        "repeatability", help="maintainers: see whether any verdict changes between runs"
    )
    repeat.add_argument("labs", nargs="*", metavar="LAB", help="by default, all")
    add_selection(repeat)
    repeat.add_argument("--runs", type=int, default=20, help="of each solution (default: 20)")
    repeat.set_defaults(command=lambda o: repeatability.measure(_labs(o.labs), o.k, o.runs))

    mutate = commands.add_parser(
        "mutants", help="maintainers: grade one-line changes to the reference"
    )
    mutate.add_argument("labs", nargs="*", metavar="LAB", help="by default, all")
    mutate.add_argument("--sample", type=int, metavar="N", help="only so many of each lab's")
    mutate.add_argument(
        "--at", action="append", default=[], metavar="FILE[:LINE]", help="only those that are there"
    )
    mutate.set_defaults(command=lambda o: mutants.grade_mutants(_labs(o.labs), o.sample, o.at))

    elsewhere = commands.add_parser(
        "emulate", help="maintainers: grade the solutions on Arm or on an older kernel, in QEMU"
    )
    elsewhere.add_argument("machine", choices=MACHINES)
    elsewhere.add_argument("labs", nargs="*", metavar="LAB", help="by default, all")
    add_selection(elsewhere)
    elsewhere.set_defaults(command=lambda o: emulate(MACHINES[o.machine], _labs(o.labs), o.k))

    generate = commands.add_parser(
        "generate", help="maintainers: rewrite the starters from the reference"
    )
    generate.set_defaults(command=lambda _: starters.regenerate(all_labs()))


def _labs(names: list[str]) -> list[Lab]:
    return [*map(find_lab, names)] or all_labs()
