"""Does jobs ahead of need, in forked processes.

concurrent.futures will not do: it starts a thread, which is unsafe beside `Process`, and it cannot
end a job that has begun.
"""

import io
import multiprocessing
import os
import pickle
import shutil
import signal
import tempfile
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

from autograder.system import kernel, procfs
from autograder.system.stepper import WALL

_FROM_THE_TERMINAL = (signal.SIGINT, signal.SIGHUP)  # The parent hears them too, and calls stop().
_FROM_THE_END = 2  # the place of that worker among them


class Prefetcher[Job: Hashable, Result]:
    """Each job is done at most once. Jobs and results must pickle, and `work` must not raise."""

    def __init__(self, work: Callable[[Job], Result], shared: Iterable[object] = ()) -> None:
        """A result may refer to the `shared` objects, which need not pickle."""
        self._shared = {id(each): each for each in shared}  # A fork keeps addresses.
        self.done: dict[Job, Result] = {}
        self._work = work
        self._workers: dict[Connection, BaseProcess] = {}
        self._busy: dict[Connection, Job] = {}
        self._scratch = ""  # for the workers' temporary files, which they may be ended among

    def start(self, workers: int) -> None:
        """Each has a copy of this process as it is now."""
        self._scratch = tempfile.mkdtemp(prefix="lab-")
        forking = multiprocessing.get_context("fork")
        # Until a worker has handlers of its own, it must not hear these.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [*_FROM_THE_TERMINAL, signal.SIGTERM])
        try:
            for _ in range(workers):
                ours, theirs = forking.Pipe()
                with theirs:
                    worker = forking.Process(target=self._serve, args=(theirs,))
                    worker.start()
                self._workers[ours] = worker
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def stop(self) -> None:
        for worker in self._workers.values():
            worker.terminate()
        for pipe in list(self._workers):
            self._dismiss(pipe)
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)

    def result(self, job: Job, upcoming: Callable[[], Iterable[Job]]) -> Result:
        """Workers take the `upcoming` jobs in order. Any other job is done in this process.

        One of three or more workers starts from the far end instead. The longest jobs tend to be
        last, and one that began last would leave the other cores idle.
        """
        while job not in self.done:
            running = self._busy.values()
            waiting = [e for e in upcoming() if e not in self.done and e not in running]
            if job not in running and not (self._workers and job in waiting):
                self.done[job] = self._work(job)
                break
            waiting.sort(key=lambda each: each != job)
            for place, pipe in enumerate(self._workers):
                if waiting and pipe not in self._busy:
                    self._busy[pipe] = waiting.pop(-1 if place == _FROM_THE_END else 0)
                    pipe.send(self._busy[pipe])
            self._collect()
        return self.done[job]

    def _collect(self) -> None:
        for pipe in wait(list(self._busy)):
            assert isinstance(pipe, Connection)
            try:
                self.done[self._busy[pipe]] = self._load(pipe.recv_bytes())
            except EOFError:
                self._dismiss(pipe)
                raise ChildProcessError("one of its processes was killed") from None
            del self._busy[pipe]

    def _dismiss(self, pipe: Connection) -> None:
        self._workers.pop(pipe).join()
        self._busy.pop(pipe, None)
        pipe.close()

    def _serve(self, pipe: Connection) -> None:
        for number in _FROM_THE_TERMINAL:
            signal.signal(number, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, _end)
        kernel.prctl(kernel.PR_SET_CHILD_SUBREAPER, 1)
        tempfile.tempdir = self._scratch
        kernel.prctl(kernel.PR_SET_PDEATHSIG, signal.SIGTERM)
        signal.pthread_sigmask(signal.SIG_SETMASK, [])
        while True:
            pipe.send_bytes(self._dump(self._work(pipe.recv())))

    def _dump(self, result: Result) -> bytes:
        shared, file = self._shared, io.BytesIO()

        class Pickler(pickle.Pickler):
            def persistent_id(self, obj: object) -> int | None:
                return id(obj) if id(obj) in shared else None

        Pickler(file).dump(result)
        return file.getvalue()

    def _load(self, data: bytes) -> Result:
        shared = self._shared

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, pid: int) -> object:
                return shared[pid]

        result: Result = Unpickler(io.BytesIO(data)).load()
        return result


def _end(*_: object) -> None:
    """Ends a worker, and all that it has started.

    It does not raise, since Python ignores an exception in some places, such as a finalizer.
    """
    while pids := procfs.children(os.getpid()):
        for pid in pids:
            for kill in (os.killpg, os.kill):
                with suppress(ProcessLookupError):
                    kill(pid, signal.SIGKILL)
        with suppress(ChildProcessError):
            os.waitpid(-1, os.WNOHANG | WALL)
    os._exit(0)
