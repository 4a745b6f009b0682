"""What differs between machines does not reach a verdict. `./lab emulate` tries real ones."""

import itertools
from collections import deque
from pathlib import Path
from types import SimpleNamespace

import pytest

from autograder.rig import patience
from autograder.rig.driver import Driver
from autograder.system import processor, procfs, slowness, trace


def seen_by_a_program(script):
    return Driver(Path("/bin/sh")).run(["-c", script], 5).output.split()


def test_program_has_fixed_addresses_small_pages_and_english(monkeypatch):
    monkeypatch.setenv("LC_ALL", "de_DE.UTF-8")
    script = "cat /proc/self/personality; grep THP_enabled /proc/self/status; echo $LC_ALL"
    personality, *rest = seen_by_a_program(script)
    assert rest == ["THP_enabled:", "0", "C"]
    is_filtered = "Seccomp:\t2" in Path("/proc/self/status").read_text()  # Docker refuses it.
    assert int(personality, 16) & 0x40000 or is_filtered


@pytest.mark.parametrize(
    ("which", "option"),
    [
        (processor.X86_64, "--inject=poll,ppoll,fork:error=EINTR"),
        (processor.ARM64, "--inject=?poll,ppoll,?fork:error=EINTR"),
    ],
)
def test_strace_is_not_asked_for_a_call_that_the_processor_lacks(monkeypatch, which, option):
    monkeypatch.setattr(processor, "THIS", which)
    assert option in trace.Trace(Path("log")).command(["--inject=poll,ppoll,fork:error=EINTR"])


def charged(monkeypatch, cpu_readings, sample_seconds, growth=0):
    """For a running program whose CPU time reads so, every 25 ms."""
    readings, wall = iter(cpu_readings), [0.0]
    own_clock = itertools.count(step=sample_seconds)
    monkeypatch.setattr(slowness, "_recent", deque(maxlen=50))
    monkeypatch.setattr(slowness, "time", SimpleNamespace(thread_time=own_clock.__next__))
    monkeypatch.setattr(patience, "time", SimpleNamespace(monotonic=lambda: wall[0]))
    held = itertools.count(growth, growth)
    monkeypatch.setattr(procfs, "held_bytes", lambda _: next(held))
    output = SimpleNamespace(drain=lambda: None, size=0)
    process = SimpleNamespace(
        stdout=output, stderr=output, threads=lambda: [procfs.Thread(0, 1, "R", next(readings))]
    )
    clock = patience.Clock(process)
    for _ in cpu_readings:
        wall[0] += 0.025
        total = clock.now()
    return total


@pytest.mark.parametrize(("sample_seconds", "seconds"), [(0.0001, 2.5), (0.006, 0.125)])
def test_slow_machine_slows_the_programs_clock(monkeypatch, sample_seconds, seconds):
    steady = [0.025 * (i + 1) for i in range(100)]
    assert charged(monkeypatch, steady, sample_seconds) == pytest.approx(seconds)


def test_time_that_the_host_took_in_one_piece_is_not_charged(monkeypatch):
    assert charged(monkeypatch, [0.01, 0.01, 30.0], 0.0001) == pytest.approx(0.05)


def test_time_to_touch_new_memory_is_not_charged(monkeypatch):
    steady = [0.025 * (i + 1) for i in range(100)]
    assert charged(monkeypatch, steady, 0.0001, growth=2**30 // 500) == pytest.approx(1.5)
