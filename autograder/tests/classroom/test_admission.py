"""Whose each upload is, and which one stands, from one run to the next."""

import errno
import itertools
import os
import shutil

import pytest

from autograder.paths import ROOT
from autograder.tests.classroom.desk import CANVAS, PENALTY, ROSTER, packed, work
from autograder.tests.classroom.making import SERVER, loose, under, zipped

NAMESAKES = "id,name\n1,Sam Lee\n2,Sam Lee\n3,Wei Li\n"


def test_a_corrected_match_takes_the_work_away(desk):
    roster = "id,name\n1,Wei Li\n2,Li Wei Jr\n"
    assert desk.grade({"wei_li.zip": packed()}, roster=roster).scores["1"] == "100"
    grades = desk.grade(policy='[students.2]\nentry = "wei_li.zip"')
    assert grades.scores == {"1": "missing", "2": "100"}


def test_an_entry_that_names_nothing_is_held(desk):
    grades = desk.grade(
        {"foo.zip": packed()}, roster="id\n1\n", policy='students.1.entry = "Foo.zip"'
    )
    assert grades.scores == {"1": "held"} and "Foo.zip, is no folder" in grades.text


def test_work_that_could_be_either_of_two_holds_both(desk):
    grades = desk.grade({"Sam Lee.zip": packed(), "3.zip": packed()}, roster=NAMESAKES)
    assert (grades.status, grades.scores) == (1, {"1": "held", "2": "held", "3": "100"})
    assert "2" not in grades.feedback("1")
    grades = desk.settle("2", "entry")
    assert (grades.status, grades.scores) == (0, {"1": "missing", "2": "100", "3": "100"})


@pytest.mark.parametrize("name", ["0017", "bob_lab5", "lab5-0071-final", "Bob Browne"])
def test_a_near_miss_holds_who_it_may_be(desk, name):
    grades = desk.grade({f"{name}.zip": packed(), "0070.zip": packed()}, roster=ROSTER)
    assert grades.scores == {"0070": "100", "0071": "held"}
    assert desk.settle("0071", "ignore").scores["0071"] == "missing"


def test_a_stranger_holds_nobody(desk):
    grades = desk.grade({"zed.zip": packed(), "0070.zip": packed()}, roster=ROSTER)
    assert (grades.status, grades.scores["0071"]) == (0, "missing")


def test_matching_nobody_is_not_success(desk):
    grades = desk.grade({"zed.zip": packed()}, gradebook=CANVAS)
    assert grades.status == 1 and "ready to import" not in grades.text


def export(*groups):
    """Each is a folder's number, its time, its points, and its submitters' ids and names."""
    files, metadata = {}, "---\n"
    for number, when, points, *people in groups:
        files |= under(f"submission_100000{number}", work(points))
        metadata += f"submission_100000{number}:\n  :submitters:\n"
        metadata += "".join(f"  - :name: {name}\n    :sid: '{sid}'\n" for sid, name in people)
        metadata += f"  :created_at: 2026-10-{when}:00.1 Z\n...\n"
    return files | {"submission_metadata.yml": metadata.encode()}


ANN, BOB = ("0070", "Ann Adams"), ("0071", "Bob Brown")


def test_a_group_on_gradescope(desk):
    grades = desk.grade(export((1, "04 12:00", 100, ANN, BOB)), roster=ROSTER, policy=PENALTY)
    assert (grades.status, grades.scores) == (0, {"0070": "80", "0071": "80"})


def test_a_sheet_does_not_silently_overrule_gradescopes_time(desk):
    times = "id,submitted\n0070,2026-10-01 10:00\n"
    desk.grade(export((1, "07 12:00", 100, ANN)), times=times, policy=PENALTY)
    assert desk.causes("0070") == ["times_disagree"]


@pytest.mark.parametrize(("nth", "score"), [(0, "90"), (1, "40")])
def test_a_later_export_that_has_earlier_work(desk, nth, score):
    desk.grade(export((2, "02 12:00", 40, ANN)))
    desk.grade(export((1, "01 12:00", 90, ANN), (3, "03 12:00", 100, BOB)))
    assert desk.causes("0070") == ["uncertain_order"]
    assert desk.settle("0070", "ignore", nth=nth).scores["0070"] == score


