"""Jobs that are done ahead of need, in other processes."""

import multiprocessing
import os
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress

import pytest

from autograder.system.prefetch import Prefetcher

FORKING = multiprocessing.get_context("fork")


@contextmanager
def started(work, shared=()):
    prefetcher = Prefetcher(work, shared)
    prefetcher.start(2)
    try:
        yield prefetcher
    finally:
        prefetcher.stop()


def test_upcoming_jobs_run_side_by_side_and_any_other_runs_here():
    both = FORKING.Barrier(2)

    def work(job):
        if job != "other":
            both.wait(timeout=60)
        return os.getpid()

    with started(work) as prefetcher:
        a, b, other = (prefetcher.result(job, lambda: "ab") for job in ("a", "b", "other"))
    assert len({a, b, other}) == 3
    assert other == os.getpid()


def test_result_may_hold_a_shared_object_that_does_not_pickle():
    shared = (lambda: None,)
    with started(lambda job: [job, shared], [shared]) as prefetcher:
        assert prefetcher.result("a", lambda: "a")[1] is shared


def test_job_that_is_never_asked_for_is_ended_with_its_processes_and_files():
    begun = FORKING.SimpleQueue()

    def work(job):
        if job == "wanted":
            return begun.get()
        child = subprocess.Popen(["sleep", "60"], start_new_session=True)
        begun.put((child.pid, tempfile.mkdtemp()))
        while True:
            with suppress(BaseException):  # as Python does in a finalizer
                signal.pause()

    with started(work) as prefetcher:
        pid, folder = prefetcher.result("wanted", lambda: ["wanted", "endless"])
    assert not os.path.exists(folder) and not os.path.exists(f"/proc/{pid}")
    assert not multiprocessing.active_children()


def test_killed_worker_is_an_error_and_the_other_jobs_go_on():
    def work(job):
        return os.kill(os.getpid(), signal.SIGKILL) if job == "a" else job

    with started(work) as prefetcher:
        with pytest.raises(ChildProcessError):
            prefetcher.result("a", lambda: "a")
        assert prefetcher.result("b", lambda: "b") == "b"
