"""An update brings in all of the new edition, and loses nothing of the student's."""

import codecs
import gzip
import json
import shutil

import pytest

from autograder.errors import UsageError
from autograder.tests.updating.editions import (
    FIRST,
    HANDOUT,
    HEADER,
    MERGED,
    SECOND,
    SOURCE,
    TEST,
    WORK,
    archive,
    edit,
    tree,
    unpack,
)


def resaved(content):
    return codecs.BOM_UTF8 + content.replace(b"\n", b"\r\n")


def without(files, part):
    return {name: content for name, content in files.items() if part not in name}


@pytest.mark.parametrize("form", ["tar.gz", "tar", "gzipped twice", "folder", "wrapped folder"])
def test_untouched_folder_becomes_the_new_edition(student, tmp_path, form):
    source = archive(tmp_path, 2, SECOND)
    fresh = unpack(source, tmp_path / "fresh")
    if change := {"tar": gzip.decompress, "gzipped twice": gzip.compress}.get(form):
        source.write_bytes(change(source.read_bytes()))
    said = student.update({"folder": fresh, "wrapped folder": fresh.parent}.get(form, source))
    assert tree(student.root) == tree(fresh) and not (student.root / "autograder").exists()
    assert "New labs: 03." in said and "labs/" not in said and student.kept() == {}


def test_work_stays_and_a_header_gets_both_changes(student):
    edit(student.root, WORK)
    said = student.update()
    expected = WORK | {HEADER: MERGED, HANDOUT: SECOND[HANDOUT], TEST: SECOND[TEST]}
    assert {name: student[name] for name in expected} == expected
    assert student.kept() == {HEADER: WORK[HEADER], HANDOUT: WORK[HANDOUT]}
    assert f"both sets of changes: {HEADER}" in said and f"the edition's: {HANDOUT}" in said
    diff = f".lab/updates/day2/changes/{HEADER}.diff"
    assert f"cat {diff}" in said and b"\n+  int size() const" in student[diff]
    assert " ".join(student[".lab/updates/day2/summary.txt"].decode().split()) == said


@pytest.mark.parametrize(
    ("line", "says"), [(b"  void f(int);\n", "TO DO"), (b"  void f();  // F.\n", "only comments")]
)
def test_changes_that_collide_leave_the_file_as_it_is(student, line, says):
    mine = FIRST[HEADER].replace(b"f();", b"f() noexcept;")
    edit(student.root, {HEADER: mine})
    new = FIRST[HEADER].replace(b"  void f();\n", line)
    assert says in student.update(FIRST | {HEADER: new})
    assert student[HEADER] == mine and student["labs/01_a/.starter/a.h"] == new
    assert b"+" + line in student[f".lab/updates/day2/changes/{HEADER}.diff"]


def test_untouched_header_beside_their_work_is_named(student):
    edit(student.root, {SOURCE: WORK[SOURCE]})
    said = student.update()
    assert f"now the new ones: {HEADER}" in said and "b.cc" not in said
    assert student[HEADER] == SECOND[HEADER]


def test_resaved_files_are_not_edits_and_a_merge_keeps_their_line_endings(student):
    names = (HANDOUT, TEST, "labs/02_b/b.cc", "autograder/old/gone.py", "edition.json")
    edit(student.root, {name: resaved(student[name]) for name in names})
    edit(student.root, {HEADER: resaved(WORK[HEADER])})
    student.update()
    assert list(student.kept()) == [HEADER] and student[HEADER] == resaved(MERGED)
    assert student["labs/02_b/b.cc"] == SECOND["labs/02_b/b.cc"]


def test_notes_stay_in_a_handout_that_has_not_changed(student):
    edit(student.root, WORK)
    student.update(SECOND | {HANDOUT: FIRST[HANDOUT]})
    assert student[HANDOUT] == WORK[HANDOUT]


def test_names_that_come_and_go_take_none_of_their_files(student):
    mine = {"autograder/old/gone.py": b"1", "labs/01_a/given/new.h": b"2"}
    staying = {"labs/01_a/aid.h": b"3", SOURCE: b"4", "autograder/old/mine.py": b"5"}
    edit(student.root, mine | staying)
    more = {"labs/01_a/given/new.h": b"new\n", "labs/01_a/aid.h": b"new\n"}
    said = student.update(without(SECOND, SOURCE) | more)
    assert student.kept() == mine and {name: student[name] for name in staying} == staying
    assert all(name in said for name in (*mine, SOURCE, "labs/01_a/aid.h"))


def test_edit_to_both_a_file_and_its_starter_is_not_taken_for_the_starter(student):
    edit(student.root, dict.fromkeys([HEADER, "labs/01_a/.starter/a.h"], WORK[HEADER]))
    assert "TO DO" in student.update()
    assert student[HEADER] == WORK[HEADER]


def test_missing_files_come_back_but_not_to_hide_a_renamed_one(student):
    edit(student.root, {TEST: None, HEADER: None, SOURCE: None, "labs/01_a/a.cpp": b"mine"})
    student.update()
    assert (student[TEST], student[HEADER]) == (SECOND[TEST], SECOND[HEADER])
    assert not (student.root / SOURCE).exists()