def test_the_copy_that_is_chosen_has_its_own_time(desk):
    desk.grade(export((1, "01 12:00", 40, ANN), (2, "07 12:00", 90, ANN, BOB)), policy=PENALTY)
    assert desk.settle("0070", "folder").scores == {"0070": "40", "0071": "45"}


def test_a_folder_that_the_export_lists_and_lacks(desk):
    whole = export((1, "01 12:00", 40, ANN), (2, "01 12:00", 90, BOB))
    part = {path: text for path, text in whole.items() if "1000002" not in path}
    assert desk.grade(part, roster=ROSTER).scores == {"0070": "40", "0071": "held"}
    desk.grade(whole)
    assert desk.grade(part).scores == {"0070": "40", "0071": "90"}


def test_a_student_who_adds_their_id_is_one_student(desk):
    for number, sid in ((1, ""), (2, "0070")):
        files = export(
            (number, f"0{number} 12:00", number, (sid, "Ann\n    :email: a@example.edu"))
        )
        grades = desk.grade(files)
    assert grades.scores == desk.grade().scores == {"0070": "2"}


def test_an_id_with_anothers_name_is_held(desk):
    grades = desk.grade(export((1, "01 12:00", 100, ("0070", "Bob Brown"))), roster=ROSTER)
    assert grades.scores == {"0070": "held", "0071": "held"}
    assert desk.settle("0071", "entry").scores == {"0070": "missing", "0071": "100"}


@pytest.mark.parametrize(
    ("groups", "clones", "scores"),
    [
        (("", ""), {"lab-05-annie-a": 90, "lab-05-a": 40}, {"0070": "90", "0071": "40"}),
        (("", ""), {"lab05-Annie-A": 90}, {"0070": "90", "0071": "missing"}),
        (("The Pollers",) * 2, {"lab05-the-pollers": 90}, {"0070": "90", "0071": "90"}),
    ],
)
def test_github_classroom(desk, groups, clones, scores):
    roster = (
        '"identifier","github_username","github_id","name","group_name"\n'
        '"0070","annie-a","1","Ann Adams","{}"\n"0071","a","2","","{}"\n'.format(*groups)
    )
    download = {p: t for name in clones for p, t in under(name, work(clones[name])).items()}
    grades = desk.grade(download, roster=roster)
    assert (grades.status, grades.scores) == (0, scores)


@pytest.mark.parametrize(
    ("clones", "scores"),
    [
        ({"lab04-ann": 1, "lab04-li": 1, "lab05-ann": 90}, ("90", "held", "missing")),
        ({"lab04-ann": 1, "lab04-li": 1, "lab05-ann": 9, "lab05-li": 4}, ("9", "4", "missing")),
        ({"lab05-wei-li": 90}, ("missing", "held", "missing")),
        ({"lab05-ann": 40, "lab05-coder": 90}, ("40", "missing", "held")),
        ({"lab05-ann": 40, "lab05-ann-1": 90}, ("held", "missing", "held")),
    ],
)
def test_a_clone_goes_only_to_its_own_login(desk, clones, scores):
    download = {p: t for name in clones for p, t in under(name, work(clones[name])).items()}
    grades = desk.grade(download, roster="identifier,github_username\n70,ann\n71,li\n72,\n")
    assert tuple(grades.scores.values()) == scores


@pytest.mark.parametrize("team", ["-", "N/A", "none", "TBD", "0", "Unassigned", "No group"])
def test_a_word_for_no_team_is_not_a_team(desk, team):
    roster = f"id,team\na,{team}\nb,{team}\nc,Red\nd,Red\n"
    grades = desk.grade({"a.zip": packed(90), "c.zip": packed(40)}, roster=roster)
    assert grades.scores == {"a": "90", "b": "missing", "c": "40", "d": "40"}


def test_a_crowd_is_not_a_team(desk):
    roster = "id,team\n" + "".join(f"s{n},unsorted\n" for n in range(12))
    assert list(desk.grade({"s0.zip": packed()}, roster=roster).scores.values()) == [
        "100",
        *["held"] * 11,
    ]


