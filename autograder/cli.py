"""The command line of `./lab`."""

import argparse
import signal
import sys
from pathlib import Path

from autograder import checking, crowd, doctor, hints, launching, overview, progress
from autograder.build import BAZEL, Source
from autograder.course import ROOT, Lab, find_lab
from autograder.editors import write_compile_commands
from autograder.errors import Unavailable, UsageError, about_a_file, is_full_disk
from autograder.order import command as scenario_command
from autograder.reset import reset
from autograder.submit import submit
from autograder.watch import watch
from autograder.wording import printable

type Commands = argparse._SubParsersAction[argparse.ArgumentParser]

DASK = ROOT / "tools" / "dask"  # not in the student edition
_STATUSES = """exit status of check:
  0 full marks   1 points lost   2 wrong usage, or a given file was changed
  3 nothing failed, but something could not be judged"""
LAB_HELP = "5, 05, epoll_lt or labs/05_epoll_lt"
_CURRENT = f"{LAB_HELP}; by default, the one that ./lab points to"


def _add_source(command: argparse.ArgumentParser) -> None:
    either = command.add_mutually_exclusive_group()
    command.set_defaults(source=Source.STUDENT)
    for source, text in (
        (Source.REFERENCE, "use the reference solution"),
        (Source.ON_REFERENCE, "use your code for this lab, and the reference's for earlier ones"),
    ):
        either.add_argument(
            source.value, dest="source", action="store_const", const=source, help=text
        )


def add_selection(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "-k",
        action="append",
        default=[],
        metavar="NAME",
        help="run only the check with this id, or else those with this in the id",
    )


def _add_checking(commands: Commands) -> None:
    check = commands.add_parser("check", help="grade one lab")
    check.add_argument("lab", metavar="LAB", help=LAB_HELP)
    _add_source(check)
    add_selection(check)
    check.add_argument("--binary", type=Path, metavar="PATH", help="grade a ready-made server")
    check.add_argument("--seed", metavar="N", help="replay the data and faults of a report")
    check.add_argument("--json", action="store_true", help="write only JSON to standard output")
    check.set_defaults(
        command=lambda o: checking.check(find_lab(o.lab), o.k, o.source, o.binary, o.seed, o.json)
    )

    again = commands.add_parser("watch", help="check on every save, the last failure first")
    again.add_argument("lab", nargs="?", metavar="LAB", help=_CURRENT)
    _add_source(again)
    add_selection(again)
    again.add_argument("--once", action="store_true", help="make one round, and leave")
    again.set_defaults(
        command=lambda o: (checking.recheck if o.once else watch)(_lab(o.lab), o.k, o.source)
    )

    hint = commands.add_parser("hint", help="give one more hint for the check that is failing")
    hint.add_argument("lab", nargs="?", metavar="LAB", help=_CURRENT)
    hint.add_argument("-k", metavar="NAME", help="for this check instead")
    hint.set_defaults(command=lambda o: hints.give(_lab(o.lab), o.k))


def _add_experiments(commands: Commands) -> None:
    run = commands.add_parser(
        "run",
        help="build a lab's server and run it",
        usage="./lab run LAB [OPTIONS] [-- ARGUMENTS...]",
    )
    run.add_argument("lab", metavar="LAB", help=LAB_HELP)
    _add_source(run)
    under = run.add_mutually_exclusive_group()
    for tool, text in (
        ("strace", "show its system calls"),
        ("gdb", "build it without optimisation, and load it in gdb"),
    ):
        under.add_argument(f"--{tool}", dest="under", action="store_const", const=tool, help=text)
    run.add_argument(
        "--driver",
        dest="role",
        action="store_const",
        const="driver",
        help="run the lab's given/driver.cc instead",
    )
    run.set_defaults(
        under="",
        role="",
        command=lambda o: launching.run(find_lab(o.lab), o.source, o.role, o.under, o.passed_on),
    )

    scenario = commands.add_parser("scenario", help="play scenario files on the loop of lab 10")
    _add_source(scenario)
    scenario.add_argument("files", nargs="+", type=Path, metavar="FILE")
    scenario.add_argument("--js", action="store_true", help="print them as JavaScript instead")
    scenario.set_defaults(command=_scenario)

    picture = commands.add_parser(
        "trace",
        help="write a page that steps through a run of your loop or server",
        usage="./lab trace [10] [SCENARIO] [OPTIONS]\n       ./lab trace LAB [MODEL] [OPTIONS]",
    )
    picture.add_argument(
        "words",
        nargs="*",
        metavar="WHAT",
        help="10, and a scenario's file, name or text; or 01 to 08, and for 01 a model",
    )
    _add_source(picture)
    picture.add_argument("--out", type=Path, metavar="FILE", help="by default, in .lab/trace")
    picture.set_defaults(command=_trace)

    many = commands.add_parser("crowd", help="connect many idle clients to a running server")
    many.add_argument("port", type=int, metavar="PORT")
    many.add_argument("count", type=int, metavar="COUNT")
    many.set_defaults(command=lambda o: crowd.gather(o.port, o.count))


