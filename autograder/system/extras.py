"""Tools that few people need, each installed from its list in tools/ when it is first wanted."""

import site
import subprocess
from pathlib import Path

from autograder.errors import Unavailable
from autograder.paths import ROOT

_INSTALL = 'LAB_ROOT=$0; source "$0/tools/setup.sh"; "$@"; echo "$REPLY"'


def _install(function: str, listed: str, *more: Path) -> Path:
    command: list[str | Path] = ["bash", "-euo", "pipefail", "-c", _INSTALL, ROOT, function]
    done = subprocess.run(
        [*command, ROOT / listed, *more], stdout=subprocess.PIPE, text=True, check=False
    )
    if done.returncode:
        raise Unavailable(f"{listed} could not be installed.")
    return Path(done.stdout.strip())


def installed(name: str) -> Path:
    """The environment of tools/NAME.yml."""
    return _install("environment_for", f"tools/{name}.yml")


def installed_for_x86(name: str) -> Path:
    """For programs that will run on another machine."""
    return _install("x86_environment_for", f"tools/{name}.yml")


def node_with(name: str) -> list[str | Path]:
    """The command for a Node that can require() the packages of tools/NAME.npm."""
    node = installed("peers")
    modules = _install("node_modules_for", f"tools/{name}.npm", node)
    return ["env", f"NODE_PATH={modules}", node / "bin/node"]


def make_importable(name: str) -> None:
    """Its Python is the course's version, so its packages can be used in this process."""
    site.addsitedir(str(installed(name) / "lib/python3.12/site-packages"))
