"""Carries out an update from its journal. It may be killed at any moment, and run again.

The journal is one zip, which appears in one step. It has every new file, the list of steps, and
this module as its __main__. While it exists, the folder's grader may be half old and half new. So
`lab` runs the journal itself to finish the update, and this module imports nothing of the course.
"""

import fcntl
import hashlib
import json
import os
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

JOURNAL = ".lab/update.pyz"
PYTHON = ".lab/update.python"  # a link to a Python that can run the journal
STEPS = "steps.json"


@contextmanager
def locked(root: Path) -> Iterator[None]:
    (root / ".lab").mkdir(exist_ok=True)
    with (root / ".lab/update.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print("lab: waiting for another ./lab update to finish", file=sys.stderr)
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def state_of(path: Path) -> str:
    """What is at that path, exactly. Empty if there is no file."""
    if path.is_symlink():
        return f"link to {path.readlink()}"
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else ""


def write(path: Path, content: bytes, *, link: bool = False) -> None:
    """The path has the old content or the new, and never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = _draft_of(path)
    draft.unlink(missing_ok=True)
    if link:
        draft.symlink_to(os.fsdecode(content))
    else:
        mode = 0o777 if content.startswith(b"#!") else 0o666
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    draft.replace(path)


def finish(root: Path) -> None:
    """Does nothing if no update is under way. The caller holds the lock."""
    if (root / JOURNAL).exists():
        _take_steps(root)
        (root / JOURNAL).unlink()
    (root / PYTHON).unlink(missing_ok=True)


def _take_steps(root: Path) -> None:
    afterwards = []
    with zipfile.ZipFile(root / JOURNAL) as journal:
        plan = json.loads(journal.read(STEPS))
        for number, step in enumerate(plan["steps"]):
            name, path = step["path"], root / step["path"]
            now = state_of(path)
            if now and now not in (step["before"], step["after"]):
                said = f"You changed {name} while the update was under way."
                if step["is_work"]:
                    with suppress(FileNotFoundError):
                        _draft_of(path).unlink()
                    afterwards.append(f"{said} It is as you left it, and may lack the changes.")
                    continue
                copy = _keep(path, root / plan["kept"] / name)
                afterwards.append(f"{said} Your version is {copy.relative_to(root)}.")
            if not step["after"]:
                _remove(root, path)
            elif now != step["after"]:
                write(path, journal.read(str(number)), link=step["is_link"])
    print(plan["summary"], *afterwards, sep="\n", flush=True)


def _draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.updating")


def _keep(path: Path, copy: Path) -> Path:
    names = (copy.with_name(f"{copy.name}.{number}") for number in count(2))
    free = next(each for each in names if state_of(each) in ("", state_of(path)))
    is_link = path.is_symlink()
    write(free, os.fsencode(path.readlink()) if is_link else path.read_bytes(), link=is_link)
    return free


def _remove(root: Path, path: Path) -> None:
    """Folders that this leaves empty go too."""
    if state_of(path):
        path.unlink()
    for folder in path.relative_to(root).parents[:-1]:
        with suppress(OSError):
            (root / folder).rmdir()


def _main() -> int:
    root = Path(sys.argv[1])
    try:
        with locked(root):
            finish(root)
    except OSError as error:
        said = f"the update stopped at {error.filename or root}: {error.strerror}"
        print(f"lab: {said}. Put that right, and run ./lab update again.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nlab: interrupted", file=sys.stderr)
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(_main())
