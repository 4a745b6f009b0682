"""Canvas's, Moodle's and Gradescope's downloads, zipped or not, are divided among students."""

import io
import os
import random
import unicodedata
from pathlib import Path

import pytest

from autograder.errors import UsageError
from autograder.tests.classroom.making import (
    loose,
    own,
    right,
    signed,
    snapshot,
    taken_in,
    tarred,
    under,
    written,
    zipped,
)

A, B, C = (own(signed(right(), name)) for name in "abc")
UUID = "0f8fad5b-d9cb-469f-a165-70867728950e"


@pytest.fixture(params=["folder", "zip", "zipped_folder"])
def download(request, tmp_path):
    def make(files):
        if request.param == "folder":
            return written(tmp_path / "download", files)
        inside = files if request.param == "zip" else under("Lab 5 submissions", files)
        return written(tmp_path, {"download.zip": zipped(inside)}) / "download.zip"

    return make


def summary(found):
    return {name: each.files for name, each in found.items()}


def test_canvas(download):
    lone = loose(C)
    found, strays = taken_in(
        download(
            {
                "doejane_101_9001_05_1_lab.zip": zipped(A),
                "doejane_LATE_102_9002_lab-1.tar.gz": tarred(B),
                "de_la_peña_103_9003_server-2.cc": lone["server.cc"],
                f"de_la_peña_103_9004_epoll_set-{UUID}.cc": lone["epoll_set.cc"],
                "de_la_peña_103_9005_epoll_set.h": lone["epoll_set.h"],
                "typist_104_text.html": b"<p>Sorry</p>",
                "rubric.pdf": b"",
            }
        )
    )
    assert summary(found) == {"101": A, "102": B, "103": C, "104": {}}
    assert [name for name, each in found.items() if each.marked_late] == ["102"]
    assert [each.name for each in strays] == ["rubric.pdf"]


def test_names_with_numbers_are_not_taken_for_canvas(tmp_path):
    names = ["ann_2026_10_lab", "bob_2026_10_lab"]
    folder = written(tmp_path, {f"{name}.zip": zipped(A) for name in names})
    assert list(taken_in(folder)[0]) == names
    (folder / "bob_2026_10_lab.zip").unlink()
    assert list(taken_in(folder, plain=True)[0]) == names[:1]


@pytest.mark.parametrize("number", ["05", "5"])
def test_nor_is_a_labs_number(tmp_path, number):
    names = [f"lab_{number}_2023{n}_student" for n in range(3)]
    assert list(taken_in(written(tmp_path, {f"{n}.zip": zipped(A) for n in names}))[0]) == names


def test_two_students_who_typed_one_id_are_kept_apart(tmp_path):
    metadata = METADATA.replace(b"'70'", b"0070\n    :email: other@example.edu")
    export = under("submission_1000001", A) | under("submission_1000002", B)
    found, _ = taken_in(written(tmp_path, export | {"submission_metadata.yml": metadata}))
    assert (found["jane@example.edu"].files, found["other@example.edu"].files) == (A, B)


def test_moodle(download):
    found, strays = taken_in(
        download(
            {
                "Zoë O'Neil_21_assignsubmission_file/05.zip": zipped(A),
                "Zoë O'Neil_21_assignsubmission_onlinetext/onlinetext.html": b"Hello",
                **under("Zoë O'Neil_22_assignsubmission_file_", loose(B)),
                "Li_Wei_23_assignsubmission_file_work.zip": zipped(C),
            }
        )
    )
    names = {"21": A, "22": B, "23": C}
    assert (summary(found), strays) == (names, [])


METADATA = b"""---
submission_1000001:
  :submitters:
  - :name: Jane Doe
    :sid: 0070
    :email: jane@example.edu
  - :name: !binary |-
      Sm9l
    :sid:
    :email: joe@example.edu
  :created_at: 2026-10-02 23:59:01.123456000 -07:00
  :history:
  - :submitters:
    - :name: Somebody Else
      :sid: '9'
submission_1000002:
  :submitters:
  - :name: Jane Doe
    :sid: '70'
  :created_at: 2026-10-03 07:00:00.000000000 Z
"""


