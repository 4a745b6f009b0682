"""The compiler for a lab whose programs are for Windows. It is installed on first use."""

from autograder.errors import Unavailable
from autograder.model.lab import Lab
from autograder.paths import mingw_folder
from autograder.system import extras, probes

TARGET = "x86_64-w64-mingw32"
COMPILER = f"{TARGET}-g++"


def obstacle(lab: Lab) -> str:
    """Why there is no use in building the lab here, with the remedy; or nothing."""
    try:
        probes.require(["wine"] * lab.is_for_windows)
    except Unavailable as reason:
        return str(reason)
    return ""


def is_installed() -> bool:
    return (mingw_folder() / ".complete").exists()


def prepare(lab: Lab) -> None:
    """Raises Unavailable, before it installs anything, if the lab's programs could not be run."""
    if reason := obstacle(lab):
        raise Unavailable(reason)
    if lab.is_for_windows and not is_installed():
        extras.installed("mingw")
