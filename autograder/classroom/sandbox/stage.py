"""Copies of the tools and the grader, with nothing secret among them, for a sandbox to run."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from autograder.classroom.records import Files
from autograder.classroom.sandbox.confinement import TOOL_FOLDERS
from autograder.model.digests import digest
from autograder.paths import ENVIRONMENT, cache_folder, mingw_folder

# Root's cache is in a folder that no other user can enter.
FOR_OTHER_USERS = Path("/var/cache/event-loop-labs-sandbox")
_PRECOMPILED = "libexec/precompiled"  # as in labs/common/building/compile.sh


@dataclass(frozen=True)
class Stage:
    tools: Path
    grader: Path

    @property
    def mingw(self) -> Path:
        """It exists only once a Windows lab has been built or graded."""
        return self.tools.with_name(mingw_folder().name)

    def add_mingw(self) -> None:
        def mirror(draft: Path) -> None:
            shutil.copytree(
                mingw_folder(), draft, symlinks=True, copy_function=_link, dirs_exist_ok=True
            )

        _once(self.mingw, mirror)

    def add_precompiled_headers(self) -> None:
        """The compiler makes these on first use, so a copy of the tools may lack some."""
        if self.tools == ENVIRONMENT:
            return
        for header in ENVIRONMENT.glob(f"{_PRECOMPILED}/*/*.gch"):
            folder = self.tools / header.parent.relative_to(ENVIRONMENT)
            with suppress(OSError):  # Without it, compiling is only slower.
                folder.parent.mkdir(exist_ok=True)
                folder.parent.chmod(0o755)
                _once(folder, partial(_link_into, header))


def set_stage(grader: Files, *, for_others: bool) -> Stage:
    home = FOR_OTHER_USERS if for_others else cache_folder() / "sandbox"
    home.mkdir(parents=True, exist_ok=True)
    home.chmod(0o755)
    tools = ENVIRONMENT
    if for_others:
        tools = home / ENVIRONMENT.name
        _once(tools, lambda draft: _mirror_tools(draft, tools))
    copy = home / f"grader-{digest(grader)}"
    _once(copy, lambda draft: _write(grader, draft))
    return Stage(tools, copy)


def _once(folder: Path, fill: Callable[[Path], None]) -> None:
    if folder.exists():
        return
    with tempfile.TemporaryDirectory(prefix="draft-", dir=folder.parent) as scratch:
        draft = Path(scratch) / folder.name
        mask = os.umask(0o022)
        try:
            draft.mkdir()
            fill(draft)
            draft.rename(folder)
        except OSError:
            if not folder.exists():  # If it does, another grader got there first.
                raise
        finally:
            os.umask(mask)


def _write(files: Files, folder: Path) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    # Every job imports it, and none may write beside it.
    compiling = [sys.executable, "-I", "-m", "compileall", "-q", "-s", str(folder), str(folder)]
    subprocess.run(compiling, capture_output=True, check=False)


def _mirror_tools(draft: Path, final: Path) -> None:
    unused = shutil.ignore_patterns("jvm", "bazel*", "precompiled")
    for name in TOOL_FOLDERS:
        shutil.copytree(
            ENVIRONMENT / name, draft / name, symlinks=True, ignore=unused, copy_function=_link
        )
    for specs in draft.glob("lib/gcc/*/*/*specs"):  # GCC finds all else from its own path.
        content = specs.read_bytes().replace(bytes(ENVIRONMENT), bytes(final))
        specs.unlink()
        specs.write_bytes(content)


def _link_into(file: Path, folder: Path) -> None:
    _link(str(file), str(folder / file.name))


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:  # It is on another file system.
        shutil.copy2(source, target)
