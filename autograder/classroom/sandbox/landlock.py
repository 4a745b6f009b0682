"""Landlock, with which any process may give up its access to files (Linux 5.13 and later)."""

import os
import struct
from collections.abc import Iterable
from contextlib import suppress

from autograder.system import kernel

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION, _PATH_BENEATH = 1, 1
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_FOLDER, _TRUNCATE = 1, 2, 4, 8, 1 << 14
_RIGHTS_IN_VERSION = {1: 13, 2: 14, 3: 15}


def version() -> int:
    """0 if this kernel has none."""
    with suppress(OSError):
        return kernel.syscall(_CREATE_RULESET, None, 0, _ASK_VERSION)
    return 0


def confine(readable: Iterable[str], writable: Iterable[str]) -> None:
    """From now on, this process and its descendants can open only what is under these paths."""
    everything = (1 << _RIGHTS_IN_VERSION[min(version(), 3)]) - 1
    rights = dict.fromkeys(readable, _EXECUTE | _READ_FILE | _READ_FOLDER)
    rights |= dict.fromkeys(writable, everything)
    ruleset = kernel.syscall(_CREATE_RULESET, struct.pack("Q", everything), 8, 0)
    for path in filter(os.path.exists, rights):
        fitting = -1 if os.path.isdir(path) else _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
        handle = os.open(path, os.O_PATH)
        rule = struct.pack("=Qi", rights[path] & fitting, handle)
        kernel.syscall(_ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)
        os.close(handle)
    kernel.syscall(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
