"""Colour and progress on a terminal, plain text elsewhere, and `./lab watch`."""

import os
import re
import signal
from multiprocessing.util import Finalize

import pytest

from autograder.build.bazel import Source
from autograder.course.labs import find_lab
from autograder.student.watch import begin_round, folders_of
from autograder.tests.terminal import ESCAPE, on_a_terminal
from autograder.tests.workspace import solved

ECHO = "labs/01_blocking/echo.cc"
WAITING = "Save a file to check again."


def killed_by_sigpipe():
    files = solved("01")
    return {**files, ECHO: files[ECHO].replace(b", MSG_NOSIGNAL)", b", 0)")}


def shown(workspace, *arguments, **env):
    with on_a_terminal(workspace, *arguments, **env) as screen:
        return screen.until()


def test_terminal_has_colour_and_progress_in_80_columns(workspace):
    with workspace.changed(killed_by_sigpipe()):
        text = shown(workspace, "check", "01", "-k", "sigpipe", "-k", "fragments")
    assert "\x1b[32m✓ fragments" in text and "\x1b[31m✗ sigpipe" in text
    assert "\r\x1b[K… sigpipe (2 of 2)" in text
    assert max(map(len, re.split(r"[\r\n]", ESCAPE.sub("", text)))) <= 80


def test_a_server_that_cannot_echo_is_explained_once_for_each_model(workspace):
    files = solved("01")
    files[ECHO] = files[ECHO].replace(b"::recv(", b"0 * ::recv(")
    checks = ("-k", "binary_data", "-k", "fragments", "-k", "thread_crowd")
    with workspace.changed(files):
        text = workspace.lab("check", "01", "--all", *checks).stdout
    assert text.count("The client") == 2, text
    assert re.search(r"✗ fragments .* as for binary_data\n✗ thread_crowd", text)


@pytest.mark.parametrize("arguments", ["", "check 01 -k send_all", "hint 01 -k flood"])
def test_text_is_plain_in_a_pipe_and_where_colour_is_refused(workspace, arguments):
    assert "\x1b[" in shown(workspace, *arguments.split())
    piped = workspace.lab(*arguments.split(), env={**os.environ, "FORCE_COLOR": "1"})
    for text in (
        piped.stdout + piped.stderr,
        shown(workspace, *arguments.split(), NO_COLOR="1"),
        shown(workspace, *arguments.split(), TERM="dumb"),
    ):
        assert text.strip() and "\x1b" not in text and "…" not in text


def test_watch_rechecks_on_save_with_the_last_failure_first(workspace):
    def verdicts(text):
        return re.findall(r"([✓✗]) (\w+)", text)

    checks = ["-k", "binary_data", "-k", "fragments", "-k", "sigpipe"]
    echo = workspace.root / ECHO
    with (
        workspace.changed(killed_by_sigpipe()),
        on_a_terminal(workspace, "watch", "01", *checks) as screen,
    ):
        assert verdicts(screen.until(WAITING)) == [("✓", "binary_data"), ("✗", "sigpipe")]

        # As many editors save: to another name, which then replaces the file.
        echo.with_suffix(".new").write_bytes(solved("01")[ECHO])
        echo.with_suffix(".new").replace(echo)
        text = screen.until(WAITING)
        assert verdicts(text) == [("✓", "sigpipe")] and "Score: 9/9" in text

        # A save in the middle of a round starts another.
        echo.write_bytes(solved("01")[ECHO] + b"#include <regex>\n")
        screen.until("… building")
        echo.write_bytes(b"int broken = ;\n" * 9)
        assert screen.until(WAITING).count("expected primary-expression") == 1

        screen.process.terminate()
        assert "Traceback" not in screen.until()
        assert screen.process.wait() == 0


def test_watch_follows_every_lab_that_is_linked():
    def numbers(source):
        return [folder.name[:2] for folder in folders_of(find_lab("12"), source)]

    assert numbers(Source.STUDENT) == ["02", "03", "04", "05", "09", "10", "12"]
    assert numbers(Source.ON_REFERENCE) == ["12"]


def test_a_round_that_is_cut_short_as_it_ends_prints_nothing(capfd):
    def work():
        Finalize(None, signal.raise_signal, [signal.SIGTERM], exitpriority=0)
        return 1

    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        round_ = begin_round(work)
    finally:
        signal.signal(signal.SIGTERM, usual)
    round_.join()
    assert (round_.exitcode, capfd.readouterr().err) == (1, "")
