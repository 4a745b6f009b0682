"""Fits the handouts and the manual to an edition that has only some of the labs."""

import os
import re
from collections.abc import Collection
from pathlib import Path

_COMMANDS = re.compile(r"^( *)```sh\n.*?^ *```\n", re.MULTILINE | re.DOTALL)
_LAB_IN_A_COMMAND = re.compile(r"(?:\./lab [a-z]+ +|labs/)(\d\d)(?!\d)")
# Code is matched too, so that a lambda in it is not taken for a link.
_CODE_OR_LINK = re.compile(
    r"(?P<code>`+).+?(?P=code)|\[(?P<text>[^\]]+)\]\((?!\w+:)(?P<path>[^)#]+)[^)]*\)", re.DOTALL
)


def fitted(page: Path, text: str, numbers: Collection[str], paths: Collection[Path]) -> str:
    """`numbers` are those of the edition's labs, and `paths` its files and folders."""

    def runnable(block: re.Match[str]) -> str:
        if not (absent := sorted(set(_LAB_IN_A_COMMAND.findall(block[0])) - set(numbers))):
            return block[0]
        return (
            f"{block[1]}> Your edition of the course does not have lab {' or '.join(absent)}. Skip "
            f"the steps of this experiment,\n{block[1]}> and only read what it shows.\n"
        )

    def linked(found: re.Match[str]) -> str:
        stays = found["code"] or Path(os.path.normpath(page.parent / found["path"])) in paths
        return found[0] if stays else found["text"]

    return _CODE_OR_LINK.sub(linked, _COMMANDS.sub(runnable, text))
