"""Copies are listed and independent solutions are not, in a way that changes no grade."""

import csv
import io
import random
import re
from dataclasses import replace

import pytest
from bs4 import BeautifulSoup

from autograder.classroom.records import Outcome, Student, Submission, Upload
from autograder.classroom.similarity import fingerprints, likeness, listing
from autograder.classroom.similarity.groups import groups_of
from autograder.classroom.similarity.keeping import kept_or_found
from autograder.classroom.similarity.likeness import Likeness
from autograder.classroom.similarity.listing import MAX_PAIRS, similar_work
from autograder.classroom.similarity.overlap import Overlap
from autograder.classroom.similarity.tokens import spans, tokens
from autograder.classroom.similarity.works import Work
from autograder.classroom.store import open_store
from autograder.tests.classroom.making import EPOLL_SET, LAB, SERVER, right, signed, snapshot
from benchmarks.similarity.disguises import DISGUISES, disguised, renamed, reworked
from benchmarks.similarity.solutions import (
    ANSWERS,
    answer,
    compared,
    filled,
    independent,
    listed,
    mixture,
    other_solution,
    reference,
    starter,
)

# Something that one student might add, and that nobody else would.
UNUSUAL = b"""
struct Tally {
  long bytes[4] = {0, 0, 0, 0};
  void note(unsigned kind, long n) { bytes[kind % 4] += n > 0 ? n : -n; }
  double share(unsigned kind) { return 1.0 * bytes[kind & 3] / (bytes[0] + bytes[1] + 1); }
  ~Tally() { do { std::printf("%ld", *bytes >> 10); } while (--*bytes > 1L << 40); }
};
"""


def submitted(*students):
    """Each is a Student, their files, and perhaps the name of their upload."""
    uploads = ((who, Upload((*name, who.id)[:1], files)) for who, files, *name in students)
    return similar_work(snapshot(), [Submission(*each) for each in uploads])


def page_of(similar):
    page = similar.files[similar.entries[0].page]
    return BeautifulSoup(page, "html.parser", preserve_whitespace_tags={"li"})


# What is listed


@pytest.mark.parametrize("name", DISGUISES)
def test_a_pair_in_a_class_of_three_is_listed(name):
    copy = DISGUISES[name](answer(0))
    assert copy != answer(0)
    assert listed({"ann": answer(0), "bob": copy, "cat": answer(1)}) == [{"ann", "bob"}]


def test_independent_answers_to_a_short_lab_are_not_listed():
    assert listed(independent()) == []


@pytest.mark.parametrize("lab", ["00", "04", "10"])  # the shortest, the most alike, the longest
def test_a_copy_of_the_reference_is_listed_and_another_solution_is_not(lab):
    students = independent(lab) | {"copy": disguised(reference(lab))}
    assert listed(students, lab) == [{"copy", "reference"}]


def test_one_copied_file_is_listed_and_named():
    path = "labs/10_event_loop/tcp.cc"
    students = {"ann": other_solution("10") | {path: disguised(reference("10"))[path]}}
    [entry] = compared(students, "10").entries
    assert re.search(r"(9\d|100)% of tcp.cc", entry.summary)
    assert entry.percent < 75


def test_code_that_was_moved_to_another_file_is_found():
    moved = starter() | {f"{LAB}/all.cc": answer(0)[SERVER] + answer(0)[EPOLL_SET]}
    assert listed({"ann": answer(0), "bob": moved}) == [{"ann", "bob"}]


@pytest.mark.parametrize(("size", "others"), [(3, 0), (5, 3), (10, 1), (10, 9), (20, 40)])
def test_a_ring_is_one_entry(size, others):
    ring = {f"ring{at}": reworked(other_solution(), at) for at in range(size)}
    rest = {f"s{at}": answer(at) if others < 10 else mixture(at) for at in range(others)}
    assert set(ring) in listed(ring | rest)


def test_code_that_many_have_is_weak_evidence():
    """They differ in one function. That lists them alone, but not where the rest is common."""
    pair = {"ann": answer(0), "bob": filled([*ANSWERS[0][:8], ANSWERS[5][8]])}
    assert listed(pair) == [{"ann", "bob"}]
    chance = random.Random(0)
    others = {
        f"s{at}": filled(chance.choice([ours, theirs]) for ours, theirs in zip(*two, strict=True))
        for at in range(40)
        for two in [(ANSWERS[0], chance.choice(ANSWERS[1:]))]
    }
    assert not any(
        not e.is_usual and {*pair} <= {*e.students} for e in compared(pair | others).entries
    )