def _add_bench(commands: Commands) -> None:
    bench = commands.add_parser("bench", help="measure what each model costs")
    bench.add_argument(
        "experiments",
        nargs="*",
        metavar="EXPERIMENT",
        help="idle, busy, memory, waiting, triggers, files, stampede, peers or gateway, or 1 to "
        "9; by default, all",
    )
    _add_source(bench)
    bench.add_argument("--out", type=Path, metavar="DIR", help="by default, under .lab/bench")
    bench.add_argument(
        "--seconds", type=float, default=60, help="the most for one experiment (default: 60)"
    )
    bench.add_argument("--quick", action="store_true", help="tiny sizes, to see that it runs")
    bench.add_argument("--json", action="store_true", help="write only JSON to standard output")
    bench.set_defaults(command=_bench)


def _add_housekeeping(commands: Commands) -> None:
    pack = commands.add_parser("submit", help="pack your files, to hand in")
    pack.add_argument("lab", metavar="LAB", help=LAB_HELP)
    pack.add_argument("--out", type=Path, required=True, metavar="FILE.zip")
    pack.set_defaults(command=lambda o: submit(find_lab(o.lab), o.out))

    back = commands.add_parser("reset", help="restore a starter or a given file, and keep yours")
    back.add_argument("lab", metavar="LAB", help=LAB_HELP)
    back.add_argument("files", nargs="*", type=Path, metavar="FILE", help="only these")
    back.set_defaults(command=lambda o: reset(find_lab(o.lab), o.files))

    examine = commands.add_parser("doctor", help="try what the checks need of this machine")
    examine.set_defaults(command=lambda _: doctor.examine())

    commands.add_parser("bazel", help="run Bazel with the arguments that follow")
    shell = commands.add_parser("shell", help="start a shell in which `bazel` works as typed")
    shell.set_defaults(command=lambda o: launching.shell(o.passed_on))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="./lab",
        description="Event Loop Labs. With no command, shows your progress and the next step.",
        epilog=_STATUSES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.set_defaults(command=lambda _: overview.show())
    commands = parser.add_subparsers(metavar="COMMAND", dest="name")
    for add in (_add_checking, _add_experiments, _add_bench, _add_housekeeping):
        add(commands)
    if (ROOT / "autograder" / "staff").is_dir():
        from autograder.staff.commands import add_commands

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
        launching.become([BAZEL, *arguments[1:]])
    if arguments[:1] == ["dask"] and DASK.exists():
        launching.become([DASK, *arguments[1:]])
    if arguments[:1] == ["shell"] and not {"-h", "--help"} & set(arguments[1:2]):
        arguments = ["shell", "--", *(each for each in arguments[1:] if each != "--")]
    options = parse(arguments)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _unwind)
    try:
        if options.passed_on and options.name not in {"run", "shell"}:
            raise UsageError("only `run` takes arguments after `--`.")
        if options.name in {None, "check", "watch"}:
            write_compile_commands()
        return int(options.command(options))
    except (UsageError, Unavailable) as error:
        print(f"lab: {printable(str(error))}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 3
    except OSError as error:
        if not is_full_disk(error):
            raise
        print(f"lab: {printable(about_a_file(error, error.filename))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        if options.name != "watch":
            print("\nlab: interrupted", file=sys.stderr)
        return 130


def _unwind(*_: object) -> None:
    """Unwinding is what ends the server under test, so a second signal must not cut it short."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def _lab(name: str | None) -> Lab:
    if lab := find_lab(name) if name else progress.current_lab():
        return lab
    raise UsageError("every lab has full marks. Name the one that you mean.")


def _bench(o: argparse.Namespace) -> int:
    from autograder.bench.command import bench

    return bench(o.experiments, o.source, o.out, o.seconds, quick=o.quick, as_json=o.json)


def _trace(o: argparse.Namespace) -> int:
    from autograder.replay.command import trace

    return trace(o.words, o.source, o.out)


def _scenario(options: argparse.Namespace) -> int:
    if options.js:
        return scenario_command.translate(options.files)
    return scenario_command.play_files(options.files, options.source)
