"""Marks on the workers of a Dask cluster.

A task is only a call of subprocess.run, for `./lab mark` in the worker's own copy of the course. So
a worker needs none of the course's modules, and a job is marked there just as it would be here.
"""

import fcntl
import importlib
import json
import logging
import os
import pickle
import secrets
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

from autograder.classroom.marking.mark import Mark
from autograder.classroom.marking.marker import Marker
from autograder.classroom.marking.snapshot import Snapshot, take_snapshot
from autograder.classroom.marking.workers import Done, Load
from autograder.classroom.records import Files, Outcome
from autograder.classroom.sandbox.running import choose_sandbox
from autograder.course.labs import load_lab
from autograder.errors import Unavailable, UsageError
from autograder.paths import ROOT, cache_folder
from autograder.system.extras import make_importable

_CONNECT_SECONDS, _WORKER_SECONDS = 10, 120
_IN_FLIGHT = 256
_ON_A_WORKER = ["bash", "-c", 'exec "${LAB_COURSE:-$0}/lab" mark', str(ROOT)]


@dataclass(frozen=True)
class Request:
    lab: str
    fingerprint: str
    run: str  # A machine grades the reference once for each of these.
    or_no_sandbox: bool
    allow_network: bool
    work: Files | None  # None asks only for that


class ClusterWorkers:
    def __init__(
        self, snapshot: Snapshot, client: Any, *, or_no_sandbox: bool, allow_network: bool
    ) -> None:
        self._client = client
        run = secrets.token_hex(8)
        self._asking = (snapshot.lab.name, snapshot.fingerprint, run, or_no_sandbox, allow_network)

    def prove(self) -> list[str]:
        try:
            self._client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise Unavailable(f"no worker joined the scheduler in {_WORKER_SECONDS} s.") from None
        proofs = {
            worker: self._submit(None, workers=[worker], allow_other_workers=True)
            for worker in self._client.nthreads()
        }
        caveats = set()
        for worker, future in proofs.items():
            try:
                caveats.add(_answer(future)["caveat"])
            except Unavailable as reason:
                raise Unavailable(f"on the worker {worker}: {reason}") from reason
        return sorted(caveats - {""})

    def mark(self, keys: Sequence[str], load: Load, done: Done) -> None:
        waiting, out = iter(keys), {}
        finished = importlib.import_module("distributed").as_completed(loop=self._client.loop)

        def send(count: int) -> None:
            for key in islice(waiting, count):
                future = self._submit(load(key))
                out[future.key] = key
                finished.add(future)

        send(_IN_FLIGHT)
        for future in finished:
            try:
                mark = Mark(**_answer(future)["mark"])
            except Unavailable as reason:
                mark = Mark(Outcome.GRADER_ERROR, notes=(f"On a worker: {reason}",))
            done(out.pop(future.key), mark)
            send(1)

    def _submit(self, work: Files | None, **placement: Any) -> Any:
        if self._client.status != "running":
            raise Unavailable("the scheduler has gone. The same command goes on from here.")
        request = pickle.dumps(Request(*self._asking, work))
        options = {"input": request, "capture_output": True, "pure": False, **placement}
        return self._client.submit(subprocess.run, _ON_A_WORKER, **options)


def _answer(future: Any) -> dict[str, Any]:
    try:
        done = future.result()
    except Exception as error:
        raise Unavailable(f"Dask could not run the job: {error!r}") from error
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().removeprefix("lab: ")[-2000:]
        advice = " Set LAB_COURSE there to its copy of the course." * (done.returncode == 127)
        raise Unavailable(f"{said or f'it ended with status {done.returncode}.'}{advice}")
    answer: dict[str, Any] = json.loads(done.stdout)
    return answer


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """Dask is installed the first time, beside the course's own tools."""
    make_importable("dask")
    distributed = importlib.import_module("distributed")
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise UsageError(f"no Dask scheduler answers at {address}: {error}") from error
    with client:
        yield client


def serve() -> int:
    """`./lab mark`: a worker's half."""
    request: Request = pickle.load(sys.stdin.buffer)
    snapshot = take_snapshot(load_lab(request.lab))
    if snapshot.fingerprint != request.fingerprint:
        raise Unavailable(f"its course, in {ROOT}, differs from yours. Copy yours there.")
    sandbox = choose_sandbox(
        snapshot.grader, [], or_none=request.or_no_sandbox, allow_network=request.allow_network
    )
    marker = Marker(snapshot, sandbox)
    # The cache may be in a home folder that machines share.
    stamp = cache_folder() / "sandbox" / f"proved-{os.uname().nodename}-{request.lab}"
    stamp.parent.mkdir(exist_ok=True)
    with stamp.open("a+") as proved:
        fcntl.flock(proved, fcntl.LOCK_EX)
        proved.seek(0)
        if request.run not in proved.read().split():
            marker.prove(len(os.sched_getaffinity(0)))
            print(request.run, file=proved)
    mark = None if request.work is None else vars(marker.mark(request.work))
    print(json.dumps({"caveat": sandbox.isolation.caveat, "mark": mark}))
    return 0
