"""The emulated machines: their software, which is Debian's, and how to boot them."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from autograder.errors import Unavailable
from autograder.paths import cache_folder
from autograder.system import processor

_KERNEL_FROM, _PROGRAMS_FROM = "bookworm", "trixie"  # Linux 6.1; and GCC 14's libraries
_PACKAGES = (
    "busybox,strace,binutils,python3,python3-pydantic,python3-rich,python3-websockets,"
    "libstdc++6,libasan8,libubsan1,libtsan2,liburing-dev,libssl-dev"
)
# On Arm, a kernel at a random address changes its page tables at every system call, whatever
# `mitigations` says. QEMU then empties its TLB each time.
_FOR_SPEED = "mitigations=off nokaslr init_on_alloc=0"
_MODULES = ("inet_diag", "tcp_diag")

# Huge pages and addresses are set as on the distributions that are hardest on the grader.
_INIT = f"""#!/usr/bin/busybox sh
/usr/bin/busybox --install -s /usr/bin
mkdir -p /proc /sys
mount -t proc none /proc && mount -t sysfs none /sys && mount -t devtmpfs none /dev
for module in {" ".join(_MODULES)}; do insmod /$module.ko; done
ip link set lo up
echo always >/sys/kernel/mm/transparent_hugepage/enabled
echo 32 >/proc/sys/vm/mmap_rnd_bits
ulimit -n 20000
cd /course && PATH=/usr/bin python3 -X utf8 -m autograder.authoring.emulation.guest
poweroff -f
"""


@dataclass(frozen=True)
class Machine:
    name: str  # Debian's
    processor: processor.Processor
    board: tuple[str, ...]
    console: str

    @property
    def qemu(self) -> str:
        return f"qemu-system-{self.processor.name}"

    def expect_tools(self) -> None:
        if missing := [e for e in (self.qemu, "mmdebstrap", "cpio") if not shutil.which(e)]:
            raise Unavailable(
                f"this needs {' and '.join(missing)}. On Debian: apt install qemu-system-arm "
                "qemu-system-x86 mmdebstrap cpio"
            )

    def root(self) -> Path:
        return self._unpacked(_PROGRAMS_FROM, _PACKAGES)

    def boot_command(self, extra: Path) -> list[str | Path]:
        """It has no network and no disk. Its files are Debian's, and those in `extra`."""
        kernel = self._unpacked(_KERNEL_FROM, f"linux-image-{self.name}")
        for name in _MODULES:
            shutil.copy(next(kernel.rglob(f"{name}.ko")), extra)
        for name in ("bin", "lib", "lib64"):
            (extra / name).symlink_to(f"usr/{name}")
        (extra / "init").write_text(_INIT)
        (extra / "init").chmod(0o755)
        image = extra.with_suffix(".cpio")
        with image.open("wb") as file:
            for folder in (self.root(), extra):
                packing = "find . | cpio --create --format=newc --owner=0:0 --quiet"
                subprocess.run(["sh", "-c", packing], cwd=folder, stdout=file, check=True)
        cores = min(len(os.sched_getaffinity(0)), 4)
        options = f"-accel tcg -smp {cores} -m 6G -nic none -no-reboot".split()
        options += ["-display", "none", "-serial", "stdio"]  # The firmware's output is not shown.
        return [
            *(self.qemu, *self.board, *options),
            *("-kernel", next(kernel.glob("boot/vmlinuz-*")), "-initrd", image),
            *("-append", f"console={self.console} quiet loglevel=1 panic=-1 {_FOR_SPEED}"),
        ]

    def _unpacked(self, release: str, packages: str) -> Path:
        folder = cache_folder() / "emulation" / f"{release}-{self.name}"
        if not folder.exists():
            print(f"lab: unpacking Debian {release} (once, in {folder})", file=sys.stderr)
            draft = folder.with_suffix(".part")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(parents=True)
            command = ["mmdebstrap", "--quiet", "--variant=extract", "--skip=check/qemu"]
            command += [f"--architectures={self.name}", f"--include={packages}", release]
            if subprocess.run([*command, draft], check=False).returncode:
                raise Unavailable("mmdebstrap failed, for the reason above.")
            draft.rename(folder)
        return folder


MACHINES = {
    each.name: each
    for each in (
        # A Raspberry Pi 4's processor. Its only atomic instructions are the hardest to step.
        Machine("arm64", processor.ARM64, ("-machine", "virt", "-cpu", "cortex-a72"), "ttyAMA0"),
        Machine("amd64", processor.X86_64, ("-cpu", "max"), "ttyS0"),
    )
}
