"""Class grading's part of the command line. Its modules are slow to load, so that is put off."""

import argparse
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from autograder.cli.common import LAB_HELP, Commands
from autograder.course.labs import find_lab

_ALLOW_NETWORK_HELP = "go on even if students' code cannot be kept off the network"


def _module(name: str) -> Any:
    return import_module(f"autograder.classroom.{name}")


def _whole(least: int, most: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not (text.isdecimal() and len(text) < 40 and least <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"give a whole number from {least} to {most}")
        return int(text)

    return number


def _minutes(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= 40):
        raise argparse.ArgumentTypeError("give whole minutes from 1 to 40, Gradescope's most")
    return int(text)


def add_commands(commands: Commands) -> None:
    _add_grade(commands)
    _add_term(commands)
    _add_exam(commands)
    pack = commands.add_parser("gradescope", help="instructors: build a Gradescope autograder")
    pack.add_argument("lab", metavar="LAB", help=LAB_HELP)
    pack.add_argument("--out", type=Path, metavar="FILE.zip", help="default: gradescope-LAB.zip")
    _add_bundle_settings(pack)
    pack.set_defaults(command=_gradescope)
    commands.add_parser("dask", help="instructors: run Dask with the arguments that follow")

    # These two are for the bundle and for Dask's workers, so the help leaves them out.
    inside = commands.add_parser("gradescope-run")
    inside.add_argument("lab")
    inside.add_argument("--prepare", action="store_true")
    inside.add_argument("--submission", type=Path)
    inside.add_argument("--results", type=Path)
    _add_bundle_settings(inside)
    inside.set_defaults(command=_gradescope_run)
    commands.add_parser("mark").set_defaults(command=lambda _: _module("cluster").serve())


def _add_grade(commands: Commands) -> None:
    grade = commands.add_parser(
        "grade",
        help="instructors: grade a class",
        description="Grades a class. docs/instructors.md is the guide.",
        epilog='DIR remembers your files, the column and the encodings. Give "" to drop one.',
    )
    add = grade.add_argument
    add("lab", metavar="LAB", help=LAB_HELP)
    add(
        "submissions",
        type=Path,
        metavar="SUBMISSIONS",
        help="a folder of students' folders, zips or tarballs; or a download from Canvas, Moodle "
        "or Gradescope",
    )
    add("--out", type=Path, required=True, metavar="DIR", help="one for each lab; reuse it")
    add("--roster", metavar="FILE", help="CSV or .xlsx: everyone who should have a grade")
    add("--gradebook", metavar="FILE", help="your export from Canvas or Moodle, to fill in")
    add("--column", metavar="NAME", help="the gradebook's column to fill in")
    add("--policy", metavar="FILE.toml", help="default: DIR/policy.toml")
    add("--times", metavar="FILE", help="when each student handed in, from Canvas or your own")
    add("--groups", metavar="FILE", help="who hands in together")
    _add_encoding(grade)
    add("--again", action="append", default=[], metavar="ID", help="grade this student afresh")
    add("--drop-absent", action="store_true", help="forget earlier submissions that are now gone")
    add("--plain", action="store_true", help="take no name for Canvas's or Moodle's")
    add("--scheduler", metavar="ADDRESS", help="grade on the workers of this Dask scheduler")
    _add_running(grade)
    grade.set_defaults(command=lambda o: _module("command").grade(find_lab(o.lab), o))


def _add_term(commands: Commands) -> None:
    term = commands.add_parser(
        "term",
        help="instructors: total a term's labs",
        description="Totals a term from the folders that ./lab grade wrote. See docs/term.md.",
    )
    add = term.add_argument
    add("folders", type=Path, nargs="+", metavar="DIR", help="the grading folder of each lab")
    add("--out", type=Path, required=True, metavar="DIR", help="one for the term; reuse it")
    add("--policy", metavar="FILE.toml", help="default: the term's policy that the labs used")
    add("--roster", metavar="FILE", help="CSV or .xlsx; default: the one that the labs used")
    add("--gradebook", metavar="FILE", help="your export from Canvas or Moodle, to fill in")
    add("--column", default="", metavar="NAME", help="the gradebook's column for the total")
    _add_encoding(term)
    term.set_defaults(command=lambda options: _module("term.command").total(options))


def _add_exam(commands: Commands) -> None:
    exam = commands.add_parser(
        "exam",
        help="instructors: write a different paper for each student, and the key",
        description="Writes an exam to print. See docs/understanding.md.",
    )
    add = exam.add_argument
    add("labs", nargs="+", metavar="LAB", help=LAB_HELP)
    add("--roster", type=Path, required=True, metavar="FILE", help="CSV or .xlsx, or a gradebook")
    add("--seed", type=_whole(0, 2**64), required=True, metavar="N", help="keep it secret")
    add("--out", type=Path, required=True, metavar="DIR", help="one for each exam")
    add(
        "--grading",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        metavar="DIR",
        help="a lab's folder from ./lab grade, for an oral check on each student's own code",
    )
    add(
        "--problems",
        type=_whole(1, 60),
        metavar="N",
        help="default: one or two of each kind",
    )
    add(
        "--written",
        type=_whole(0, 20),
        default=2,
        metavar="N",
        help="of the handouts' questions (default: 2)",
    )
    add("--title", metavar="TEXT", help="at the top of each paper")
    add("--policy", type=Path, metavar="FILE.toml", help="only if it names the roster's columns")
    _add_encoding(exam)
    _add_running(exam)
    exam.set_defaults(command=lambda o: _module("exam.command").exam([*map(find_lab, o.labs)], o))


def _add_running(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add(
        "--jobs",
        type=_whole(1, 256),
        metavar="N",
        help="how many at once (default: the cores, and one)",
    )
    add("--allow-network", action="store_true", help=_ALLOW_NETWORK_HELP)
    add("--no-sandbox", action="store_true", help="go on even with no sandbox, network included")


def _add_encoding(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--encoding",
        action="append",
        default=[],
        metavar="[KIND=]NAME",
        help="of files that are not in UTF-8, as in gbk or roster=cp1252",
    )


def _add_bundle_settings(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--timeout",
        type=_minutes,
        default=10,
        metavar="MINUTES",
        help="the autograder timeout in the assignment's settings (default: 10)",
    )
    command.add_argument("--allow-network", action="store_true", help=_ALLOW_NETWORK_HELP)


def _gradescope(options: argparse.Namespace) -> object:
    return _module("gradescope.bundle").bundle(
        find_lab(options.lab), options.out, options.timeout, allow_network=options.allow_network
    )


def _gradescope_run(options: argparse.Namespace) -> object:
    running, lab = _module("gradescope.running"), find_lab(options.lab)
    if options.prepare:
        return running.prepare(lab)
    return running.run(
        lab,
        options.submission,
        options.results,
        options.timeout,
        allow_network=options.allow_network,
    )
