"""With one thing really taken away, `./lab doctor` says so, and says the same of all the rest."""

import errno
import re
import subprocess
import sys
from pathlib import Path

import pytest

from autograder.course.labs import find_lab
from autograder.paths import ROOT
from autograder.system import machine, probes
from autograder.tests.denying import denying
from autograder.tests.workspace import Workspace, limited, needing

pytestmark = pytest.mark.integration

NEEDED = {"tracing", "stepping", "asan", "tsan", "descriptors", "procfs", "loopback"}
FOR_ONE_LAB = {"signal_queue", "io_uring", "socket_diag"}


def examine(before=()):
    """The exit status, and by name each line with what is under it."""
    done = Workspace(ROOT).lab("doctor", before=before)  # It changes nothing, so needs no copy.
    assert not done.stderr
    assert max(map(len, done.stdout.splitlines())) <= 80
    assert "\x1b" not in done.stdout
    found = re.findall(r"^([✓✗] (\w+).*(?:\n  .*)*)", done.stdout, re.MULTILINE)
    return done.returncode, {name: " ".join(text.split()) for text, name in found}


@pytest.fixture(scope="module")
def usual():
    return examine()


@pytest.fixture
def lacks(usual):
    def check(before, names, remedy, besides=()):
        """Returns what is said of the first name. `besides` fail too, with other remedies."""
        status, lines = examine(before)
        for name in names:
            assert re.fullmatch(
                f"✗ .* Seen .+ Affects .+ Remedy .*{re.escape(remedy)}", lines[name]
            )
        marks = {name: line[0] for name, line in usual[1].items()}
        marks |= dict.fromkeys([*names, *besides], "✗")
        if (NEEDED - {"descriptors"}) & set(names):
            del marks["real_check"]
        assert {name: line[0] for name, line in lines.items()} == marks
        assert status == (3 if (NEEDED | FOR_ONE_LAB) & set(names) else usual[0])
        return lines[names[0]]

    return check


def test_machine_that_can_run_the_self_test_is_well(usual):
    status, lines = usual
    needed = {name for name, line in lines.items() if "needs this)" not in line}
    assert needed == NEEDED | FOR_ONE_LAB | {"real_check"}
    assert lines["real_check"].startswith("✓")
    assert [lines[name] for name in NEEDED if not lines[name].startswith("✓")] == []
    assert status == (0 if all(lines[name].startswith("✓") for name in FOR_ONE_LAB) else 3)


def test_no_ptrace(lacks):
    said = lacks(denying("ptrace"), ["tracing", "stepping"], machine.PTRACE_REMEDY)
    assert "Operation not permitted" in said


def test_tracing_without_stepping(lacks):
    assert "EPERM" in lacks(denying("single_step"), ["stepping"], machine.PTRACE_REMEDY)


def test_small_address_space(lacks):
    said = lacks(limited("-v 8000000"), ["asan", "tsan"], machine.SANITIZER_REMEDY)
    assert "AddressSanitizer failed to allocate" in said


def test_sanitizer_that_runs_and_reports_nothing(lacks, tmp_path):
    # The grader sets TSAN_OPTIONS, but the runtime also asks the program for its defaults.
    source, library = tmp_path / "quiet.cc", tmp_path / "quiet.so"
    source.write_text('extern "C" const char* __tsan_default_options() { return "report_bugs=0"; }')
    compiler = Path(sys.executable).with_name("g++")
    subprocess.run([compiler, "-shared", "-fPIC", source, "-o", library], check=True)
    # ASan, for its part, will not start behind another library.
    said = lacks(["env", f"LD_PRELOAD={library}"], ["tsan", "asan"], machine.SANITIZER_REMEDY)
    assert "A planted race was not reported" in said


def test_one_descriptor_too_few(lacks):
    assert "is 10,199" in lacks(limited("-n 10199"), ["descriptors"], machine.DESCRIPTOR_REMEDY)


def test_just_enough_descriptors_behind_a_low_soft_limit(usual):
    assert examine(limited("-n 10200", "-Sn 1024")) == usual


