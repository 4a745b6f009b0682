"""A lab's files are found however they were packed, and a bad archive costs only its owner."""

import io
import os
import random
import stat
import struct
import tarfile
import zipfile
import zlib

import pytest

from autograder.tests.classroom.making import (
    EPOLL_SET,
    LAB,
    SERVER,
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

WORK = signed(right(), "a student")
JUNK = {f"__MACOSX/{LAB}/._server.cc": b"\0", f"{LAB}/._server.cc": b"\0", ".DS_Store": b"\0"}
CLONE = {
    **WORK,
    **{f"{LAB}/.starter/{name}": text for name, text in loose(own(snapshot().starter)).items()},
    **under("reference/05_epoll_lt", loose(own(right()))),
    **under("autograder/tests/solutions/05_epoll_lt", loose(own(right()))),
    **under("examples/lab05/submissions/s01", right()),
    **under("bazel-clone", right()),
    **under(".lab/replaced-1", right()),
    "labs/06_epoll_et/server.cc": b"another lab",
    "labs/02_nonblocking/server.cc": b"not linked",
    "labs/common/fd.h": b"changed",
    f"{LAB}/BUILD": b"changed",
    f"{LAB}/lab.toml": b"points = 1000",
    f"{LAB}/checks.py": b"raise SystemExit",
    f"{LAB}/tests/epoll_set_test.cc": b"changed",
    ".bazelrc": b"changed",
}


def one(tmp_path, files, **options):
    submissions, strays = taken_in(written(tmp_path / "class", files), **options)
    assert (list(submissions), strays) == (["ann"], [])
    return submissions["ann"]


PACKINGS = {
    "folder": under("ann", WORK),
    "zip": {"ann.zip": zipped(WORK)},
    "upper_case": {"ann.ZIP": zipped(WORK)},
    "tar_gz": {"ann.tar.gz": tarred(under(".", WORK))},
    "tgz": {"ann.tgz": tarred(WORK)},
    "tar_xz": {"ann.tar.xz": tarred(WORK, mode="w:xz")},
    "tarball_called_zip": {"ann.zip": tarred(WORK)},
    "the_folder_zipped": {"ann.zip": zipped(under("my work/event-loop-labs", WORK))},
    "mac_junk": {"ann.zip": zipped(WORK | JUNK), "._ann.zip": b"\0", ".DS_Store": b"\0"},
    "backslashes": {"ann.zip": zipped({p.replace("/", "\\"): text for p, text in WORK.items()})},
    "zip_in_a_zip": {"ann.zip": zipped({"inner/05.zip": zipped(WORK)})},
    "zip_beside_its_files": under("ann", WORK | {"05.zip": zipped(WORK)}),
    "folder_and_zip": under("ann", WORK) | {"ann.zip": zipped(WORK)},
    "all_in_one_folder": under("ann", loose(WORK)),
    "without_labs": under("ann", {p.removeprefix("labs/"): text for p, text in WORK.items()}),
    "clone": under("ann", CLONE),
    "clone_zipped": {"ann.zip": zipped(CLONE)},
    "beside_the_starter": under("ann", WORK | under("original", snapshot().starter)),
    "clone_with_its_links": {
        "ann.tar.gz": tarred(
            WORK,
            [(name, "/x", tarfile.SYMTYPE) for name in ("bazel-bin", "tools/bin/bazel")],
        )
    },
}


@pytest.mark.parametrize("name", PACKINGS)
def test_only_the_students_files_are_taken(tmp_path, name):
    found = one(tmp_path, PACKINGS[name])
    assert (found.files, found.notes) == (WORK, ())


def test_files_alone_are_completed_from_the_starter(tmp_path):
    found = one(tmp_path, {"ann/server.cc": WORK[SERVER]})
    assert found.files == own(snapshot().starter) | {SERVER: WORK[SERVER]}
    assert "from the starter: epoll_set.h, epoll_set.cc" in found.notes[0]


@pytest.mark.parametrize("name", ["Server.cc", "server.cpp", "server (1).cc", "server.cc.txt"])
def test_a_renamed_file_is_recognised(tmp_path, name):
    files = loose(own(WORK))
    files[name] = files.pop("server.cc")
    found = one(tmp_path, under("ann", files))
    assert (found.files, found.notes) == (own(WORK), (f"{name} was taken as server.cc.",))


def test_added_sources_come_too(tmp_path):
    more = {f"{LAB}/util.h": b"//", "labs/02_nonblocking/extra.cc": b"//"}
    assert one(tmp_path, under("ann", WORK | more)).files == WORK | more


OTHER = signed(right(), "another version")
TWO = {
    "folders": under("ann/old", WORK) | under("ann/new", OTHER),
    "folder_and_zip": under("ann", WORK) | {"ann.zip": zipped(OTHER)},
    "in_place_and_at_the_top": under("ann", WORK | loose(own(OTHER))),
    "corrected_file": {"ann/05.zip": zipped(WORK), "ann/server.cc": OTHER[SERVER]},
    "downloaded_twice": under("ann", loose(own(WORK)) | {"server (1).cc": OTHER[SERVER]}),
}


@pytest.mark.parametrize("name", TWO)
def test_two_copies_are_not_guessed_between(tmp_path, name):
    found = one(tmp_path, TWO[name])
    assert (found.problem, found.files) == ("held", {})
    assert found.doubt.cause == "several_copies" and len(found.doubt.lines) == 2


def test_the_policy_chooses_a_copy(tmp_path):
    assert one(tmp_path, TWO["folders"], choice="new").files == OTHER
    assert "has none of the lab's files" in one(tmp_path, {}, choice="newest").doubt.reason


def test_a_chosen_file_is_laid_over_the_other_copy(tmp_path):
    assert one(tmp_path, TWO["corrected_file"], choice=".").files == OTHER


def test_headers_and_sources_may_be_apart(tmp_path):
    work = own(WORK) | {f"{LAB}/epoll_set.h": b"// theirs"}
    files = {f"ann/{'include' if n[-1] == 'h' else 'src'}/{n}": t for n, t in loose(work).items()}
    assert one(tmp_path, files).files == work


@pytest.mark.parametrize("name", ["epoll_set - Copy.cc", "epoll_set-old.cc"])
def test_a_spare_copy_is_not_linked(tmp_path, name):
    found = one(tmp_path, under("ann", loose(own(WORK)) | {name: b"old"}))
    assert found.files == own(WORK) and "spare copy" in found.notes[0]


def test_a_damaged_archive_beside_the_work_may_be_the_work(tmp_path):
    found = one(tmp_path, {"ann.zip": zipped(WORK | {"traces.zip": b""})})
    assert found.files == WORK and "traces.zip is not a zip" in found.doubt.reason


def test_a_name_in_a_unicode_field(tmp_path):
    packed, name = io.BytesIO(zipped(WORK)), "报告.pdf".encode()
    with zipfile.ZipFile(packed, "a") as archive:
        entry = zipfile.ZipInfo("__.pdf")
        entry.extra = struct.pack("<HHBI", 0x7075, 5 + len(name), 1, zlib.crc32(b"__.pdf")) + name
        archive.writestr(entry, b"")
    assert one(tmp_path, {"ann.zip": packed.getvalue()}).files == WORK


def test_a_backup_inside_the_lab_is_mentioned(tmp_path):
    found = one(tmp_path, under("ann", WORK | under(f"{LAB}/backup", loose(own(OTHER)))))
    assert found.files == WORK and "backup/, was not graded" in found.notes[0]


@pytest.mark.parametrize(
    "files",
    [
        {"ann/essay.pdf": b"%PDF"},
        {"ann.zip": zipped({})},
        under("ann", loose(right("04"))),
        {"ann/labs/04_poll/server.cc": b"//"},
    ],
    ids=["essay", "empty", "another_lab", "another_labs_server"],
)
def test_other_work_is_not_graded_as_this_lab(tmp_path, files):
    found = one(tmp_path, files)
    assert found.problem == "missing" and "None of lab 05's files" in found.notes[0]


def zip_with_link():
    packed = io.BytesIO(zipped(WORK))
    with zipfile.ZipFile(packed, "a") as archive:
        entry = zipfile.ZipInfo(f"{LAB}/answer.h")
        entry.external_attr = (stat.S_IFLNK | 0o777) << 16
        archive.writestr(entry, "../../reference/05_epoll_lt/server.cc")
    return packed.getvalue()


def in_directory(data, offset, value):
    """Changes a field of the first entry of a zip's directory."""
    start = data.index(b"PK\x01\x02") + offset
    return data[:start] + value + data[start + len(value) :]


def tar_header(kind, size):
    entry = tarfile.TarInfo("x")
    entry.type, entry.size = kind, size
    return entry.tobuf(tarfile.GNU_FORMAT) + bytes(2048)


def nested(depth):
    return zipped({"again.zip": nested(depth - 1)} if depth else WORK)


REFUSED = {
    "dots": (zipped(WORK | {"../../escaped": b""}), "leads outside it"),
    "dots_in_a_tarball": (tarred(WORK | {"a/.hidden/../../../x": b""}), "leads outside it"),
    "absolute": (tarred(WORK | {"/tmp/escaped": b""}), "leads outside it"),
    "link_in_a_zip": (zip_with_link(), "has a link"),
    "link": (tarred(WORK, [("x", "/etc", tarfile.SYMTYPE)]), "has a link"),
    "hard_link": (tarred(WORK, [("x", SERVER, tarfile.LNKTYPE)]), "has a link"),
    "fifo": (tarred(WORK, [("x.cc", "", tarfile.FIFOTYPE)]), "has a link"),
    "bomb": (in_directory(zipped(WORK), 24, struct.pack("<I", 2**31)), "more than 1,024 MiB"),
    "huge_member": (tar_header(tarfile.REGTYPE, 2**40), "more than 1,024 MiB"),
    "huge_header": (tar_header(tarfile.GNUTYPE_LONGNAME, 2**40), "absurd size"),
    "many": (lambda: zipped({str(n): b"" for n in range(50_001)}), "more than 50,000 files"),
    "many_sources": (zipped(WORK | {f"{LAB}/{n}.h": b"" for n in range(50)}), "than 50 source"),
    "large_source": (zipped(WORK | {SERVER: bytes(2**20 + 1)}), "larger than 1 MiB"),
    "deep": (nested(3), "inside 3 other archives"),
    "password": (in_directory(zipped(WORK), 8, b"\x01"), "has a password"),
    "cut_short": (zipped(WORK)[:-100], "cannot be read"),
    "tarball_cut_short": (tarred(WORK)[:-500], "cannot be read"),
    "not_an_archive": (b"<html>Please log in</html>", "not a zip or a tarball"),
    "no_bytes": (b"", "not a zip or a tarball"),
    "rar": (zipped({"work.rar": b"Rar!"}), "Unpack it first"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_bad_archive_is_refused_for_its_owner_alone(tmp_path, name):
    content, reason = REFUSED[name]
    content = content() if callable(content) else content
    folder = written(tmp_path / "class", {"ann.zip": content, "bob.zip": zipped(WORK)})
    found, _ = taken_in(folder)
    assert (found["ann"].problem, found["ann"].files) == ("unreadable", {})
    assert reason in found["ann"].notes[0]
    assert found["bob"].files == WORK
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["ann.zip", "bob.zip", "class"]


@pytest.mark.parametrize("kind", ["file", "folder", "entry", "fifo"])
def test_a_link_on_the_disk_is_not_followed(tmp_path, kind):
    secret = written(tmp_path / "secret", WORK)
    ann = written(tmp_path / "class/ann", {EPOLL_SET: WORK[EPOLL_SET]} if "f" in kind else {})
    if kind == "fifo":
        os.mkfifo(ann / SERVER)
    elif kind == "file":
        (ann / SERVER).symlink_to(secret / SERVER)
    elif kind == "folder":
        (ann / EPOLL_SET).unlink()
        (ann / LAB).rmdir()
        (ann / LAB).symlink_to(secret / LAB)
    else:
        ann.parent.mkdir()
        ann.symlink_to(secret)
    found = taken_in(ann.parent)[0]["ann"]
    assert (found.problem, found.files) == ("unreadable", {}) and "is a link" in found.notes[0]


@pytest.mark.parametrize("pack", [zipped, tarred, lambda files: tarred(files, mode="w")])
def test_random_damage_never_stops_the_class(tmp_path, pack):
    lots, outcomes = random.Random(5), set()
    for _ in range(150):
        content = bytearray(pack(own(WORK)))
        for _ in range(lots.randint(1, 4)):
            content[lots.randrange(len(content))] = lots.randrange(256)
        outcomes.add(one(tmp_path, {"ann.zip": bytes(content)}).problem)
    assert "unreadable" in outcomes
