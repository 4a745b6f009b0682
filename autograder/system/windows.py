"""Runs a Windows program under Wine.

Wine keeps a Windows machine in a folder, its prefix. It would fill a new one with 700 MB, and start
half a dozen services in it. A console program with sockets needs none of that. So each run has an
empty prefix of its own, in which Wine loads its DLLs from where they are installed. No two runs
share a wineserver, which is the process that plays Windows's kernel.
"""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from autograder.system import kernel, procfs

# The programs that would set up the prefix, open a window, or fetch and install something.
_NEVER = "wineboot.exe,explorer.exe,conhost.exe,winedbg.exe,winemenubuilder.exe,mscoree,mshtml="


def loader() -> str:
    """tools/setup.sh finds it."""
    return os.environ.get("LAB_WINE", "")


def has_wine() -> bool:
    return os.access(loader(), os.X_OK)


def wine_folders() -> list[Path]:
    """All of Wine that is outside /usr/bin and /usr/lib."""
    top = Path(loader()).parent.parent
    if top in {Path("/usr"), Path("/usr/lib")}:
        return [Path("/usr/share/wine")]
    return [top / name for name in ("bin", "lib", "lib64", "share/wine")]


class Prefix:
    """A Windows machine for one run of one program."""

    def __init__(self, folder: Path, program: Path) -> None:
        self._folder, self._program = folder, program
        self.drive_c = folder / "drive_c"
        (self.drive_c / "windows/system32").mkdir(parents=True)
        (folder / "dosdevices").mkdir()
        (folder / "dosdevices/c:").symlink_to(self.drive_c)
        (folder / "dosdevices/z:").symlink_to("/")
        (self.drive_c / "server.exe").symlink_to(program.absolute())
        (self.drive_c / "windows/system32/wineboot.exe").touch()
        self.command = [loader(), "C:\\server.exe"]

    @property
    def environment(self) -> dict[str, str]:
        """It is complete. None of the user's settings, displays or folders is in it."""
        return {
            "HOME": str(self._folder),
            "LAB_PROGRAM": str(self._program),  # It cannot learn that from its link.
            "LC_ALL": "C.UTF-8",
            "PATH": "/usr/bin:/bin",
            "WINEBOOTSTRAPMODE": "1",  # A DLL need not have a copy in the prefix.
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": _NEVER,
            "WINEPREFIX": str(self._folder),
            # Debian 13's Wine aborts if this is set. So it is only for a sandbox that has no /tmp.
            **({} if _can_write("/tmp") else {"TMPDIR": str(self._folder)}),
        }

    def remove_socket(self) -> None:
        """A wineserver that has ended leaves the folder of its socket, outside the prefix."""
        with suppress(OSError):
            found, user = self._folder.stat(), os.getuid()
            for parent in (f"/tmp/.wine-{user}", f"/run/user/{user}/wine"):
                name = f"server-{found.st_dev:x}-{found.st_ino:x}"
                shutil.rmtree(Path(parent, name), ignore_errors=True)
            # With no /run/user, Debian's Wine makes up a name, and writes it here.
            name = (self._folder / "wineserver").read_text(errors="replace")
            if re.fullmatch(r"wine-\w{6}", name):
                shutil.rmtree(Path("/tmp", name), ignore_errors=True)


def _can_write(folder: str) -> bool:
    """os.access() knows nothing of Landlock."""
    with suppress(OSError), tempfile.NamedTemporaryFile(dir=folder):
        return True
    return False


def run(
    program: Path,
    arguments: Sequence[str] = (),
    env: Mapping[str, str] | None = None,
    *,
    capture: bool = False,
    seconds: float | None = None,
) -> subprocess.CompletedProcess[str]:
    """As subprocess.run does. However the program ends, its wineserver ends too."""
    kernel.prctl(kernel.PR_SET_CHILD_SUBREAPER, 1)  # A wineserver detaches itself.
    strangers = set(procfs.children(os.getpid()))
    with (
        tempfile.TemporaryDirectory(prefix="lab-") as folder,
        # A wineserver would keep a pipe open for some seconds more.
        tempfile.TemporaryFile("w+", errors="replace") as output,
        tempfile.TemporaryFile("w+", errors="replace") as errors,
    ):
        prefix = Prefix(Path(folder), program)
        try:
            status = subprocess.call(
                [*prefix.command, *arguments],
                env={**prefix.environment, **(env or {})},
                stdin=subprocess.DEVNULL,
                stdout=output if capture else None,
                stderr=errors if capture else None,
                timeout=seconds,
                start_new_session=True,  # Ctrl-C comes here, and not to Wine.
                preexec_fn=lambda: kernel.prctl(kernel.PR_SET_PDEATHSIG, signal.SIGKILL),
            )
        finally:
            while left := set(procfs.children(os.getpid())) - strangers:
                for pid in left:
                    with suppress(ProcessLookupError, ChildProcessError):
                        os.kill(pid, signal.SIGKILL)
                        os.waitpid(pid, 0)
            prefix.remove_socket()
            kernel.prctl(kernel.PR_SET_CHILD_SUBREAPER, 0)  # or it would adopt Bazel's server next
        output.seek(0)
        errors.seek(0)
        return subprocess.CompletedProcess(arguments, status, output.read(), errors.read())
