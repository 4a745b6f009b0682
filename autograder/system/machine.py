"""What this machine allows. Each `require_` function raises Unavailable, with the remedy.

Every remedy is worded here, so that a check and `./lab doctor` give the same advice.
"""

import os
import resource
import subprocess
from functools import cache
from pathlib import Path

from autograder.errors import Unavailable
from autograder.system.trace import STRACE

FULL_GRADE_DESCRIPTORS = 10_200
FULL_GRADE_SIGNALS = 2000

PTRACE_REMEDY = (
    "In a container, start it with --cap-add=SYS_PTRACE. Elsewhere, `sysctl "
    "kernel.yama.ptrace_scope` must be 0 or 1. It also fails under a debugger, another strace, or "
    "an emulator such as Rosetta."
)
EMULATION_REMEDY = (
    "On a Mac with Apple Silicon, use an Arm container or VM, and not an x86-64 one. On Arm, "
    "counting also needs ptrace."
)
SANITIZER_REMEDY = (
    "Lift any `ulimit -v`, and unset LD_PRELOAD. In Docker, add --security-opt seccomp=unconfined. "
    "If that is not it, run `sudo sysctl vm.mmap_rnd_bits=28`."
)
COMPILER_REMEDY = (
    "See that the disk has room. If it has, delete the course's cache folder, and the next ./lab "
    "will install the compiler again."
)
WINE_REMEDY = (
    "On Debian or Ubuntu, run `sudo apt install --no-install-recommends wine wine64`. The lab is "
    "known to work with Wine 8 and 10. If yours is in an unusual place, set LAB_WINE to its "
    "`wine` program."
)
DESCRIPTOR_REMEDY = (
    "Raise `nofile` in /etc/security/limits.conf and log in again, or start the container with "
    "--ulimit nofile=20000."
)
PROCFS_REMEDY = "Use a kernel built with CONFIG_PROC_CHILDREN, as most are."
LOOPBACK_REMEDY = "Bring `lo` up. The grader needs all of 127.0.0.0/8, with no firewall on it."
IO_URING_KERNEL_REMEDY = "Use Linux 5.13 or later, built with CONFIG_IO_URING, and no emulator."
IO_URING_SYSCTL_REMEDY = "Run `sudo sysctl kernel.io_uring_disabled=0`."
IO_URING_SECCOMP_REMEDY = (
    "Docker's default seccomp profile forbids io_uring: start the container with a profile that "
    "allows it, or with --security-opt seccomp=unconfined."
)
IO_URING_OTHER_REMEDY = (
    "Raise `ulimit -l`, and look in `dmesg` for a refusal by SELinux or AppArmor."
)
SOCKET_DIAG_REMEDY = "Run `sudo modprobe tcp_diag`, or use a kernel built with CONFIG_INET_DIAG."
SIGNAL_REMEDY = (
    "Raise `ulimit -i`, or end whichever of your processes is letting its signals pile up: the "
    "limit is on all of them together."
)
NAMESPACE_REMEDY = (
    "Ubuntu 24.04 restricts them with AppArmor: `sudo sysctl "
    "kernel.apparmor_restrict_unprivileged_userns=0` lifts that, for every program. Docker's "
    "default profiles forbid them: start the container with --security-opt seccomp=unconfined "
    "--security-opt apparmor=unconfined --security-opt systempaths=unconfined. Elsewhere, `sysctl "
    "user.max_user_namespaces` must be above 0."
)
WINDOWS_DRIVE_REMEDY = "Clone the course again in your Linux home folder (`cd ~`)."


@cache
def tracing_fault() -> str:
    """Why strace cannot trace a child, in its own words; or nothing, if it can."""
    probe = [str(STRACE), "--output=/dev/null", str(STRACE), "--version"]
    done = subprocess.run(probe, capture_output=True, text=True, errors="replace", check=False)
    if not done.returncode:
        return ""
    said = done.stderr.replace(f"{STRACE}: ", "").splitlines()
    refusals = [line for line in said if "PTRACE_" in line] or said
    return refusals[0] if refusals else f"status {done.returncode}"


def can_trace() -> bool:
    return not tracing_fault()


def require_tracing() -> None:
    if not can_trace():
        raise Unavailable(
            f"This check watches system calls, and ptrace is forbidden. {PTRACE_REMEDY}"
        )


def require_procfs() -> None:
    if not Path(f"/proc/self/task/{os.getpid()}/children").exists():
        raise Unavailable(
            "The grader finds a server's processes in /proc/PID/task/TID/children, which is "
            f"missing. {PROCFS_REMEDY}"
        )


def raise_descriptor_limit() -> int:
    """Lets this process open as many descriptors as it is allowed to, and returns how many."""
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    return hard


def require_descriptors(count: int) -> None:
    if (limit := raise_descriptor_limit()) < count:
        raise Unavailable(
            f"This check needs {count:,} descriptors, and the hard limit (`ulimit -Hn`) is "
            f"{limit:,}. {DESCRIPTOR_REMEDY}"
        )
