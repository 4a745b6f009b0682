"""The two system calls that Python's library lacks."""

import ctypes
import os

_libc = ctypes.CDLL(None, use_errno=True)

PR_SET_PDEATHSIG = 1
PR_SET_CHILD_SUBREAPER = 36


def _checked(result: int) -> int:
    if result == -1:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number))
    return result


def prctl(option: int, value: int) -> None:
    _checked(_libc.prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0))))


def ptrace(request: int, tid: int, address: int = 0, data: int = 0) -> None:
    _checked(_libc.ptrace(request, tid, ctypes.c_long(address), ctypes.c_long(data)))


def tgkill(pid: int, tid: int, number: int) -> None:
    _checked(_libc.tgkill(pid, tid, number))
