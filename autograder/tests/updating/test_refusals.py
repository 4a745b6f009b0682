"""A wrong or hostile archive is refused in a sentence, and changes nothing."""

import gzip
import io
import json
import tarfile

import pytest

from autograder.errors import UsageError
from autograder.student.updating import reading
from autograder.student.updating.command import update
from autograder.tests.updating.editions import SECOND, TEST, archive, tree

TOP = "event-loop-labs-day2"


def repacked(packed, change=lambda name, content: content, extra=()):
    """`change` gives None to leave a file out. `extra` has names, types and targets."""
    out = io.BytesIO()
    with (
        tarfile.open(fileobj=io.BytesIO(packed)) as old,
        tarfile.open(fileobj=out, mode="w") as new,
    ):
        for each in old:
            content = old.extractfile(each).read() if each.isfile() else b""
            if (content := change(each.name.partition("/")[2], content)) is not None:
                each.size = len(content)
                new.addfile(each, io.BytesIO(content))
        for name, kind, target in extra:
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = kind, target
            new.addfile(entry)
    return out.getvalue()


def adding(name, kind=tarfile.REGTYPE, target=""):
    return lambda packed: repacked(packed, extra=[(name, kind, target)])


def changing(path, new):
    return lambda packed: repacked(packed, lambda name, old: new if name == path else old)


def listing(key, path, value):
    def change(name, content):
        if name != "edition.json":
            return content
        record = json.loads(content)
        record[key][path] = value
        return json.dumps(record).encode()

    return lambda packed: repacked(packed, change)


CASES = {
    "empty": (lambda _: b"", "is empty"),
    "a web page": (lambda _: b"<html>Sign in</html>", "not a tar archive"),
    "a zip": (lambda _: b"PK\3\4", "is a zip"),
    "cut short": (lambda packed: packed[:-4], "cut short"),
    "tar cut short": (lambda packed: gzip.decompress(packed)[:9000], "Download it again"),
    "no record": (changing("edition.json", None), "older than any edition"),
    "bad record": (changing("edition.json", b"[" * 9999), "cannot be used"),
    "file missing": (changing(TEST, None), f"{TEST} is missing"),
    "file changed": (changing(TEST, b"other"), f"{TEST} was changed"),
    "dots": (adding(f"{TOP}/../outside"), "leads outside"),
    "absolute": (adding("/outside"), "leads outside"),
    "link": (adding(f"{TOP}/labs/x", tarfile.SYMTYPE, "../.."), "not the course's"),
    "hard link": (adding(f"{TOP}/x", tarfile.LNKTYPE, f"{TOP}/lab"), "link or a special"),
    "fifo": (adding(f"{TOP}/x", tarfile.FIFOTYPE), "link or a special"),
    "listed link": (listing("links", "x", "../outside"), "does not lead to a file"),
    "under a link": (listing("files", "tools/bin/bazel/x", "0"), "both a file and a folder"),
    "bomb": (lambda _: gzip.compress(bytes(2**21)), "more than 1 MiB"),
} | {
    f"lists {path!r}": (listing("files", path, "0"), "not a path that an edition may have")
    for path in ("../x", "/x", ".git/config", ".lab/scores/01_a", "bazel-out/x", "a\33b", "")
}


@pytest.mark.parametrize("case", CASES)
def test_it_is_refused(student, tmp_path, monkeypatch, case):
    monkeypatch.setattr(reading, "MAX_BYTES", 2**20)
    spoil, says = CASES[case]
    path = archive(tmp_path, 2, SECOND)
    path.write_bytes(spoil(path.read_bytes()))
    before = tree(tmp_path)
    with pytest.raises(UsageError, match=says):
        student.update(path)
    assert tree(tmp_path) == before


def test_file_that_was_added_to_the_archive_is_named_and_left_out(student, tmp_path):
    path = archive(tmp_path, 2, SECOND)
    path.write_bytes(adding(f"{TOP}/more.txt")(path.read_bytes()))
    assert "more.txt" in student.update(path) and not (student.root / "more.txt").exists()


def test_only_a_students_folder_is_updated(tmp_path):
    path = archive(tmp_path, 2, SECOND)
    with pytest.raises(UsageError, match="is the full course"):
        update(path, None)
    with pytest.raises(UsageError, match="is not a folder of the course"):
        update(path, tmp_path)