@pytest.mark.parametrize(("name", "first"), [("a", "100"), ("1", "held")])
def test_each_section_may_have_a_team_1(desk, name, first):
    roster = "id,section,team\na,X,1\nb,X,1\nc,Y,1\nd,Y,1\n"
    grades = desk.grade({f"{name}.zip": packed()}, roster=roster)
    assert grades.scores == {"a": first, "b": first, "c": "held", "d": "held"}


def test_a_zero_for_missing_work_does_not_outlast_its_arrival(desk):
    zero = 'students.0071.score = 0\nstudents.0071.reason = "Nothing came."'
    assert desk.grade({"0070.zip": packed()}, roster=ROSTER, policy=zero).scores["0071"] == "0"
    assert desk.grade({"0071.zip": packed()}).scores["0071"] == "held"
    assert desk.grade(policy="").scores["0071"] == "100"


def test_a_line_says_when_it_replaces_another(desk):
    desk.grade({"ann.zip": packed(90)}, policy='students.ann.ignore = ["x"]')
    assert "in place of their old line" in desk.grade({"ann.zip": b"PK"}).text


VERSIONS = {
    "canvas": [{f"adamsann_1001_500{n}_05.zip": packed(n)} for n in (1, 2, 3)],
    "gradescope": [export((n, f"0{n} 12:00", n, ANN)) for n in (1, 2, 3)],
}


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
@pytest.mark.parametrize("kind", VERSIONS)
def test_the_newest_stands_in_any_order_of_downloads(desk, kind, order):
    for each in order:
        grades = desk.grade(VERSIONS[kind][each])
    assert (grades.status, list(grades.scores.values())) == (0, ["3"])


def test_a_download_that_was_seen_before_replaces_nothing(desk):
    for points in (40, 90, 40):
        grades = desk.grade({"ann.zip": packed(points)})
    assert (grades.status, grades.scores) == (0, {"ann": "90"})


@pytest.mark.parametrize(("nth", "score"), [(0, "90"), (1, "40")])
def test_one_that_looks_older_is_held(desk, nth, score):
    desk.grade(desk.download({"ann.zip": packed(90)}, day=9))
    desk.grade(desk.download({"ann.zip": packed(40)}, day=2))
    assert desk.causes("ann") == ["uncertain_order"]
    assert desk.settle("ann", "ignore", nth=nth).scores == {"ann": score}


def test_a_roster_that_changes_the_ids_keeps_the_work(desk):
    desk.grade(VERSIONS["canvas"][2], gradebook=CANVAS)
    assert desk.grade(VERSIONS["canvas"][0], roster=ROSTER).scores["0070"] == "3"


BROKEN = {
    "cut_short": (packed()[:-99], "unreadable"),
    "a_note": (zipped({"sorry.txt": b""}), "missing"),
    "one_file": (zipped({"server.cc": work(7)[SERVER]}), "7"),
}


@pytest.mark.parametrize("nth", [0, 1])
@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_reupload_is_held(desk, name, nth):
    content, alone = BROKEN[name]
    desk.grade({"ann.zip": packed(90)})
    assert desk.grade({"ann.zip": content}).status == 1
    assert desk.grade({"bob.zip": packed()}).scores["ann"] == "held"
    assert desk.settle("ann", "ignore", nth=nth).scores["ann"] == ("90", alone)[nth]


@pytest.mark.parametrize("points", [90, 95])
def test_a_whole_upload_ends_the_hold(desk, points):
    for content in (packed(90), b"PK", packed(points)):
        grades = desk.grade({"ann.zip": content})
    assert (grades.status, grades.scores) == (0, {"ann": str(points)})


def test_a_download_of_the_late_ones_says_nothing_of_the_others(desk):
    roster = "id,submitted\nann,2026-10-01 12:00\nbob,\n"
    desk.grade({"ann.zip": packed()}, roster=roster, policy=PENALTY)
    grades = desk.grade({"bob.zip": packed()}, roster="id,submitted\nann,\nbob,2026-10-03 12:00\n")
    assert (grades.status, grades.scores) == (0, {"ann": "100", "bob": "90"})
    assert not grades.rows["ann"]["notes"] and "ann" not in grades.text.replace(
        str(desk.folder), ""
    )
    assert desk.grade(None, "--drop-absent").scores["ann"] == "missing"