def test_an_answer_that_most_have_comes_last_and_does_not_hide_a_pair_within_it():
    students = {f"s{at}": renamed(answer(0), at) for at in range(20)}
    for name in ("s3", "s17"):
        students[name][SERVER] += UNUSUAL
    pair, usual = compared(students).entries
    assert pair.students == ("s17", "s3")
    assert usual.is_usual
    assert usual.summary.startswith("Most of the class (20 students)")


def test_what_the_handout_shows_is_left_out(tmp_path, monkeypatch):
    students = {"ann": answer(0), "bob": renamed(answer(0))}
    handout = tmp_path / snapshot().lab.handout
    handout.parent.mkdir(parents=True)
    handout.write_bytes(b"".join(b"Write:\n```cpp\n%s```\n" % e for e in answer(0).values()))
    monkeypatch.setattr(fingerprints, "ROOT", tmp_path)
    assert listed(students) == []


def test_the_starter_given_code_and_earlier_labs_are_left_out():
    given = b"".join(e for path, e in snapshot().given.items() if path.startswith(LAB))
    crlf = {path: text.replace(b"\n", b"\r\n") for path, text in starter().items()}
    students = {"a": starter(), "b": starter(), "c": crlf, "d": crlf}
    students |= {"e": signed(starter(), "e"), "f": signed(starter(), "f")}
    students |= {n: right() | answer(at) for at, n in enumerate("gh")}
    students |= {n: answer(at) | {f"{LAB}/more.h": given} for at, n in enumerate("ij", 2)}
    assert listed(students) == []


# Identical files


def test_thirty_identical_submissions_are_one_entry_and_one_page():
    similar = compared({f"s{at:02}": answer(0) for at in range(30)} | {"ann": answer(1)})
    [entry] = similar.entries
    assert entry.summary == "These 30 students' files are identical, byte for byte."
    assert set(similar.files) == {entry.page, "similar/similar.csv"}


def test_identical_files_are_listed_however_little_they_have():
    [entry] = compared(dict.fromkeys(["ann", "bob"], signed(starter(), "Ann"))).entries
    assert entry.is_identical
    assert "differ little from the starter" in entry.summary


def test_identical_files_are_listed_first_even_within_a_larger_group():
    students = {"ann": answer(0), "bob": answer(0), "cat": disguised(answer(0))}
    assert listed(students) == [{"ann", "bob"}, {"ann", "bob", "cat"}]


def test_identical_copies_of_the_reference_are_one_entry():
    assert listed({"ann": reference(), "bob": reference()}) == [{"ann", "bob", "reference"}]


def test_a_starter_that_stood_in_for_a_file_is_not_the_students():
    """It may be the starter of an earlier edition."""
    old = {path: text + b"// old\n" for path, text in starter().items()}
    absent = tuple(path.rpartition("/")[2] for path in old)
    class_ = [Submission(Student(n), Upload((n,), old, absent=absent)) for n in ("ann", "bob")]
    class_.append(Submission(Student("cat"), Upload(problem=Outcome.UNREADABLE)))
    similar = similar_work(snapshot(), class_)
    assert (similar.entries, similar.compared) == ([], 0)


# Teams


def member(name, team, section=""):
    return Student(name, group=team, is_in_team=True, section=section)


@pytest.mark.parametrize("theirs", [answer(0), renamed(answer(0))], ids=["same", "changed"])
def test_teammates_are_not_compared_but_teams_are(theirs):
    ann = (member("ann", "Red"), answer(0))
    assert submitted(ann, (member("bob", "red"), theirs)).entries == []
    assert submitted(ann, (member("bob", "Blue"), theirs)).entries


def test_one_upload_for_several_students_is_not_listed():
    students = (Student("ann"), Student("bob"), member("cat", "Red"))
    assert submitted(*((each, answer(0), "ours.zip") for each in students)).entries == []


@pytest.mark.parametrize(
    "students",
    [
        [Student(name, group="Tutorial 1") for name in "ab"],
        [member(name, "Monday") for name in "abcdefghi"],
        [member(name, "Team 1", section) for name, section in zip("abcd", "AABB", strict=True)],
    ],
    ids=["a group", "too large", "in each section"],
)
def test_what_may_not_be_a_team_is_listed(students):
    [entry] = submitted(*((each, answer(0)) for each in students)).entries
    assert len(entry.students) == len(students)


