"""The language of `./lab client`."""

import re

import pytest

from autograder.client import names
from autograder.client.quoting import quoted, unquoted
from autograder.client.script import STEPS, ScriptError, Step, check_names, parse
from autograder.paths import ROOT

PAGE = (ROOT / "docs/client.md").read_text()


@pytest.mark.parametrize(
    ("text", "step"),
    [
        ("say a every 10 tick # why", Step("say", ("a",), text=b"every 10 tick\n")),
        ("say a it's late", Step("say", ("a",), text=b"it's late\n")),
        (r'send a "x;#\0\x41\r\n"', Step("send", ("a",), text=b"x;#\0A\r\n")),
        ('send a "30"', Step("send", ("a",), text=b"30")),
        ("SEND A 30,000", Step("send", ("a",), count=30_000)),
        ("half-close c1..c5/2,b", Step("half_close", ("c1", "c3", "c5", "b"))),
        ("connect a narrow", Step("connect", ("a",), narrow=True)),
        ("sleep .5", Step("sleep", seconds=0.5)),
    ],
)
def test_a_step_is_read(text, step):
    assert parse(text).steps == (Step(**{**vars(step), "line": 1}),)


def shape(steps):
    return [(each.verb, shape(each.body)) if each.body else each.verb for each in steps]


@pytest.mark.parametrize(
    "text",
    [
        "repeat 2: together: send a 1; reset a\nstatus",
        "repeat 2\n  together\n    send a 1\n    reset a\nstatus\n",
        "\ufeff    repeat 2:\r\n\t together: send a 1; reset a  \r\n\r\n# why\r\n    status",
    ],
)
def test_a_body_follows_a_colon_or_is_indented(text):
    assert shape(parse(text).steps) == [("repeat", [("together", ["send", "reset"])]), "status"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("status\nsned a 5", "line 2: `sned` is not a step. Did you mean `send`?"),
        ("hello", "say a hello"),
        ("send 5", "`send NAME DATA`"),
        ("send a 1000000001", "from 0 to 1,000,000,000"),
        ("send a “hi”", "curly quotes"),
        ('send a "hi', "closing"),
        (r'send a "\q"', "not an escape"),
        ("connect c1..c20001", "at most 20,000"),
        ("repeat 2", "has no steps"),
        ("together: echo a 1", "paused"),
        ("repeat 2: " * 21 + "status", "at most 20 deep"),
        ("model timers", "./lab replay"),
        ("read a", "no connection called a"),
        ("connect a; half_close a; send a 1", "cannot send"),
        ("repeat 2: connect a", "open already"),
        ("connect c1..c11", "at most 10 connections"),
    ],
)
def test_a_mistake_is_named_before_anything_connects(text, said):
    with pytest.raises(ScriptError, match=re.escape(said)):
        check_names(parse(text), [], [], most=10)


def test_every_byte_survives_quoting_and_none_reaches_the_terminal():
    text = quoted(bytes(range(256)))
    assert text.isascii() and text.isprintable()
    assert parse(f"send a {text}").steps[0].text == unquoted(text) == bytes(range(256))


@pytest.mark.parametrize("short", ["a", "a,b", "c1..c100", "a,c99..c1/2,c4", "c1,c2"])
def test_names_are_abridged_as_they_are_written(short):
    assert names.abridge(names.expand(short)) == short


def test_the_page_has_an_example_of_every_step():
    examples = re.findall(r"^\| `([a-z_]+\b[^`]*)` \|", PAGE, re.MULTILINE)
    shown = {parse(each).steps[0].verb for each in examples if not re.match(r"a,|c1", each)}
    assert shown == {re.split("[ :]", form)[0] for form in STEPS}
