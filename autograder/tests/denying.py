"""Takes system calls away from a command and all that it starts, as a container's profile does.

`denying(...)` is a command to put in front of another. It runs this file, which installs a seccomp
filter and then becomes that other command.
"""

import ctypes
import errno
import os
import signal
import struct
import sys

_CLONE_NEWUSER, _CLONE_NEWNET, _PTRACE_SINGLESTEP, _AF_NETLINK = 0x10000000, 0x40000000, 9, 16
_LOAD, _EQUALS, _HAS_BITS, _RETURN = 0x20, 0x15, 0x45, 0x06  # classic BPF
_NUMBER, _FIRST_ARGUMENT = 0, 16  # offsets in seccomp_data
_ALLOW, _FAIL, _KILL = 0x7FFF0000, 0x00050000, 0x80000000
_PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS, _MODE_FILTER = 22, 38, 2
_CLONE3 = 435

_X86_64 = {"clone": 56, "connect": 42, "mount": 165, "ptrace": 101, "socket": 41, "unshare": 272}
_ARM = {"clone": 220, "connect": 203, "mount": 40, "ptrace": 117, "socket": 198, "unshare": 97}
_N, _RENAMES = (_ARM, (38, 276)) if os.uname().machine == "aarch64" else (_X86_64, (82, 264, 316))

# The calls' numbers, each perhaps with a test of the call's first argument.
CALLS = {
    "connect": [(_N["connect"], None)],
    "io_uring_enter": [(426, None)],
    "io_uring_setup": [(425, None)],
    "landlock": [(444, None)],
    "mount": [(_N["mount"], None)],
    "netlink": [(_N["socket"], (_EQUALS, _AF_NETLINK))],
    "network_namespaces": [(_N["unshare"], (_HAS_BITS, _CLONE_NEWNET))],
    "ptrace": [(_N["ptrace"], None)],
    "single_step": [(_N["ptrace"], (_EQUALS, _PTRACE_SINGLESTEP))],
    "rename": [(number, None) for number in _RENAMES],
    "user_namespaces": [(_N[name], (_HAS_BITS, _CLONE_NEWUSER)) for name in ("unshare", "clone")],
}


def denying(*names, error="EPERM"):
    """`names` are keys of CALLS. `error` is an errno's name, or SIGSYS to kill the caller."""
    return [sys.executable, "-I", __file__, ",".join(names), error]


def _rule(number, test, action):
    tests = [(_LOAD, 0, 0, _FIRST_ARGUMENT), (test[0], 0, 1, test[1])] if test else []
    return [
        (_LOAD, 0, 0, _NUMBER),
        (_EQUALS, 0, len(tests) + 1, number),
        *tests,
        (_RETURN, 0, 0, action),
    ]


def _install(names, error):
    action = _KILL if error == "SIGSYS" else _FAIL | getattr(errno, error)
    steps = [step for name in names for call in CALLS[name] for step in _rule(*call, action)]
    if "user_namespaces" in names:
        # A filter cannot see clone3's flags. ENOSYS makes glibc fall back on clone.
        steps += _rule(_CLONE3, None, _FAIL | errno.ENOSYS)
    steps.append((_RETURN, 0, 0, _ALLOW))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = ctypes.create_string_buffer(struct.pack("HP", len(steps), ctypes.addressof(code)))
    libc = ctypes.CDLL(None, use_errno=True)
    for arguments in (
        (_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
        (_PR_SET_SECCOMP, _MODE_FILTER, ctypes.addressof(program), 0, 0),
    ):
        if libc.prctl(*map(ctypes.c_ulong, arguments)):
            raise OSError(ctypes.get_errno(), "cannot install a seccomp filter")


if __name__ == "__main__":
    _install(sys.argv[1].split(","), sys.argv[2])
    # Python ignores these, and the command would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execvp(sys.argv[3], sys.argv[3:])
