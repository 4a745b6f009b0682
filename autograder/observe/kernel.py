"""The system calls that Python's library lacks."""

import ctypes
import os

_libc = ctypes.CDLL(None, use_errno=True)

PR_SET_PDEATHSIG = 1
PR_SET_DUMPABLE = 4
PR_SET_CHILD_SUBREAPER = 36
PR_SET_NO_NEW_PRIVS = 38

_IO_URING_SETUP, _IO_URING_PARAMS_BYTES = 425, 120
_MS_REC, _MS_PRIVATE = 0x4000, 0x40000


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


def syscall(number: int, *arguments: int | bytes | None) -> int:
    words = (ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)
    return _checked(_libc.syscall(ctypes.c_long(number), *words))


def io_uring_setup(entries: int) -> int:
    """Returns the descriptor of a new ring."""
    parameters = ctypes.create_string_buffer(_IO_URING_PARAMS_BYTES)
    return _checked(_libc.syscall(*map(ctypes.c_long, (_IO_URING_SETUP, entries)), parameters))


def make_mounts_private() -> None:
    """As `mount --make-rprivate /`. Only for a process with a mount namespace of its own."""
    _checked(_libc.mount(None, b"/", None, ctypes.c_ulong(_MS_REC | _MS_PRIVATE), None))
