"""`./lab quiz`, as a student meets it, and what an edition lets it reveal."""

import io
import json
import re
import tarfile
from random import Random

import pytest

from autograder.authoring import revealing
from autograder.authoring.release import pack
from autograder.course.labs import all_labs, find_lab
from autograder.course.questions import key_of
from autograder.errors import UsageError
from autograder.model.questions import Question, without_links
from autograder.order import model
from autograder.order.script import parse
from autograder.paths import ROOT
from autograder.problems.catalogue import all_kinds
from autograder.problems.problem import Blank, Form
from autograder.student.quiz import problems, questions, record, replies
from autograder.student.quiz.command import quiz
from autograder.student.quiz.screen import Screen
from autograder.tests.terminal import ESCAPE, on_a_terminal
from autograder.tests.workspace import Workspace, unpacked

LAB = find_lab("05")
KEY = key_of(LAB)
[FILE] = [each for each in KEY.predictions if each.id == "regular_file"]


def letters(text):
    """Markdown and its rendering have these in common."""
    return re.sub(r"[\W_]", "", without_links(text))


def too_wide(shown):
    """Rich ends a table's cell with an ellipsis where it has cut it short."""
    lines = (each.partition("):")[0] for each in shown.splitlines())
    return [each for each in lines if len(each) > 80 or re.search(r"\w…", each)]


@pytest.fixture
def typing(monkeypatch, tmp_path):
    monkeypatch.setattr(record, "STATE", tmp_path)
    monkeypatch.setattr(questions, "output_of", lambda _: "")

    def types(*lines):
        data = b"".join((e if isinstance(e, bytes) else e.encode()) + b"\n" for e in lines)
        monkeypatch.setattr("sys.stdin", io.StringIO(data.decode(errors="surrogateescape")))

    return types


def letter_of(question, choice):
    return "abcde"[question.choices(Random(1)).index(choice)]


@pytest.mark.parametrize("choice", [FILE.right, *FILE.wrong], ids=range(1 + len(FILE.wrong)))
def test_the_explanation_comes_after_the_answer_and_speaks_to_it(typing, capsys, choice):
    typing(letter_of(FILE, choice))
    questions.ask(Screen(), LAB, FILE, Random(1))
    before, after = map(letters, capsys.readouterr().out.split("Your answer"))
    assert all(letters(e.text) in before for e in (FILE.right, *FILE.wrong))
    assert letters(FILE.right.why) not in before and letters(FILE.right.why) in after
    assert [e for e in FILE.wrong if letters(e.why) in before + after] == [choice] * (
        choice != FILE.right
    )
    assert record.of(LAB).answered == {FILE.id: choice == FILE.right}


def test_a_claim_that_comes_out_otherwise_is_not_passed_off_as_proof(typing, capsys):
    typing("a")
    questions.ask(Screen(), LAB, FILE, Random(1))
    assert "That is not the usual output" in capsys.readouterr().out
    once = FILE.model_copy(update={"prints": ["recv -> 1", "done"]})
    outputs = ["recv -> 1\ndone", "recv -> 10\ndone", "done\nrecv -> 1"]
    assert list(map(once.is_borne_out_by, outputs)) == [True, False, False]


@pytest.mark.parametrize("lab", all_labs(), ids=lambda lab: lab.name)
def test_every_question_can_be_answered_and_fits_the_terminal(typing, capsys, lab):
    count = len(key_of(lab).numbered())
    typing(*["a"] * count)
    assert quiz(lab, "1", again=False, practice=False) == 0
    shown = capsys.readouterr().out
    assert f"You have answered {count} of the {count}" in shown
    assert too_wide(shown) == [] and "](." not in shown
    for each in key_of(lab).numbered():
        question = each.question
        assert letters(re.sub(r"```\w+", "", question.right.why)) in letters(shown), question.id
        if question.scenario:
            assert question.is_borne_out_by(" ".join(model.play(parse(question.scenario))))


def test_a_slip_or_a_skip_is_not_an_answer_and_the_next_run_goes_on(typing, capsys):
    typing("", "z", "ab", b"\xff\x1b[2J", "skip", " (Ａ) \r", "quit")  # noqa: RUF001
    quiz(LAB, "1", again=False, practice=False)
    first, second, *_ = KEY.predictions
    assert list(record.of(LAB).answered) == [second.id]
    assert "\x1b" not in capsys.readouterr().out
    typing("skip")
    quiz(LAB, "1", again=False, practice=False)
    shown = letters(capsys.readouterr().out)
    assert letters(first.text) in shown and letters(second.text) not in shown
    typing("skip")
    quiz(LAB, "1", again=True, practice=False)
    assert letters(second.text) in letters(capsys.readouterr().out)


