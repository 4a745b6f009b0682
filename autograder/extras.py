"""Tools that few people need, each installed from its list in tools/ when it is first wanted."""

import site
import subprocess
from pathlib import Path

from autograder.course import ROOT
from autograder.errors import Unavailable

_INSTALL = (
    'LAB_ROOT=$0; source "$0/tools/setup.sh"; environment_for "$0/tools/$1.yml"; echo "$REPLY"'
)


def installed(name: str) -> Path:
    """The environment of tools/NAME.yml."""
    command = ["bash", "-euo", "pipefail", "-c", _INSTALL, str(ROOT), name]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        raise Unavailable(f"tools/{name}.yml could not be installed.")
    return Path(done.stdout.strip())


def make_importable(name: str) -> None:
    """Its Python is the course's version, so its packages can be used in this process."""
    site.addsitedir(str(installed(name) / "lib/python3.12/site-packages"))