# The files that are written


def test_the_page_has_both_texts_whole_and_marks_only_what_both_wrote():
    ann = answer(0) | {SERVER: answer(0)[SERVER] + UNUSUAL}
    bob = disguised(answer(0))
    page = page_of(compared({"ann": ann, "bob": bob}))
    ids = {each["id"] for each in page.select(".tags a")}
    assert ids == {each["href"][1:] for each in page.select(".tags a")}
    for each in page.select(".tags a"):
        each.decompose()
    left, right_ = page.select("section > .sides")[-1].select(".file")
    for side, files in ((left, ann), (right_, bob)):
        lines = [each.text for each in side.select("li")]
        assert lines == files[SERVER].decode().expandtabs().splitlines()
        numbers = [int(e["start"]) + at for e in side("ol") for at, _ in enumerate(e("li"))]
        assert numbers == list(range(1, len(lines) + 1))
    marked = "".join(each.text for each in left.select("mark"))
    assert "c.flush();" in marked
    assert "bytes[kind" not in marked
    assert "run_server" not in marked


def test_the_page_folds_only_the_starter_and_shades_no_comment():
    ann = {path: text.replace(b"c.flush", b"// why\nc.flush") for path, text in answer(0).items()}
    page = page_of(compared({"ann": ann, "bob": renamed(answer(0))}))
    folded = {each.text for each in page.select(".fold li")}
    assert "#include <sys/epoll.h>" in folded
    assert folded <= set(b"".join(starter().values()).decode().split("\n"))
    marked = [each.text for each in page.select("mark")]
    assert "// why" in page.text
    assert "c.flush();" in marked
    assert "// why" not in marked


def test_a_large_group_has_one_page_of_a_few_pairs_that_names_everyone():
    similar = compared({f"s{at}": renamed(answer(0), at) for at in range(30)})
    page = page_of(similar)
    assert len(similar.files) == 2
    assert len(page.select("section")) == MAX_PAIRS
    assert len(page.select("details ul a")) == 30


def test_names_and_code_stay_text():
    code = signed(answer(0), "</ol><img src=x onerror=alert(1)> \x1b[2J \u202e")
    similar = submitted((Student("=a", "<img src=y>"), code), (Student("../b#"), renamed(code)))
    page = page_of(similar)
    assert not page.select("img")
    assert r"</ol><img src=x onerror=alert(1)> \x1b[2J \u202e" in page.text
    assert all(re.fullmatch(r"similar/\w+\.(html|csv)", name) for name in similar.files)
    rows = csv.DictReader(io.StringIO(similar.files["similar/similar.csv"].decode()))
    assert [(e["entry"], e["student"], e["kind"]) for e in rows] == [
        ("1", "../b#", "similar"),
        ("1", "'=a", "similar"),
    ]


def test_the_order_of_the_class_changes_nothing():
    students = independent() | {"x": disguised(answer(1)), "y": reworked(answer(1))}
    assert compared(students) == compared(dict(reversed(students.items())))


# The next run


def test_the_list_is_kept_until_anything_that_it_came_from_changes(tmp_path, monkeypatch):
    searches = []
    monkeypatch.setattr(listing, "similar_work", lambda *e: searches.append(e) or similar_work(*e))
    ann = Submission(Student("ann\udcff", "Anaïs"), Upload(("a",), answer(0)))
    bob = Submission(Student("bob"), Upload(("b",), renamed(answer(0))))
    changes = [
        replace(bob, student=Student("bob", "Bob")),
        replace(bob, student=member("bob", "Red")),
        replace(bob, upload=replace(bob.upload, files=answer(1))),
        replace(bob, upload=replace(bob.upload, names=("a",))),
        replace(bob, upload=replace(bob.upload, absent=("server.cc",))),
    ]
    courses = [replace(snapshot(), **{e: answer(2)}) for e in ("given", "reference")]
    runs = [*((snapshot(), [ann, e]) for e in changes), *((e, [ann, bob]) for e in courses)]
    with open_store(tmp_path, snapshot().lab) as store:
        for run in runs:
            kept_or_found(store, snapshot(), [ann, bob])
            searches.clear()
            assert kept_or_found(store, *run) == kept_or_found(store, *run)
            assert searches == [run]