@pytest.mark.parametrize("lines", [["?"] * 20, ["a" * 5000]])
def test_input_that_is_never_an_answer_ends_it(typing, lines):
    typing(*lines)
    with pytest.raises(UsageError):
        quiz(LAB, "1", again=False, practice=False)


NUMBER, NAMES = Blank("", Form.NUMBER, "1"), Blank("", Form.SEQUENCE, "A", options=("A", "B", "C"))
RESULT = Blank("", Form.CHOICE, "0", options=("0", "200", "-EAGAIN", "waits", "none"))
MODE = Blank("", Form.CHOICE, "edge", options=("level", "edge"))
CALLS = Blank("", Form.SEQUENCE, "recv", options=("recv", "send", "0", "EAGAIN"))


@pytest.mark.parametrize(
    ("blank", "typed", "meant"),
    [
        *((NUMBER, each, "1500") for each in ("1500", "1,500", "1 500", "1500 bytes", "1500ms")),
        *((NUMBER, each, None) for each in ("1.5", "15,00", "1 or 2", "many", "1500k")),
        (NUMBER, "\N{MINUS SIGN}1", "-1"),
        *((NAMES, each, "B A") for each in ("b a", "b, a", "ba", "b -> a", "b and a.", "[b,a]")),
        (NAMES, "b d", None),
        (NAMES, "nobody", "none"),
        (Blank("", Form.SET, "4"), "{7, 04}", "7 4"),
        (Blank("", Form.SET, "4"), "7, x", None),
        (NUMBER, "65 s", "65"),
        (Blank("", Form.SEQUENCE, "4"), "40ms, 5 ms, 0ms", "40 5 0"),
        (Blank("", Form.SET, "none", options=("POLLIN", "POLLOUT")), "0", "none"),
        *((MODE, each, "level") for each in ("level", "level-triggered", "lt", "`level`.")),
        *((MODE, each, None) for each in ("level or edge", "level edge", "a", "none")),
        *((RESULT, each, "-EAGAIN") for each in ("-eagain", "eagain", "-1 (eagain)")),
        (RESULT, "200 bytes", "200"),
        (RESULT, "blocks", "waits"),
        (RESULT, "nothing", "none"),
        (CALLS, "recv(a) = 200, then send()", "recv send"),
        (CALLS, "-1 eagain, 0", "EAGAIN 0"),
        (CALLS, "0", "0"),
    ],
)
def test_an_answer_is_read_as_it_is_typed(blank, typed, meant):
    assert replies.answer_to(blank, typed) == meant


@pytest.mark.parametrize("kind", all_kinds(), ids=lambda kind: kind.name)
def test_a_problem_is_marked_and_a_wrong_belief_is_named(typing, capsys, kind):
    problem = kind.problem(Random(3))
    typing(*(blank.answer for blank in problem.blanks))
    problems.ask(Screen(), LAB, kind, problem)
    shown = capsys.readouterr().out
    assert "✗" not in shown and not any(letters(e) in letters(shown) for e in kind.beliefs.values())
    assert too_wide(shown) == []
    for belief in problem.traps:
        theirs = sheet_of(problem, belief)
        alike = [
            name
            for name in kind.beliefs
            if all(map(Blank.agree, problem.blanks, theirs, sheet_of(problem, name)))
        ]
        typing(*theirs)
        problems.ask(Screen(), LAB, kind, problem)
        shown = capsys.readouterr().out
        [named] = [name for name, text in kind.beliefs.items() if letters(text) in letters(shown)]
        assert "✗" in shown and named in alike
    assert (record.of(LAB).problems_solved, record.of(LAB).problems_tried) == (
        1,
        1 + len(problem.traps),
    )


def test_a_belief_that_fits_only_by_chance_is_not_named():
    blanks = [Blank("", Form.NUMBER, "1", {"belief": "2"})] * 3
    assert problems.likeliest_beliefs(list(zip(blanks, "278", strict=True))) == []
    assert problems.likeliest_beliefs(list(zip(blanks, "228", strict=True))) == ["belief"]


def sheet_of(problem, belief):
    return [blank.mistakes.get(belief, blank.answer) for blank in problem.blanks]


