"""Imitates Gradescope's container: root with Docker's capabilities, 768 MB and half a CPU."""

import io
import json
import os
import shutil
import subprocess
import zipfile
from contextlib import contextmanager
from pathlib import Path

from autograder.paths import TOOLS
from autograder.tests import denying
from autograder.tests.classroom.making import written
from autograder.tests.workspace import wait_for

_CAPABILITIES = "CHOWN DAC_OVERRIDE FOWNER FSETID KILL SETGID SETUID SETPCAP NET_BIND_SERVICE"
_SYSTEM = ["/bin", "/etc", "/lib", "/lib64", "/sbin", "/usr"]
_LIMITS = {
    "memory": {"memory.limit_in_bytes": 768 * 10**6, "memory.swappiness": 0},
    "cpu": {"cpu.cfs_period_us": 100_000, "cpu.cfs_quota_us": 50_000},
}


def _our_group(controller):
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        if controller in controllers.split(","):
            return Path(f"/sys/fs/cgroup/{controller}{path}")
    return None


def is_possible():
    groups = [_our_group(each) for each in _LIMITS]
    return os.geteuid() == 0 and all(each and os.access(each, os.W_OK) for each in groups)


@contextmanager
def _limits():
    """Yields a command to put before another. The groups are children of this process's own."""
    groups = {each: _our_group(each) / f"lab-selftest-{os.getpid()}" for each in _LIMITS}
    try:
        for controller, group in groups.items():
            group.mkdir()
            for name, value in _LIMITS[controller].items():
                (group / name).write_text(str(value))
        joining = "".join(f"echo $$ >{group}/cgroup.procs && " for group in groups.values())
        yield ["sh", "-c", f'{joining}exec "$@"', "sh"]
    finally:
        for group in filter(Path.exists, groups.values()):
            # The last of a PID namespace ends a moment after bubblewrap does.
            wait_for(lambda tasks=group / "tasks": not tasks.read_text())
            group.rmdir()


class Container:
    def __init__(self, root, bundle):
        self.root = root
        for name in ("tmp", "var/cache", "root", "opt", "autograder/source"):
            (root / name).mkdir(parents=True)
        root.chmod(0o755)
        (root / "tmp").chmod(0o1777)
        shutil.copy(denying.__file__, root / "opt")
        self.upload(bundle)

    def upload(self, bundle):
        zipfile.ZipFile(io.BytesIO(bundle)).extractall(self.root / "autograder/source")
        shutil.copy(self.root / "autograder/source/run_autograder", self.root / "autograder")

    def set_up(self):
        done = self._run(["bash", "/autograder/source/setup.sh"])
        assert done.returncode == 0, done.stdout[-3000:]
        for left in (self.root / "tmp").iterdir():
            shutil.rmtree(left) if left.is_dir() else left.unlink()

    def grade(self, files, *, network=False, status=0):
        """The results, and the log. With `network`, it shares this machine's."""
        for name in ("submission", "results"):
            shutil.rmtree(self.root / "autograder" / name, ignore_errors=True)
        written(self.root / "autograder/submission", files)
        [python] = self.root.glob("opt/event-loop-labs/env-*/bin/python")
        refused = "user_namespaces,io_uring_setup,landlock"
        deny = [f"/{python.relative_to(self.root)}", "-I", "/opt/denying.py", refused, "EPERM"]
        with _limits() as limited:
            options = [] if network else ["--unshare-net"]
            done = self._run([*deny, "bash", "/autograder/run_autograder"], limited, *options)
        assert done.returncode == status, done.stdout
        return json.loads((self.root / "autograder/results/results.json").read_text()), done.stdout

    def _run(self, command, before=(), *options):
        walls = [TOOLS / "bwrap", "--bind", self.root, "/", "--proc", "/proc", "--dev", "/dev"]
        walls += [word for path in _SYSTEM for word in ("--ro-bind", path, path)]
        walls += ["--unshare-pid", "--die-with-parent", "--chdir", "/autograder", *options]
        walls += ["--cap-drop", "ALL"]
        walls += [word for name in _CAPABILITIES.split() for word in ("--cap-add", f"CAP_{name}")]
        # What says how to reach conda-forge stays. What names the course's cache does not.
        env = {key: value for key, value in os.environ.items() if "PROXY" in key.upper()}
        return subprocess.run(
            [*before, *walls, *command],
            env=env | {"PATH": "/usr/bin:/bin", "HOME": "/root"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=1500,
            check=False,
        )