@pytest.mark.parametrize("damage", [b"", b"[]", b'{"files": {}}', b'{"files": {"a": 1}}'])
def test_a_damaged_list_is_made_again(tmp_path, damage):
    class_ = [Submission(Student(n), Upload((n,), answer(0))) for n in ("ann", "bob")]
    with open_store(tmp_path, snapshot().lab) as store:
        first = kept_or_found(store, snapshot(), class_)
        (tmp_path / ".grading/similar.json").write_bytes(damage)
        assert kept_or_found(store, snapshot(), class_) == first


# Unusual files


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "gbk", "cp932"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_a_copy_is_found_however_it_was_saved(encoding, newline):
    texts = {path: "// 表\n" + text.decode() for path, text in answer(0).items()}
    saved = {path: text.replace("\n", newline).encode(encoding) for path, text in texts.items()}
    [entry] = compared({"ann": answer(0), "bob": saved}).entries
    assert entry.percent == 100


def test_a_huge_file_is_cut_with_a_note_and_does_not_hide_the_rest():
    huge = {f"{LAB}/a.cc": b"int a;\n" * 140_000}
    similar = compared({"ann": answer(0), "bob": answer(0) | huge})
    assert similar.notes == ["Only 128 KiB of the files of bob were compared."]
    assert len(similar.files[similar.entries[0].page]) < 400_000


def test_any_text_has_a_place_for_each_token_in_order():
    chance = random.Random(0)
    parts = [*"\"'\\/*#;{}()[] \n\0é-1a", 'R"(', "//", "/*", "*/", "class ", "namespace ", "case "]
    for _ in range(300):
        text = "".join(chance.choices(parts, k=40))
        places = spans(text)
        assert len(places) == len(tokens(text)), text
        edges = [edge for place in places for edge in place]
        assert edges == sorted(edges), text


def test_layout_names_and_constants_make_no_difference_to_the_tokens():
    one = 'if (n -1 > 0x10) { const std::size_t a = f("x;//y", \'"\'); } // "'
    other = "if(count\n- 2>3) /* ; */\n#include <a>\nsize_t\tb=g(\"\", 'c');"
    assert tokens(one) == tokens(other) != tokens(other.replace("if", "while"))
    assert len(tokens(one)) == 18


def test_a_comment_of_many_lines_is_left_out_and_an_open_quote_ends_with_its_line():
    text = 'a = 1; /* b;\n\n  / "c"; // d\n */ e("f\\n", -2); /**/ g("h\ni;'
    assert [text[start:end] for start, end in spans(text)] == [
        *("a", "=", "1", ";", "e", "(", '"f\\n"', ",", "-2", "", ")", ";"),
        *("g", "(", '"h', "i", ";"),
    ]


def test_a_copy_with_all_its_code_on_one_line_is_found():
    def joined(text):
        return re.sub(rb"(//|#).*|\n", b" ", text)

    copy = {path: joined(text) for path, text in reference("10").items()}
    [entry] = compared({"ann": copy}, "10").entries
    assert entry.has_reference
    assert entry.percent > 90


def test_the_overlap_is_what_sets_give():
    works = [Work({"a.cc": mixture(at)[SERVER], "b.cc": answer(at)[SERVER]}) for at in range(6)]
    works.insert(2, Work({}))
    fingerprinter = fingerprints.fingerprinter_for(snapshot())
    sets = [set().union(*map(fingerprinter.of, each.texts.values())) for each in works]
    overlap = Overlap(works, fingerprinter)
    assert overlap.shared(overlap.wholes).tolist() == [[len(a & b) for b in sets] for a in sets]


@pytest.mark.parametrize("files", [{}, {"a.cc": b"int a;"}])
def test_a_lab_with_next_to_no_code_has_no_groups(files):
    works = [Work(files), Work(files, (Student("ann"),), frozenset("a"))]
    assert groups_of(works, Likeness(works, fingerprints.Fingerprinter([], []))) == []


def test_a_pair_is_found_in_a_class_that_is_compared_in_batches(monkeypatch):
    students = {f"s{at}": mixture(at) for at in range(40)} | {"z": reworked(mixture(0))}
    whole = compared(students)
    monkeypatch.setattr(likeness, "_BATCH", 7)
    assert compared(students) == whole
    assert any({"s0", "z"} <= {*each.students} for each in whole.entries)
