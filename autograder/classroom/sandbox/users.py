"""For root: a user id that nothing else has, lent for one job."""

import os
import pwd
import secrets
import shutil
import signal
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from autograder.classroom.sandbox.stage import FOR_OTHER_USERS
from autograder.system import procfs

_IDS = range(50_000, 60_000)  # A container may have no ids above 65,535.


@contextmanager
def borrowed_user() -> Iterator[tuple[int, Path]]:
    """Yields the id, and a folder that is only its own. Making that folder is what reserves it."""
    while True:
        user = secrets.choice(_IDS)
        folder = FOR_OTHER_USERS / f"user-{user}"
        if not _has_account(user) and not procfs.processes_of(user):
            with suppress(FileExistsError):
                folder.mkdir(0o700)
                break
    try:
        os.chown(folder, user, user)
        yield user, folder
    finally:
        while left := procfs.processes_of(user):  # The job started every one of them.
            for pid in left:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        shutil.rmtree(folder, ignore_errors=True)


def open_to_others(path: Path) -> bool:
    path = path.resolve()
    if not path.exists():
        return False
    way_in = all(folder.stat().st_mode & stat.S_IXOTH for folder in path.parents)
    return way_in and bool(path.stat().st_mode & (stat.S_IXOTH | stat.S_IROTH))


def _has_account(user: int) -> bool:
    with suppress(KeyError):
        return bool(pwd.getpwuid(user))
    return False
