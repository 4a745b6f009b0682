"""The system calls that Python's library lacks."""

import ctypes
import errno
import os
import struct

_libc = ctypes.CDLL(None, use_errno=True)

PR_SET_PDEATHSIG = 1
PR_SET_DUMPABLE = 4
PR_SET_CHILD_SUBREAPER = 36
PR_SET_NO_NEW_PRIVS = 38
PR_SET_THP_DISABLE = 41

IORING_SETUP_SINGLE_ISSUER, IORING_SETUP_DEFER_TASKRUN = 1 << 12, 1 << 13

_ADDR_NO_RANDOMIZE, _ASK_PERSONALITY = 0x40000, 0xFFFFFFFF

_IO_URING_SETUP, _IO_URING_ENTER = 425, 426
_IO_URING_PARAMS_BYTES, _FLAGS_AT, _FEATURES_AT, _FEAT_RSRC_TAGS = 120, 8, 20, 1 << 10
_MS_REC, _MS_PRIVATE, _MS_NO_SUID_DEV_EXEC = 0x4000, 0x40000, 0xE


def _checked(result: int) -> int:
    if result == -1:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number))
    return result


def prctl(option: int, value: int) -> None:
    _checked(_libc.prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0))))


def fix_addresses() -> None:
    """For the programs that this process will run, if it is allowed. Docker does not allow it.

    GCC 14's ThreadSanitizer cannot start among addresses as random as Ubuntu's and Arch's.
    """
    _libc.personality(_libc.personality(ctypes.c_ulong(_ASK_PERSONALITY)) | _ADDR_NO_RANDOMIZE)


def ptrace(request: int, tid: int, address: int = 0, data: int = 0) -> None:
    _checked(_libc.ptrace(request, tid, ctypes.c_long(address), ctypes.c_long(data)))


def tgkill(pid: int, tid: int, number: int) -> None:
    _checked(_libc.tgkill(pid, tid, number))


def syscall(number: int, *arguments: int | bytes | None) -> int:
    words = (ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)
    return _checked(_libc.syscall(ctypes.c_long(number), *words))


def try_io_uring(entries: int, flags: int = 0) -> None:
    """Makes a ring and enters it. Raises OSError, with ENOSYS if it is older than Linux 5.13's."""
    parameters = bytearray(_IO_URING_PARAMS_BYTES)
    struct.pack_into("I", parameters, _FLAGS_AT, flags)
    shared = (ctypes.c_char * len(parameters)).from_buffer(parameters)
    ring = syscall(_IO_URING_SETUP, entries, ctypes.addressof(shared))
    try:
        syscall(_IO_URING_ENTER, ring, 0, 0, 0, None, 0)
    finally:
        os.close(ring)
    if not struct.unpack_from("I", parameters, _FEATURES_AT)[0] & _FEAT_RSRC_TAGS:
        raise OSError(errno.ENOSYS, "io_uring is too old")


def make_mounts_private() -> None:
    """As `mount --make-rprivate /`. Only for a process with a mount namespace of its own."""
    _checked(_libc.mount(None, b"/", None, ctypes.c_ulong(_MS_REC | _MS_PRIVATE), None))


def mount_procfs() -> None:
    """Likewise, and in a PID namespace of its own."""
    _checked(_libc.mount(b"proc", b"/proc", b"proc", ctypes.c_ulong(_MS_NO_SUID_DEV_EXEC), None))