def test_no_loopback(lacks):
    before = denying("connect", error="ENETUNREACH")
    assert "ENETUNREACH" in lacks(before, ["loopback", "socket_diag"], machine.LOOPBACK_REMEDY)


def test_no_list_of_children(lacks):
    if subprocess.run(["unshare", "-Urm", "true"], capture_output=True, check=False).returncode:
        pytest.skip("hiding a part of /proc takes a mount namespace")
    hidden = ["unshare", "-Urm", "sh", "-c", 'mount -t tmpfs none /proc/$$/task && exec "$@"', "sh"]
    # The kernel lets nobody mount a new /proc while a part of the old one is covered.
    assert "ENOENT" in lacks(hidden, ["procfs"], machine.PROCFS_REMEDY, besides=["namespaces"])


@pytest.mark.parametrize(
    ("error", "remedy"),
    [
        ("EPERM", machine.IO_URING_SECCOMP_REMEDY),
        ("SIGSYS", machine.IO_URING_SECCOMP_REMEDY),
        ("ENOSYS", machine.IO_URING_KERNEL_REMEDY),
    ],
    ids=["EPERM", "SIGSYS", "ENOSYS"],
)
def test_no_io_uring(lacks, error, remedy):
    needing(find_lab("08"))
    before = [*limited("-c 0"), *denying("io_uring_setup", error=error)]
    said = lacks(before, ["io_uring"], remedy)
    assert error in said and "Lab 08 is unavailable" in said


def test_ring_that_can_be_made_and_not_entered(lacks):
    needing(find_lab("08"))
    lacks(denying("io_uring_enter"), ["io_uring"], machine.IO_URING_SECCOMP_REMEDY)


def test_no_report_on_connections(lacks):
    assert "EPERM" in lacks(denying("netlink"), ["socket_diag"], machine.SOCKET_DIAG_REMEDY)


def test_small_signal_queue(lacks):
    assert "Lab 07" in lacks(limited("-i 100"), ["signal_queue"], machine.SIGNAL_REMEDY)


def test_io_uring_sysctl_is_told_from_a_filter():
    # The sysctl is the whole machine's, so no test may set it.
    lack = probes.explain_io_uring(errno.EPERM, disabled=2, filtered=False)
    assert "kernel.io_uring_disabled is 2" in lack.seen
    assert lack.remedy == machine.IO_URING_SYSCTL_REMEDY
    lack = probes.explain_io_uring(errno.EPERM, disabled=0, filtered=True)
    assert lack.remedy == machine.IO_URING_SECCOMP_REMEDY


# Docker refuses to make them. Ubuntu makes them, and refuses what they are for.
@pytest.mark.parametrize("call", ["user_namespaces", "mount"])
def test_no_namespaces(lacks, call):
    assert "no check needs this" in lacks(denying(call), ["namespaces"], machine.NAMESPACE_REMEDY)


def test_proc_with_a_part_hidden_as_in_docker(lacks):
    if subprocess.run(["unshare", "-Urm", "true"], capture_output=True, check=False).returncode:
        pytest.skip("hiding a part of /proc takes a mount namespace")
    hiding = 'mount --bind /dev/null /proc/version && exec "$@"'
    before = ["unshare", "-Urm", "sh", "-c", hiding, "sh"]
    assert "systempaths" in lacks(before, ["namespaces"], machine.NAMESPACE_REMEDY)


def test_course_that_does_not_build_is_not_well(workspace):
    with workspace.changed({"labs/common/BUILD": b"nonsense("}):
        done = workspace.lab("doctor")
    assert done.returncode == 3
    assert "✗ real_check" in done.stdout and "labs/common/BUILD" in done.stdout


def test_windows_drive_is_known_by_its_path():
    probes.linux_folder(Path("/mnt/code/labs"))
    with pytest.raises(probes.Lacking, match="drive C:"):
        probes.linux_folder(Path("/mnt/c/Users/Ada/labs"))
