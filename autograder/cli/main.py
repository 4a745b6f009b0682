"""Parses the command line, runs the command, and turns its errors into a sentence."""

import argparse
import signal
import sys

from autograder.build.editors import write_compile_commands
from autograder.cli import student
from autograder.cli.common import with_errors_told
from autograder.errors import UsageError
from autograder.model.text import printable
from autograder.model.version import version
from autograder.paths import BAZEL, ROOT
from autograder.student import overview
from autograder.system.process import STOP_SIGNALS, become

DASK = ROOT / "tools" / "dask"  # not in the student edition
_STATUSES = """exit status of check:
  0 full marks   1 points lost   2 wrong usage, or a given file was changed
  3 nothing failed, but something could not be judged"""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="./lab",
        description="Event Loop Labs. With no command, shows your progress and the next step.",
        epilog=_STATUSES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"Event Loop Labs {version()}")
    parser.set_defaults(command=lambda _: overview.show())
    commands = parser.add_subparsers(metavar="COMMAND", dest="name")
    student.add_commands(commands)
    if (ROOT / "autograder" / "authoring").is_dir():
        from autograder.cli.staff import add_commands

        add_commands(commands)
    return parser


def parse(arguments: list[str]) -> argparse.Namespace:
    split = arguments.index("--") if "--" in arguments else len(arguments)
    parser = _parser()
    options, unknown = parser.parse_known_args(arguments[:split])
    if options.name == "trace":  # argparse leaves over the words that follow an option.
        options.words += [each for each in unknown if not each.startswith("-")]
        unknown = [each for each in unknown if each.startswith("-")]
    if unknown:
        advice = " The server's own go after `--`." if options.name == "run" else ""
        parser.error(printable(f"unrecognized arguments: {' '.join(unknown)}.{advice}"))
    options.passed_on = arguments[split + 1 :]
    return options


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["bazel"]:
        become([BAZEL, *arguments[1:]])
    if arguments[:1] == ["dask"] and DASK.exists():
        become([DASK, *arguments[1:]])
    if arguments[:1] == ["shell"] and not {"-h", "--help"} & set(arguments[1:2]):
        arguments = ["shell", "--", *(each for each in arguments[1:] if each != "--")]
    options = parse(arguments)
    for number in STOP_SIGNALS:
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _unwind)
    try:
        return with_errors_told(lambda: _run(options))
    except KeyboardInterrupt:
        if options.name != "watch":
            print("\nlab: interrupted", file=sys.stderr)
        return 130


def _run(options: argparse.Namespace) -> int:
    if options.passed_on and options.name not in {"run", "shell"}:
        raise UsageError("only `run` takes arguments after `--`.")
    if options.name in {None, "check", "watch"}:
        write_compile_commands()
    return int(options.command(options))


def _unwind(*_: object) -> None:
    """Unwinding is what ends the server under test, so a second signal must not cut it short."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt
