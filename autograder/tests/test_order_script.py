"""The scenario parser accepts what people write, and names the line and cause of each mistake."""

import pytest

from autograder.errors import UsageError
from autograder.order.script import (
    MAX_BYTES,
    MAX_NESTING,
    Op,
    Script,
    ScriptError,
    parse,
    read,
)
from reference.node_order.generate import fresh_candidates


def nested(depth):
    return " ".join(["(tick t"] * depth) + ")" * depth


def test_ops_and_their_arguments():
    script = parse("(interval beat 5 3 (busy 2) (tick t)) (log end)")
    body = (Op("busy", ms=2), Op("tick", "t"))
    assert script == Script((Op("interval", "beat", 5, 3, body), Op("log", "end")))
    assert script.size == 4
    assert script.op_names == {"interval", "busy", "tick", "log"}


@pytest.mark.parametrize(
    ("text", "canonical"),
    [
        ("", ""),
        ("; only a comment (", ""),
        ("(timeout 1 5(tick 2))(log 9)", "(timeout 1 5 (tick 2)) (log 9)"),
        ("( log\t1 ) ; one\r\n(log 2;two\r)", "(log 1) (log 2)"),
        ("(log\N{NO-BREAK SPACE}1)\N{IDEOGRAPHIC SPACE}(log 1)", "(log 1) (log 1)"),
        ("(timeout 01 007) (clear A_b-1.x) (log -5)", "(timeout 01 7) (clear A_b-1.x) (log -5)"),
    ],
)
def test_canonical_form(text, canonical):
    assert str(parse(text)) == canonical


def test_canonical_form_parses_to_the_same_script():
    for candidate in fresh_candidates("round trip", 200):
        assert parse(str(candidate.script)) == candidate.script


@pytest.mark.parametrize(
    ("text", "line", "says"),
    [
        ("(log 1)\n(sleep 5)", 2, "unknown op 'sleep'. The ops are log, busy,"),
        ("\n()", 2, "followed by an op's name"),
        ("((log 1))", 1, "followed by an op's name"),
        ("(log)", 1, "missing its ID. The form is (log ID)."),
        ("\r\n\r\n(timeout 1\r\n)", 3, "missing its MS. The form is (timeout ID MS op...)."),
        ("\r(interval 1 5 (log 2))", 2, "missing its N"),
        ("(tick 1\n2)", 2, "extra argument, '2'"),
        ("(tick 1 (log 2) 3)", 1, "extra argument, '3'"),
        ("(log 1)\n(tick 2\n  (log 3)\n", 2, "'(tick' is never closed"),
        ("(log 1)\n\n)", 3, "no '(' to close"),
        ("(log 1)\nlog 2", 2, "'log' is outside any brackets"),
        ("(timeout 1 -5)", 1, "MS must be a whole number from 0 to 2147483647, not '-5'"),
        ("(busy 1.5)", 1, "not '1.5'"),
        ("(busy \N{SUPERSCRIPT TWO})", 1, "MS must be a whole number"),
        ("(interval 1 5 0)", 1, "N must be a whole number from 1 to"),
        ("(log café)", 1, "an ID has only ASCII letters"),
        ("(log 1\n(log 2)", 1, "log takes no body"),
        ("(busy 1 (log 2))", 1, "busy takes no body"),
        ("(clear 1 (log 2))", 1, "clear takes no body"),
    ],
)
def test_mistake_is_named_with_its_line(text, line, says):
    with pytest.raises(ScriptError) as caught:
        parse(text)
    assert caught.value.line == line
    assert says in str(caught.value)


@pytest.mark.parametrize(
    ("within", "beyond", "says"),
    [
        (nested(MAX_NESTING), nested(MAX_NESTING + 1), "nested at most 200"),
        (nested(1), nested(100_000), "nested at most 200"),
        ("(timeout 1 2147483647)", "(timeout 1 2147483648)", "from 0 to 2147483647"),
        ("(busy 0)", f"(busy {'9' * 10_000})", "from 0 to 2147483647"),
        (
            "(interval a 1 1000 (interval b 1 999))",
            "(interval a 1 1000 (interval b 1 1000))",
            "1,000,000 ops",
        ),
        ("(interval a 2147483647 1468)", "(interval a 2147483647 1469)", "100 years"),
        (" ".join(["(timeout a 2147483647)"] * 1469), "(busy 2147483647)" * 1469, "100 years"),
    ],
    ids=["nesting", "huge nesting", "ms", "huge ms", "steps", "waits", "busy"],
)
def test_limits(within, beyond, says):
    assert str(parse(within)) == within
    with pytest.raises(ScriptError, match=says):
        parse(beyond)


def test_file_from_a_windows_editor(tmp_path):
    path = tmp_path / "mine.txt"
    path.write_bytes("; café\r\n(log 1)\r\n".encode("utf-8-sig"))
    assert str(read(path)) == "(log 1)"


def test_file_of_the_largest_size(tmp_path):
    path = tmp_path / "mine.txt"
    path.write_text("(log 1) " * (MAX_BYTES // 8))
    assert read(path).size == MAX_BYTES // 8


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (b"\xef\xbb\xbf(log 1)\r\n(lag 2)", ":2: unknown op 'lag'"),
        (b"\xef\xbb\xbf(log 1)\n\n; caf\xe9", ":3: this is not UTF-8 text. Save the file as UTF-8"),
        ("(log 1)".encode("utf-16"), ":1: this is not UTF-8 text"),
        (b" " * (MAX_BYTES + 1), ": a scenario file may be at most 1 MiB"),
    ],
    ids=["mistake", "latin-1", "utf-16", "too big"],
)
def test_bad_file_is_named(tmp_path, content, says):
    path = tmp_path / "mine.txt"
    path.write_bytes(content)
    with pytest.raises(UsageError) as caught:
        read(path)
    assert str(caught.value).startswith(f"{path}{says}")


def test_path_that_is_not_a_file(tmp_path):
    with pytest.raises(UsageError, match=r"missing\.txt: there is no such file"):
        read(tmp_path / "missing.txt")
    with pytest.raises(UsageError, match=": this is a folder"):
        read(tmp_path)


def test_longest_id():
    assert parse(f"(log {'x' * 100})").size == 1
    with pytest.raises(ScriptError, match="at most 100 characters"):
        parse(f"(log {'x' * 101})")