def test_gradescope(download):
    export = under("submission_1000001", A) | under("submission_1000002", loose(B))
    export |= under("submission_1000003", C) | {"submission_metadata.yml": METADATA}
    found, strays = taken_in(download(under("assignment_7_export", export)))
    assert {name: each.files for name, each in found.items()} == {
        "0070": A,
        "joe@example.edu": A,
        "70": B,
    }
    assert found["0070"].timing.submitted.isoformat() == "2026-10-02T23:59:01.123456-07:00"
    assert found["70"].timing.submitted.isoformat() == "2026-10-03T07:00:00+00:00"
    assert [each.name for each in strays] == ["submission_1000003"]


@pytest.mark.parametrize(
    ("files", "says"),
    [
        (under("submission_1000001", A), "has no submission_metadata.yml"),
        ({"submission_metadata.yml": b"a: [", "b/c": b""}, "not as Gradescope writes it"),
        ({"submission_metadata.yml": b"a: {}", "b/c": b""}, "':submitters' is missing"),
        (A, "looks like one student's work"),
    ],
)
def test_a_download_that_cannot_be_divided(tmp_path, files, says):
    with pytest.raises(UsageError, match=says):
        taken_in(written(tmp_path, files))


def test_a_class_of_one_keeps_its_name(tmp_path):
    download = written(tmp_path, {"all.zip": zipped(under("ann", A))}) / "all.zip"
    assert summary(taken_in(download)[0]) == {"ann": A}


def test_a_bad_path_in_the_download_costs_its_owner_alone(tmp_path):
    files = under("ann", A) | under("bob", B) | {"bob/../ann/server.cc": b""}
    found, _ = taken_in(written(tmp_path, {"all.zip": zipped(files)}) / "all.zip")
    assert (found["ann"].files, found["bob"].problem) == (A, "unreadable")


def test_accents_read_the_same_from_a_mac(tmp_path):
    split = written(tmp_path / "disk", {unicodedata.normalize("NFD", "José A.zip"): zipped(A)})
    unflagged = zipped(under("Jos__ A", A)).replace(b"Jos__ A", "José A".encode())
    for path in (split, written(tmp_path, {"a.zip": unflagged}) / "a.zip"):
        assert list(taken_in(path)[0]) == ["José A"]


@pytest.mark.parametrize(("name", "encoding"), [("José", "cp850"), ("张伟", "gbk")])
def test_other_names_need_their_encoding(tmp_path, name, encoding):
    raw = name.encode(encoding)
    on_disk = written(tmp_path / "disk", under(os.fsdecode(raw), A))
    unflagged = zipped(under("####", A)).replace(b"####", raw)
    for path in (on_disk, written(tmp_path, {"a.zip": unflagged}) / "a.zip"):
        with pytest.raises(UsageError, match="--encoding names="):
            taken_in(path)
        assert list(taken_in(path, encoding=encoding)[0]) == [name]


def test_an_unsorted_tarball_is_read_once(tmp_path, monkeypatch):
    class Counting(io.FileIO):
        total = 0

        def readinto(self, buffer):
            Counting.total += (count := super().readinto(buffer))
            return count

    lots = random.Random(1)
    files = [
        item
        for n in range(30)
        for item in under(f"s{n}", A | {"data": lots.randbytes(20_000)}).items()
    ]
    lots.shuffle(files)
    path = written(tmp_path, {"all.tar.gz": tarred(dict(files))}) / "all.tar.gz"
    snapshot()
    monkeypatch.setattr(
        Path,
        "open",
        lambda self, *a, real=Path.open, **k: (
            io.BufferedReader(Counting(self)) if self == path else real(self, *a, **k)
        ),
    )
    assert [each.files for each in taken_in(path)[0].values()] == [A] * 30
    assert Counting.total == path.stat().st_size
