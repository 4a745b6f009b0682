"""Experiments 6 and 7: the file server of lab 11, and the cache of lab 12."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from autograder.bench import compiling
from autograder.bench.findings import Case, Experiment, Measure
from autograder.bench.programs import Command, Figures, measuring, serving
from autograder.bench.running import Run, Steps
from autograder.bench.servers import lab_numbered, most_clients

MEDIAN = Measure("median", "Median latency", "ms")
P99 = Measure("p99", "99th percentile latency", "ms")
QUERIES = Measure("queries", "Queries to the database")


def _models(run: Run, number: str, models: Mapping[str, str]) -> dict[str, Command]:
    def command(model: str) -> Command:
        return [compiling.on_lab(lab_numbered(number), run.source), "--model", model]

    return run.prepare({name: partial(command, model) for name, model in models.items()})


def _record_latency(run: Run, case: Case, figures: Figures) -> None:
    run.record(MEDIAN, case, figures["median"] / 1e6)
    run.record(P99, case, figures["p99"] / 1e6)


def _files(run: Run) -> None:
    generator = compiling.generator("slow_file")

    def trial(command: Command) -> Steps:
        with (
            TemporaryDirectory(prefix="lab-") as name,
            serving(command, folder=Path(name)) as server,
            measuring([generator], (), Path(name), port=server.port) as clients,
        ):
            run.checked(clients.round())
            for _ in run.repeats(7, until=0.9):
                for ms in (3, 10) if run.quick else (3, 10, 30, 100):
                    figures = clients.round(slow_us=ms * 1000, count=1 if run.quick else 5)
                    _record_latency(run, ms, run.checked(figures))
                    yield

    run.interleave(_models(run, "11", {"on the loop": "sync", "in the pool": "pool"}), trial)


def _stampede(run: Run) -> None:
    generator = compiling.generator("stampede")
    sizes = [each for each in (1, 10, 100, 1000) if each <= most_clients() // 2]

    def trial(command: Command) -> Steps:
        with (
            measuring([generator]) as both,
            serving([*command, "--backend", str(both.port)]) as server,
        ):
            for _ in run.repeats(7, until=0.9):
                for size in sizes[:3] if run.quick else sizes:
                    figures = run.checked(both.round(port=server.port, clients=size))
                    run.record(QUERIES, size, figures["queries"])
                    _record_latency(run, size, figures)
                    yield

    run.interleave(_models(run, "12", {"direct": "direct", "coalesced": "cache"}), trial)


FILES = Experiment(
    6,
    "files",
    "How long do other clients wait while one slow file is read?",
    "A FIFO stands for the slow disk. While it is being read, twenty clients ask for a small file, "
    "evenly spaced. The latencies are theirs.",
    "time that the slow file takes (ms)",
    (MEDIAN, P99),
    _files,
)
STAMPEDE = Experiment(
    7,
    "stampede",
    "How many queries does a cold key cause, with and without coalescing?",
    "The clients all ask for one new key at once. The database works on 20 queries at a time, for "
    "20 ms each.",
    "clients",
    (QUERIES, MEDIAN, P99),
    _stampede,
)
