"""The commands that every edition has."""

import argparse
from functools import partial
from pathlib import Path

from autograder.build.bazel import Source
from autograder.build.editors import write_compile_commands
from autograder.cli.common import LAB_HELP, Commands, add_selection, with_errors_told
from autograder.course.labs import find_lab, ids_in_part, optional_ids
from autograder.errors import UsageError
from autograder.model.lab import Lab
from autograder.report import progress
from autograder.student import client, crowd, doctor, hints, launching, replay
from autograder.student import scenario as scenario_command
from autograder.student.check import check_lab, recheck
from autograder.student.reset import reset
from autograder.student.submit import submit
from autograder.student.updating.command import update
from autograder.student.watch import watch

_CURRENT = f"{LAB_HELP}; by default, the one that ./lab points to"


def add_commands(commands: Commands) -> None:
    for add in (_add_checking, _add_quiz, _add_experiments, _add_bench, _add_housekeeping):
        add(commands)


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


def _add_choice(command: argparse.ArgumentParser) -> None:
    add_selection(command)
    command.add_argument("--part", type=int, metavar="N", help="only this part of lab 10")
    command.add_argument("--optional", action="store_true", help="only lab 08's optional task")


def _words(lab: Lab, o: argparse.Namespace) -> list[str]:
    """What names the checks that were chosen."""
    in_part = [] if o.part is None else ids_in_part(lab, o.part)
    return [*o.k, *in_part, *(optional_ids(lab) if o.optional else [])]


def _add_checking(commands: Commands) -> None:
    check = commands.add_parser("check", help="grade one lab")
    check.add_argument("lab", metavar="LAB", help=LAB_HELP)
    _add_source(check)
    _add_choice(check)
    check.add_argument("--hidden", action="store_true", help="only an instructor's hidden checks")
    check.add_argument("--all", action="store_true", help="explain every failure, not only one")
    check.add_argument("--binary", type=Path, metavar="PATH", help="grade a ready-made server")
    check.add_argument("--seed", metavar="N", help="replay the data and faults of a report")
    check.add_argument("--json", action="store_true", help="write only JSON to standard output")
    check.set_defaults(command=_check)

    again = commands.add_parser("watch", help="check on every save, the last failure first")
    again.add_argument("lab", nargs="?", metavar="LAB", help=_CURRENT)
    _add_source(again)
    _add_choice(again)
    again.add_argument("--once", action="store_true", help="make one round, and leave")
    again.set_defaults(command=_watch)

    hint = commands.add_parser("hint", help="give one more hint for the check that is failing")
    hint.add_argument("lab", nargs="?", metavar="LAB", help=_CURRENT)
    hint.add_argument("-k", metavar="NAME", help="for this check instead")
    hint.set_defaults(command=lambda o: hints.give(_lab(o.lab), o.k))


