"""The command line of `./lab`."""

import argparse
import json
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from autograder import crowd, grading, progress, starters
from autograder.build import BAZEL, Source, build
from autograder.course import ROOT, all_labs, find_lab
from autograder.errors import Unavailable, UsageError
from autograder.harness import run_checks
from autograder.judge import NotBuilt
from autograder.observe import machine
from autograder.order import command as scenario_command
from autograder.terminal import Report
from autograder.wording import Wording, printable

_STATUSES = """exit status of check:
  0 full marks   1 points lost   2 wrong usage
  3 nothing failed, but something could not be judged"""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="./lab",
        description="Event Loop Labs. With no command, shows your progress and the next step.",
        epilog=_STATUSES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.set_defaults(command=_overview)
    commands = parser.add_subparsers(metavar="COMMAND")
    whose = argparse.ArgumentParser(add_help=False)
    either = whose.add_mutually_exclusive_group()
    whose.set_defaults(source=Source.STUDENT)
    for source, text in (
        (Source.REFERENCE, "use the reference solution"),
        (Source.ON_REFERENCE, "use your code for this lab, and the reference's for earlier ones"),
    ):
        either.add_argument(
            source.value, dest="source", action="store_const", const=source, help=text
        )
    which = argparse.ArgumentParser(add_help=False, parents=[whose])
    which.add_argument("lab", metavar="LAB", help="5, 05, epoll_lt or labs/05_epoll_lt")

    check = commands.add_parser("check", parents=[which], help="grade one lab")
    check.add_argument("--binary", type=Path, metavar="PATH", help="grade a ready-made server")
    check.add_argument(
        "-k",
        action="append",
        default=[],
        metavar="NAME",
        help="run only the check with this id, or else those with this in the id",
    )
    check.add_argument("--json", action="store_true", help="write only JSON to standard output")
    check.set_defaults(command=_check)

    run = commands.add_parser(
        "run",
        parents=[which],
        help="build a lab's server and run it",
        usage="./lab run LAB [--reference | --on-reference] [--driver] [-- ARGUMENTS...]",
    )
    run.add_argument("--driver", action="store_true", help="run the lab's given/driver.cc instead")
    run.set_defaults(command=_run)

    scenario = commands.add_parser(
        "scenario", parents=[whose], help="play scenario files on the loop of lab 10"
    )
    scenario.add_argument("files", nargs="+", type=Path, metavar="FILE")
    scenario.add_argument("--js", action="store_true", help="print them as JavaScript instead")
    scenario.set_defaults(command=_scenario)

    many = commands.add_parser("crowd", help="connect many idle clients to a running server")
    many.add_argument("port", type=int, metavar="PORT")
    many.add_argument("count", type=int, metavar="COUNT")
    many.set_defaults(command=lambda options: crowd.gather(options.port, options.count))

    commands.add_parser("bazel", help="run Bazel with the arguments that follow")
    shell = commands.add_parser("shell", help="start a shell in which `bazel` works as typed")
    shell.set_defaults(command=_shell)

    selftest = commands.add_parser("selftest", help="run the course's own tests")
    selftest.add_argument("--deep", action="store_true", help="also test the grader itself")
    selftest.add_argument("-k", metavar="EXPRESSION", help="select tests, as pytest does")
    selftest.set_defaults(command=_selftest)

    generate = commands.add_parser(
        "generate", help="maintainers: rewrite the starters from the reference"
    )
    generate.set_defaults(command=_generate)
    return parser


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["bazel"]:
        _exec([BAZEL, *arguments[1:]])
    if arguments[:1] == ["shell"] and not {"-h", "--help"} & set(arguments[1:2]):
        arguments = ["shell", "--", *(each for each in arguments[1:] if each != "--")]
    split = arguments.index("--") if "--" in arguments else len(arguments)
    options = _parser().parse_args(arguments[:split])
    options.passed_on = arguments[split + 1 :]
    # Unwinding is what ends the server under test, so these signals must unwind as Ctrl-C does.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        if options.passed_on and options.command not in {_run, _shell}:
            raise UsageError("only `run` takes arguments after `--`.")
        return int(options.command(options))
    except (UsageError, Unavailable) as error:
        print(f"lab: {printable(str(error))}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 3
    except KeyboardInterrupt:
        print("\nlab: interrupted", file=sys.stderr)
        return 130


def _exec(command: Sequence[str | Path]) -> NoReturn:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(command[0], tuple(command))


def _overview(_: argparse.Namespace) -> int:
    print(progress.overview())
    return 0


def _check(options: argparse.Namespace) -> int:
    lab = find_lab(options.lab)
    if options.binary and options.source.value:
        raise UsageError(f"give {options.source.value} or --binary, not both.")
    if options.binary:
        grading.expect_program(options.binary)
    checks = grading.choose_checks(lab, options.k, binary=bool(options.binary))
    repeated = ("--binary", str(options.binary)) if options.binary else ()
    wording = Wording(lab, (options.source.value,) if options.source.value else repeated)
    report = Report(wording, sys.stderr if options.json else sys.stdout)
    report.begin()
    if options.binary:
        result = run_checks(lab, checks, {"server": options.binary.absolute()}, report.check)
    else:
        result = grading.grade_sources(lab, checks, report.check, options.source)
    report.end(result)
    if options.json:
        print(json.dumps(wording.json(result), indent=2))
    if options.source is not Source.REFERENCE and not options.binary and not options.k:
        progress.record(result)
    return result.exit_status


def _run(options: argparse.Namespace) -> int:
    lab = find_lab(options.lab)
    role = "driver" if options.driver else "server"
    if options.driver and role not in lab.given:
        raise UsageError(f"lab {lab.number} has no driver.")
    program = build(lab, [role], options.source)[role]
    if isinstance(program, NotBuilt):
        print(printable(program.message), file=sys.stderr)
        return 1
    machine.raise_descriptor_limit()
    _exec([program, *options.passed_on])


def _scenario(options: argparse.Namespace) -> int:
    if options.js:
        return scenario_command.translate(options.files)
    return scenario_command.play_files(options.files, options.source)


def _shell(options: argparse.Namespace) -> int:
    tools = [ROOT / "tools" / "bin", Path(os.environ["LAB_ENV"]) / "bin"]
    os.environ["PATH"] = os.pathsep.join([*map(str, tools), os.environ["PATH"]])
    if not options.passed_on:
        print("lab: bazel, g++ and strace are now the course's. `exit` leaves.", file=sys.stderr)
    _exec([os.environ.get("SHELL") or "/bin/bash", *options.passed_on])


def _selftest(options: argparse.Namespace) -> int:
    selection = ["-k", options.k] if options.k else []
    os.chdir(ROOT)
    python = [sys.executable, "-I", "-X", "utf8", "-X", f"pycache_prefix={sys.pycache_prefix}"]
    _exec([*python, "-m", "pytest", *([] if options.deep else ["-m", "not deep"]), *selection])


def _generate(_: argparse.Namespace) -> int:
    starters.regenerate(all_labs())
    return 0