def test_choosing_a_copy_does_not_disturb_an_earlier_upload(desk):
    first = desk.download({"ann.zip": packed(10)})
    desk.grade(first)
    desk.grade({"ann.zip": zipped(under("a", work(40)) | under("b", work(90)))})
    assert desk.causes("ann") == ["several_copies"]
    assert desk.settle("ann", "folder", nth=1).scores == {"ann": "90"}
    assert desk.grade(policy='students.ann.folder = "a"').scores == {"ann": "40"}
    assert desk.grade(first).scores == {"ann": "40"}


@pytest.mark.parametrize(
    ("more", "key", "nth", "score"),
    [
        ({"server_final.cc": work(90)[SERVER]}, "files", 0, "40"),
        ({"server_final.cc": work(90)[SERVER]}, "files", 1, "90"),
        ({"server (1).cc": work(90)[SERVER]}, "files", 1, "90"),
        ({"final.zip": b"PK"}, "folder", 0, "40"),
        ({"final.7z": b"7z"}, "folder", 0, "40"),
    ],
)
def test_what_may_be_the_real_work_is_not_passed_over(desk, more, key, nth, score):
    assert desk.grade(under("ann", loose(work(40)) | more)).scores == {"ann": "held"}
    assert desk.settle("ann", key, nth=nth).scores == {"ann": score}


def test_feedback_has_nothing_of_others_or_for_staff(desk):
    download = {"ann_adams.zip": packed(), "Cy Young.zip": b"PK"}
    grades = desk.grade(download, roster=ROSTER, policy='students.0071.entry = "Cy Young.zip"')
    assert "matched to the roster" in grades.rows["0070"]["notes"]
    assert "roster" not in grades.feedback("0070")
    assert "could not be used" in grades.feedback("0071") and "Cy" not in grades.feedback("0071")


def test_feedback_does_not_name_a_teammates_files(desk):
    download = {"a.zip": zipped({"Ann Adams essay.txt": b""})}
    grades = desk.grade(download, roster="id,team\na,Red\nb,Red\n")
    assert "Ann" not in grades.feedback("b") and "Ann" in grades.rows["b"]["notes"]


@pytest.mark.parametrize("name", ['say "hi"', "a\\b", "José 李", "x\x7f\u2028y"])
def test_a_line_of_policy_holds_any_id(desk, name):
    desk.grade({f"{name}.zip": packed()}, policy=f"{PENALTY}[columns]\n")
    assert list(desk.settle(name, "submitted").scores.values()) == ["80"]


@pytest.mark.parametrize("content", [b"", b"{", b"[]", b"{}", b'{"format": 1}', b'{"format": "1"}'])
@pytest.mark.parametrize("pattern", ["state.json", "submissions/*"])
def test_a_damaged_file_gets_one_sentence(desk, pattern, content):
    desk.grade({"ann.zip": packed()})
    [path] = desk.out.glob(f".grading/{pattern}")
    path.write_bytes(content)
    grades = desk.grade()
    assert grades.status == 2 and f"{path} is damaged. Delete it" in grades.text
    path.unlink()
    assert desk.grade().scores == {"ann": "100"}


def test_a_full_disk_gets_one_sentence_and_loses_nothing(desk, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    desk.grade({"ann.zip": packed(40)})
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        grades = desk.grade({"ann.zip": packed(90)})
    assert (grades.status, grades.scores) == (2, {"ann": "40"}) and "disk is full" in grades.text
    assert desk.grade().scores == {"ann": "90"}


def test_format_1_keeps_its_work_against_a_broken_upload(desk):
    shutil.copytree(ROOT / "autograder/tests/classroom/format_1", desk.out)
    desk.grade({"s02.zip": b"PK"})
    assert desk.causes("s02") == ["broken_reupload"]