def _add_quiz(commands: Commands) -> None:
    quiz = commands.add_parser("quiz", help="answer a lab's questions, and see the explanations")
    quiz.add_argument("lab", nargs="?", metavar="LAB", help=_CURRENT)
    what = quiz.add_mutually_exclusive_group()
    what.add_argument("--again", action="store_true", help="also those that you have answered")
    what.add_argument("--practice", action="store_true", help="new problems, until you stop")
    quiz.add_argument("--seed", metavar="N", help="get the same problems as another run")
    quiz.set_defaults(command=_quiz)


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
    program = run.add_mutually_exclusive_group()
    for flag, role, text in (
        ("--driver", "driver", "run the lab's given/driver.cc instead"),
        ("--optional", "multishot_server", "run the server of lab 08's optional task instead"),
        ("--sanitized", "sanitized_server", "build it with the sanitizers"),
    ):
        program.add_argument(flag, dest="role", action="store_const", const=role, help=text)
    run.add_argument("--descriptors", type=int, metavar="N", help="let it have at most N open")
    run.set_defaults(
        under="",
        role="",
        command=lambda o: launching.run(
            find_lab(o.lab), o.source, o.role, o.under, o.passed_on, o.descriptors
        ),
    )

    again = commands.add_parser("replay", help="take the steps that a failed check showed")
    again.add_argument("lab", metavar="LAB")
    again.add_argument("file", nargs="?", type=Path, metavar="FILE", help="by default, the latest")
    _add_source(again)
    again.add_argument("--gdb", action="store_true", help="in the debugger")
    again.set_defaults(
        command=lambda o: replay.replay(find_lab(o.lab), o.file, o.source, gdb=o.gdb)
    )

    scenario = commands.add_parser("scenario", help="play scenarios on the loop of lab 10")
    _add_source(scenario)
    scenario.add_argument("words", nargs="+", metavar="SCENARIO", help="its file, name or text")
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

    talk = commands.add_parser(
        "client",
        help="talk to a running server: send, read, stop reading, half-close, reset",
        epilog="With no steps, it gives a prompt: type `help` there. docs/client.md has examples.",
    )
    talk.add_argument("port", type=int, metavar="PORT", help="on 127.0.0.1")
    talk.add_argument("script", nargs="?", type=Path, metavar="SCRIPT", help="a file of steps")
    talk.add_argument("-c", metavar="STEPS", help="such as 'say a hello; read_line a'")
    talk.add_argument(
        "--timeout", type=float, default=10, metavar="SECONDS", help="for one wait (default: 10)"
    )
    talk.set_defaults(command=lambda o: client.talk(o.port, o.script, o.c, o.timeout))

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
        help="idle, busy, memory, waiting, triggers, files, stampede, peers, gateway or "
        "coroutines, or 1 to 10; by default, all",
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

    newer = commands.add_parser("update", help="bring in a new edition, and keep your work")
    newer.add_argument(
        "edition", nargs="?", type=Path, metavar="FILE.tar.gz", help="or its unpacked folder"
    )
    newer.add_argument(
        "--into",
        type=Path,
        metavar="FOLDER",
        help="update that folder instead of this one; with no file, to this folder's edition",
    )
    newer.set_defaults(command=lambda o: update(o.edition, o.into))

    examine = commands.add_parser("doctor", help="try what the checks need of this machine")
    examine.set_defaults(command=lambda _: doctor.examine())

    clean = commands.add_parser(
        "clean", help="free disk space in the cache folder (see clean --help)"
    )
    clean.add_argument("--all", action="store_true")  # tools/clean.sh acts on it.
    commands.add_parser("bazel", help="run Bazel with the arguments that follow")
    shell = commands.add_parser("shell", help="start a shell in which `bazel` works as typed")
    shell.set_defaults(command=lambda o: launching.shell(o.passed_on))


def _lab(name: str | None) -> Lab:
    if lab := find_lab(name) if name else progress.current_lab():
        return lab
    raise UsageError("every lab has full marks. Name the one that you mean.")


def _check(o: argparse.Namespace) -> int:
    if o.binary and (o.optional or o.part is not None):
        raise UsageError(f"give {'--optional' if o.optional else '--part'} or --binary, not both.")
    lab = find_lab(o.lab)
    return check_lab(
        lab,
        _words(lab, o),
        o.source,
        o.binary,
        o.seed,
        as_json=o.json,
        show_all=o.all,
        only_hidden=o.hidden,
    )


def _watch(o: argparse.Namespace) -> int:
    lab = _lab(o.lab)
    words = _words(lab, o)
    if o.once:
        return recheck(lab, words, o.source)

    def one_round(new_headers: bool) -> int:
        write_compile_commands()
        return recheck(lab, words, o.source, new_headers=new_headers)

    return watch(
        lab, o.source, lambda new_headers: with_errors_told(partial(one_round, new_headers))
    )


def _quiz(o: argparse.Namespace) -> int:
    from autograder.student.quiz.command import quiz

    return quiz(_lab(o.lab), o.seed, again=o.again, practice=o.practice)


def _bench(o: argparse.Namespace) -> int:
    from autograder.bench.command import bench

    return bench(o.experiments, o.source, o.out, o.seconds, quick=o.quick, as_json=o.json)


def _trace(o: argparse.Namespace) -> int:
    from autograder.viewer.command import trace

    return trace(o.words, o.source, o.out)


def _scenario(options: argparse.Namespace) -> int:
    if options.js:
        return scenario_command.translate(options.words)
    return scenario_command.play_all(options.words, options.source)
