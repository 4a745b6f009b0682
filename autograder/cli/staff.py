"""Their part of the command line."""

from pathlib import Path

from autograder.authoring import repeatability, slides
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
    edition.add_argument("--out", type=Path, required=True, metavar="FILE.tar.gz")
    edition.set_defaults(command=lambda o: release(_labs(o.labs), o.out))

    decks = commands.add_parser("slides", help="instructors: build the lectures' slides")
    decks.add_argument("decks", nargs="*", metavar="LAB", help="or `opening`; by default, all")
    decks.add_argument("--out", type=Path, metavar="DIR", help="by default, .lab/slides")
    decks.add_argument("--no-pdf", action="store_true", help="only HTML, which is quicker")
    decks.set_defaults(command=lambda o: slides.build(o.decks, o.out, pdf=not o.no_pdf))

    selftest = commands.add_parser("selftest", help="run the course's own tests")
    selftest.add_argument("--deep", action="store_true", help="also test the grader itself")
    selftest.add_argument("-k", metavar="EXPRESSION", help="select tests, as pytest does")
    selftest.set_defaults(command=lambda o: run_tests(o.k, deep=o.deep))

    repeat = commands.add_parser(
        "repeatability", help="maintainers: see whether any verdict changes between runs"
    )
    repeat.add_argument("labs", nargs="*", metavar="LAB", help="by default, all")
    add_selection(repeat)
    repeat.add_argument("--runs", type=int, default=20, help="of each solution (default: 20)")
    repeat.set_defaults(command=lambda o: repeatability.measure(_labs(o.labs), o.k, o.runs))

    generate = commands.add_parser(
        "generate", help="maintainers: rewrite the starters from the reference"
    )
    generate.set_defaults(command=lambda _: starters.regenerate(all_labs()))


def _labs(names: list[str]) -> list[Lab]:
    return [*map(find_lab, names)] or all_labs()