def test_practice_goes_on_and_a_headings_seed_brings_its_problem_back(typing, capsys):
    typing(*["skip"] * 30)
    quiz(LAB, None, again=False, practice=True)
    set_before = capsys.readouterr().out.split("\n── ")[1:-1]
    assert len(set(set_before)) == 31
    typing("skip")
    quiz(LAB, re.search(r"seed (\d+)", set_before[7])[1], again=False, practice=True)
    assert capsys.readouterr().out.split("\n── ")[1] == set_before[7]


def test_on_a_terminal_it_runs_a_claim_and_the_overview_shows_progress(workspace):
    assert "quiz" not in workspace.lab().stdout.partition("Next:")[0]
    with on_a_terminal(workspace, "quiz", "05") as screen:
        for _ in KEY.predictions[: KEY.predictions.index(FILE)]:
            screen.until("Your answer")
            screen.type("skip\n")
        screen.until("Your answer")
        screen.type("a\n")
        shown = ESCAPE.sub("", screen.until("Press Enter"))
        screen.type("\x04")
        screen.until()
        assert screen.process.wait() == 0
    assert "-1 EPERM" in shown and "not the usual output" not in shown
    assert re.search(rf"05_epoll_lt.* quiz 1 of {len(KEY.numbered())}\n", workspace.lab().stdout)


def contents(labs, words):
    reveal = revealing.parse(words)
    with tarfile.open(fileobj=io.BytesIO(pack(labs, {}, (), reveal)[1])) as archive:
        return {
            e.name.partition("/")[2]: archive.extractfile(e).read() for e in archive if e.isfile()
        }


@pytest.mark.parametrize(
    ("words", "is_revealed"),
    [
        (["all"], lambda lab, each: True),
        (["none"], lambda lab, each: False),
        (["predictions"], lambda lab, each: each.group != "question"),
        (
            ["4, Epoll_ET", "5.2"],
            lambda lab, each: lab in {"04", "06"} or (lab, each.label) == ("05", "Question 2"),
        ),
    ],
    ids=["all", "none", "predictions", "some"],
)
def test_an_edition_has_only_the_explanations_that_were_chosen(words, is_revealed):
    labs = all_labs() if words == ["all"] else all_labs()[3:7]
    files = contents(labs, words)
    everything = b"".join(files[e] for e in files if not e.endswith((".py", ".h", ".cc"))).decode()

    def is_in(text):
        return text in everything or json.dumps(text, ensure_ascii=False) in everything

    for lab in labs:
        key = key_of(lab)
        claims = set()
        for each in key.numbered():
            question, wanted = each.question, is_revealed(lab.number, each)
            assert {is_in(e.why) for e in (question.right, *question.wrong)} == {wanted}
            claims |= {f"{question.claim}.cc"} if question.claim and wanted else set()
        assert claims == set(re.findall(rf"{lab.name}/claims/(\w+\.cc)", " ".join(files)))
        assert not any(is_in(e.answer) or all(map(is_in, e.rubric)) for e in key.questions)


@pytest.mark.parametrize("words", ["", "some", "05.9", "05.", "99", "none,05", ".2"])
def test_reveal_refuses_what_it_does_not_know(words):
    with pytest.raises(UsageError, match="--reveal"):
        revealing.parse([words])


def test_a_later_edition_withholds_the_same_until_it_is_told_otherwise(workspace, tmp_path):
    def release(name, *options):
        (tmp_path / name).mkdir()
        return unpacked(workspace, tmp_path / name, "05", "--no-compiled", *options)

    def shown():
        skips = "skip\n" * len(KEY.numbered())
        return letters(student.lab("quiz", "05", input=skips, stdin=None).stdout)

    question = KEY.questions[0]
    with workspace.changed({"editions.json": None}):
        release("first", "--reveal", "predictions")
        student = Workspace(release("a fix"))
        assert letters(question.text) in shown() and letters(question.right.text) not in shown()
        release("afterwards", "--reveal", "all")
        listed = json.loads((workspace.root / "editions.json").read_text())
    assert [each["explained"][LAB.name] for each in listed] == [[], [], [1, 2, 3, 4]]
    assert len({each["labs"][LAB.name]["content"] for each in listed}) == 1
    assert student.lab("update", tmp_path / "afterwards/edition.tar.gz").returncode == 0
    assert letters(question.right.text) in shown()


def test_a_question_must_be_whole():
    with pytest.raises(ValueError, match="`prints` goes with"):
        Question(id="a", text="?", claim="b")
    with pytest.raises(ValueError, match="at least one that is `wrong`"):
        Question(id="a", text="?", right=FILE.right)


def test_the_manual_lists_each_kind():
    page = (ROOT / "docs/understanding.md").read_text()
    assert [e.name for e in all_kinds() if f"| {e.title} |" not in page] == []
