"""Which submission stands for each student, from one run to the next."""

from argparse import Namespace

import pytest

from autograder.classroom.admission import admit
from autograder.classroom.settings import read_settings
from autograder.classroom.store import open_store
from autograder.errors import UsageError
from autograder.tests.classroom.making import kit, right, signed, write_class, written

FIRST, SECOND = signed(right(), "first"), signed(right(), "second")
DEADLINE = 'timezone = "UTC"\ndeadline = 2026-10-02\n'


@pytest.fixture
def run(tmp_path_factory, tmp_path):
    def once(students, roster="", policy=""):
        download = write_class(tmp_path_factory.mktemp("download"), students)
        written(tmp_path, {"roster.csv": roster.encode(), "out/policy.toml": policy.encode()})
        given = dict.fromkeys(["gradebook", "policy", "column"])
        given["roster"] = roster and str(tmp_path / "roster.csv")
        options = Namespace(
            submissions=download, out=tmp_path / "out", plain=False, drop_absent=False
        )
        with open_store(options.out, kit().lab) as store:
            names, _, _ = admit(store, kit(), read_settings(store, kit().lab, given), options)
            return {name: store.submission(name) for name in names}

    return once


def test_a_corrected_match_takes_the_work_away(run):
    roster = "id,name\n1,Wei Li\n2,Li Wei Jr\n"
    assert run({"wei_li": FIRST}, roster)["1"].files == FIRST
    after = run({"wei_li": FIRST}, roster, '[students.2]\nentry = "wei_li.zip"')
    assert (after["1"].problem, after["2"].files) == ("missing", FIRST)


def test_an_entry_that_names_nothing_is_noticed(run):
    after = run({"foo": FIRST}, "id\n1\n", '[students.1]\nentry = "Foo.zip"')
    assert "Foo.zip, is no student's folder" in after["1"].notes[0]


def test_a_renamed_entry_is_noticed(run):
    run({"alcie": FIRST})
    assert "If it was really alice's" in run({"alice": FIRST})["alcie"].notes[-1]


def test_a_later_note_does_not_replace_the_work(run):
    run({"ann": FIRST})
    for _ in range(2):
        later = run({"ann": {"sorry.txt": b""}})["ann"]
        assert later.files == FIRST and len(later.notes) == 1 and "stands" in later.notes[0]


def test_new_files_with_the_old_time_are_noticed(run):
    roster = "id,submitted\nann,2026-10-02 12:00\n"
    assert not run({"ann": FIRST}, roster, DEADLINE)["ann"].notes
    for _ in range(2):
        assert (
            "the time of submission has not"
            in run({"ann": SECOND}, roster, DEADLINE)["ann"].notes[0]
        )
    assert not run({"ann": SECOND}, roster.replace("02 12", "04 12"), DEADLINE)["ann"].notes


def test_a_time_with_no_zone_is_refused_before_grading(run):
    with pytest.raises(UsageError, match=r"ann handed in: .* has no time zone"):
        run(
            {"ann": FIRST},
            "id,submitted\nann,2026-10-02 12:00\n",
            "deadline = 2026-10-02T00:00:00Z",
        )
