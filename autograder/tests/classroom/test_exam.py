"""`./lab exam`: papers that differ and are equally hard, and keys that belong to them."""

import subprocess

import pytest
from bs4 import BeautifulSoup

from autograder.classroom.exam import printing
from autograder.classroom.exam.oral.items import Failed, Item, Line, Oral
from autograder.classroom.exam.papers import papers, plan
from autograder.classroom.records import Student
from autograder.cli import main
from autograder.course.labs import all_labs, find_lab
from autograder.errors import UsageError
from autograder.problems.catalogue import all_kinds

ROSTER = "student,name\ns01,José García\ns02,<script>alert(1)</script>\n../s03,王小明\n"


def students(count):
    return [Student(f"s{number}") for number in range(count)]


def exam(folder, *arguments, roster=ROSTER, seed=7):
    folder.mkdir(exist_ok=True)
    (folder / "class.csv").write_bytes(roster if isinstance(roster, bytes) else roster.encode())
    words = ["--roster", folder / "class.csv", "--seed", seed, "--out", folder / "out"]
    options = main.parse(["exam", *map(str, [*(arguments or ["05", "10"]), *words])])
    assert options.command(options) == 0
    files = (each for each in (folder / "out").rglob("*.html") if "history" not in each.parts)
    return {str(each.relative_to(folder / "out")): each.read_text() for each in files}


def text_of(page):
    return BeautifulSoup(page, "html.parser").body.get_text()


@pytest.mark.parametrize("lab", all_labs(), ids=lambda lab: lab.name)
def test_papers_differ_and_are_equally_hard(lab):
    outline = plan([lab], 1, None, 2)
    made = papers(outline, students(12))
    assert len(outline.kinds) >= 2 and len(outline.written) == 2
    sheets = {tuple(b.answer for p in each.problems for b in p.blanks) for each in made}
    assert len(sheets) == len({each.code for each in made}) == 12
    for paper in made:
        assert [e.difficulty for e in paper.problems] == [e.difficulty for e in outline.kinds]


def test_every_lab_has_a_problem_before_any_has_two():
    labs = [find_lab(name) for name in ("03", "06", "10", "12")]
    for seed in range(10):
        kinds = plan(labs, seed, len(labs), 0).kinds
        assert all(any(lab.number in kind.labs for kind in kinds) for lab in labs)
    assert sorted(e.name for e in plan(all_labs(), 1, None, 0).kinds) == sorted(
        e.name for e in all_kinds()
    )


def test_the_same_seed_gives_the_same_files_in_another_process(workspace, tmp_path):
    (tmp_path / "class.csv").write_text(ROSTER)
    labs = [each.number for each in all_labs()]
    for out, order in (("a", labs), ("b", [*reversed(labs), "5"])):
        options = ["--roster", tmp_path / "class.csv", "--seed", "7", "--out", tmp_path / out]
        done = workspace.lab("exam", *order, *options)
        assert done.returncode == 0, done.stderr
    assert (tmp_path / "a/papers/s01.html").exists()
    assert (
        subprocess.run(["diff", "-rq", tmp_path / "a", tmp_path / "b"], check=False).returncode == 0
    )


def test_a_late_student_changes_no_other_paper_and_a_new_seed_loses_no_key(tmp_path, capsys):
    first = exam(tmp_path)
    later = exam(tmp_path, roster=ROSTER.replace("name\n", "name\ns00,Late\n"))
    assert all(later[name] == first[name] for name in first if "/" in name)
    assert "papers/s00.html" in later and "differed" not in capsys.readouterr().out
    other = exam(tmp_path, seed=8)
    assert all(other[name] != first[name] for name in first)
    assert "3 papers had been written there before" in " ".join(capsys.readouterr().out.split())
    assert later["key.html"] in [e.read_text() for e in tmp_path.glob("out/history/*/key.html")]
    assert "papers/s00.html" not in other


def test_a_paper_has_no_answer_and_its_keys_have_all_of_them():
    outline = plan(all_labs(), 424242, None, 3)
    made = papers(outline, students(2))
    pages = printing.pages(outline, "Final", made, {})
    key = BeautifulSoup(pages["key.html"], "html.parser")
    for paper, section in zip(made, key.select(".answers"), strict=True):
        blanks = [blank for each in paper.problems for blank in each.blanks]
        ours, worked = (pages[f"{e}/{paper.student.id}.html"] for e in ("papers", "keys"))
        assert paper.code in section.text and paper.code in text_of(ours)
        for marked in (
            section.select("td strong"),
            BeautifulSoup(worked, "html.parser").select(".box strong"),
        ):
            shown = [each.text.strip("{}") for each in marked]
            assert shown == [each.answer for each in blanks]
        page = BeautifulSoup(ours, "html.parser")
        assert [e.text for e in page.select(".box")] == [e.wants for e in blanks]
        assert not page.select(".working") and b"424242" not in ours + worked
        assert text_of(ours).partition("Marks:")[2][:500] in text_of(pages["all-papers.html"])
    assert len(key.select(".working li")) + len(blanks) == outline.marks


def test_names_and_code_stay_text_and_only_the_assistant_sees_the_oral_answer(tmp_path):
    pages = exam(tmp_path)
    assert len(pages) == 2 + 2 * 3 and not any("<script>alert" in e for e in pages.values())
    assert "José García" in pages["papers/s01.html"] and "王小明" in pages["all-papers.html"]
    assert sorted(each.name for each in tmp_path.iterdir()) == ["class.csv", "out"]

    outline, line = plan([find_lab("05")], 1, 1, 0), Line(9, "if (a<b) ", "f(</pre>);", " // \x1b")
    item = Item("server.cc", 9, (line,), "f();", (Failed("resets", "Closes."),), ("It spun.",), "")
    orals = {"s0": [Oral("05_epoll_lt", (item,))], "s1": [Oral("05_epoll_lt", remark="Missing.")]}
    made = printing.pages(outline, "", papers(outline, students(2)), orals)
    texts = {name: text_of(page) for name, page in made.items()}
    assert "if (a<b) f(</pre>); // \\x1b" in texts["papers/s0.html"]
    assert {name for name in texts if "It spun." in texts[name]} == {
        "keys/s0.html",
        "oral-key.html",
    }
    assert {name for name in texts if "Missing." in texts[name]} == {
        "keys/s1.html",
        "oral-key.html",
    }
    assert "Oral check" not in texts["papers/s1.html"]


def test_a_roster_is_read_as_grading_reads_it(tmp_path):
    clean = exam(tmp_path / "clean")
    saved = ROSTER.replace(",", "\t").replace("\n", "\r\n").encode("utf-16")
    assert exam(tmp_path / "excel", roster=saved) == clean
    with pytest.raises(UsageError, match="--encoding"):
        exam(tmp_path / "gbk", roster=ROSTER.encode("gbk"))
    assert (
        exam(tmp_path / "gbk", "05", "10", "--encoding", "gbk", roster=ROSTER.encode("gbk"))
        == clean
    )


def test_somebody_elses_files_are_not_written_over(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/key.html").write_text("mine")
    with pytest.raises(UsageError, match="did not make it"):
        exam(tmp_path)
    assert (tmp_path / "out/key.html").read_text() == "mine"