def test_nothing_is_written_through_a_link_to_a_file(student, tmp_path):
    for name in (HEADER, HANDOUT):
        outside = edit(tmp_path / "outside", {name: WORK[name]}) / name
        (edit(student.root, {name: None}) / name).symlink_to(outside)
    student.update()
    assert tree(tmp_path / "outside") == {name: WORK[name] for name in (HEADER, HANDOUT)}
    assert (student.root / HEADER).is_symlink() and student[HANDOUT] == SECOND[HANDOUT]


def test_what_they_told_git_to_ignore_stays_ignored(student):
    edit(student.root, {".gitignore": FIRST[".gitignore"] + b"secret\n"})
    student.update(SECOND | {".gitignore": FIRST[".gitignore"] + b"new\n"})
    assert student[".gitignore"].endswith(b"\nnew\nsecret\n")


def test_partial_edition_leaves_other_labs_for_a_later_one_to_update(student, tmp_path):
    said = student.update(without(without(SECOND, "02_b"), ".compiled"))
    assert "left as they were: 02." in said and "no compiled reference for 01" in said
    assert student["labs/01_a/.compiled/x.a"] == b"\0first"
    stamps = json.loads(student["edition.json"])["labs"]
    assert [each["edition"] for each in stamps.values()] == ["day2", "day1", "day2"]
    student.update(SECOND, day=3)
    assert tree(student.root) == tree(unpack(archive(tmp_path, 3, SECOND), tmp_path / "fresh"))
    assert student.kept(3) == {}


def test_partial_edition_of_another_version_is_refused(student):
    with pytest.raises(UsageError, match="does not have your labs 02"):
        student.update(without(SECOND, "02_b"), version="3.0.0")


def test_same_or_older_edition_changes_nothing(student):
    student.update(day=5)
    before = tree(student.root, state=True)
    assert "already has edition day5" in student.update(day=5)
    with pytest.raises(UsageError, match="day4 is older than yours, day5"):
        student.update(FIRST, day=4)
    assert tree(student.root, state=True) == before


def test_same_edition_again_restores_only_what_is_missing(student):
    edit(student.root, WORK)
    student.update(without(SECOND, "02_b"))
    before = tree(edit(student.root, {HANDOUT: b"more notes", "tools/launch.py": b"# mine"}))
    assert "already has" in student.update(without(SECOND, "02_b"))
    edit(student.root, dict.fromkeys([TEST, "labs/03_c/c.cc", "tools/bin/bazel"]))
    assert "3 added, 0 changed, 0 removed" in student.update(without(SECOND, "02_b"))
    assert tree(student.root) == before


def test_damaged_record_is_mended_as_the_message_says(student):
    edit(student.root, WORK)
    student.update()
    before = tree(student.root)
    edit(student.root, {"edition.json": b"<<<<<<< HEAD"})
    with pytest.raises(UsageError, match=r"Delete it, and run \./lab update"):
        student.update()
    edit(student.root, {"edition.json": None})
    student.update()
    assert tree(student.root) == before


@pytest.mark.parametrize("copy", ["01_old", "01_a copy", "backup"])
def test_spare_copy_of_a_lab_is_not_a_lab_that_the_edition_lacks(student, copy):
    shutil.copytree(edit(student.root, WORK) / "labs/01_a", student.root / "labs" / copy)
    before = tree(student.root / "labs" / copy)
    assert "left as they were" not in student.update(version="3.0.0")
    assert tree(student.root / "labs" / copy) == before and student[HEADER] == MERGED


def test_folder_with_work_in_it_is_not_to_be_unpacked_again(student, tmp_path):
    worked_in = edit(unpack(archive(tmp_path, 2, SECOND), tmp_path / "new"), {SOURCE: b"mine"})
    with pytest.raises(UsageError, match=r"a\.cc was changed\. Do not unpack"):
        student.update(worked_in)


@pytest.mark.parametrize("name", ["labs/03_c", "labs/03_c/c.cc/notes.txt"])
def test_something_in_the_way_stops_it_before_any_change(student, name):
    before = tree(edit(student.root, {name: b"mine"}), state=True)
    with pytest.raises(UsageError, match="is in the way"):
        student.update()
    assert tree(student.root, state=True) == before


def test_written_answers_are_never_lost(student):
    own, given = "labs/01_a/answers.md", "labs/02_b/answers.md"
    template = b"## Question 1\n\n> Why?\n\n\n\n## Question 2\n\n> How?\n\n\n"
    edit(student.root, {own: b"1. Mine, from before there was a template.\n"})
    said = student.update(SECOND | {own: template, given: template})
    assert student[own].startswith(b"1. Mine") and student[given] == template
    assert "have your written answers, and are as you left them" in said and "TO DO" not in said

    edit(student.root, {given: template.replace(b"Why?\n\n", b"Why?\n\nBecause.\n")})
    student.update(SECOND | dict.fromkeys([own, given], template.replace(b"How", b"When")), day=3)
    assert student[own].startswith(b"1. Mine")
    assert b"Because." in student[given] and b"When?" in student[given]
