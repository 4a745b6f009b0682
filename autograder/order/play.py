"""Plays scenarios on a student's loop, and says how the order differs from Node's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path

from autograder.errors import Cause, Likely
from autograder.model.results import Diagnosis
from autograder.order import async_programs
from autograder.order.corpus import Recorded
from autograder.order.javascript import as_javascript
from autograder.order.script import Script
from autograder.rig.driver import Diagnosed, Driver
from autograder.rig.postmortem import Postmortem
from autograder.system import machine

POLLERS = ("epoll", "poll")
DRIVER = "sanitized_driver"
_MAX_DESCRIPTORS = 65_536
_SECONDS = 5.0
_SURPLUS_IDS = 20  # a loop that has logged this many more than Node is not going to stop


@dataclass(frozen=True)
class Played:
    trace: tuple[str, ...]
    fault: Postmortem | None = None  # why run() did not return, if it did not


def roomy_driver(program: Path) -> Driver:
    """For a user's own scenario, which may open many more descriptors than a recorded one."""
    return Driver(program, descriptors=min(machine.raise_descriptor_limit(), _MAX_DESCRIPTORS))


def play(
    driver: Driver, scripts: Sequence[Script | str], poller: str, most_ids: int, seconds: float
) -> list[Played]:
    """What each script gave, as far as one that ended the program."""
    run = driver.run([poller, most_ids], seconds, "".join(f"{each}\n" for each in scripts))
    played = []
    for line in run.results[: len(scripts)]:
        ids, threw, message = line.partition("!")
        fault = Postmortem([f"It did not finish: {message}."]) if threw else None
        played.append(Played(tuple(ids.split()), fault))
    if len(played) < len(scripts):
        played.append(Played((), run.fault or Postmortem(["It exited before run() had returned."])))
    return played


def expect_nodes_order(driver: Driver, scenarios: Sequence[Recorded], likely: Likely) -> None:
    """`scenarios` are smallest first, so the first that fails is the one to show."""
    assert scenarios
    most_ids = max(len(each.trace) for each in scenarios) + _SURPLUS_IDS
    for poller in POLLERS:
        results = play(driver, [each.script for each in scenarios], poller, most_ids, _SECONDS)
        pairs = zip(scenarios, results, strict=False)
        if wrong := [(each, got) for each, got in pairs if got.fault or got.trace != each.trace]:
            smallest, played = wrong[0]
            story = (
                f"played {len(scenarios)} scenarios on the {poller} poller. The smallest whose "
                f"order is not Node's is: {smallest.script}"
            )
            # A seeded scenario has no hint, but a directed one that also fails will have.
            broken = (each for each, _ in wrong if each.about)
            hint = next(
                (Cause(e.name, f"The loop breaks a rule. {e.about}") for e in broken), likely
            )
            code = as_javascript(smallest.script)
            stepping = f"To step through it: ./lab trace 10 {smallest.name}"
            raise Diagnosed(_mismatch(story, smallest, played, hint, code, stepping))


def expect_nodes_awaits(driver: Driver, programs: Sequence[Recorded], likely: Likely) -> None:
    """The same for lab 15's async programs. They do no I/O, so one poller is enough."""
    assert programs
    most_ids = max(len(each.trace) for each in programs) + _SURPLUS_IDS
    texts = [async_programs.text_of(each.script) for each in programs]
    pairs = zip(programs, play(driver, texts, POLLERS[0], most_ids, _SECONDS), strict=False)
    if wrong := [(each, got) for each, got in pairs if got.fault or got.trace != each.trace]:
        # A directed program comes with its rule, so it teaches more than a smaller one would.
        shown, played = min(wrong, key=lambda pair: (not pair[0].about, bool(pair[1].fault)))
        if shown.about and not played.fault:
            likely = Cause(shown.name, f"Your code breaks a rule. {shown.about}")
        story = (
            f"played {len(programs)} async programs, with co_await in place of await. For the one "
            "below, your order is not Node's."
        )
        code = async_programs.as_javascript(shown.script)
        raise Diagnosed(_mismatch(story, shown, played, likely, code))


def _mismatch(
    story: str, scenario: Recorded, played: Played, likely: Likely, code: str, *advice: str
) -> Diagnosis:
    diagnosis = (played.fault or Postmortem()).diagnosis(story, likely)
    lines = [f"Node's order: {' '.join(scenario.trace)}"]
    if played.trace or not played.fault:
        shown = played.trace[: len(scenario.trace) + _SURPLUS_IDS]
        lines.append(f"Your order:   {' '.join(shown) or '(nothing)'}")
        if (at := first_difference(played.trace, scenario.trace)) is not None:
            wanted, got = ((*ids, "nothing more")[at] for ids in (scenario.trace, played.trace))
            ran = f"Node ran {wanted}, and you ran {got}"
            lines.append(f"First difference, in place {at + 1}: {ran}.")
    lines += advice
    exhibit = ["", *code.splitlines(), ""]
    if scenario.races_on_a_real_clock:
        exhibit.insert(1, "// This has a tie in it, so on a real clock Node's order can vary.")
    return replace(diagnosis, server=lines + diagnosis.server, exhibit=tuple(exhibit))


def first_difference(ids: Sequence[str], node: Sequence[str]) -> int | None:
    pairs = enumerate(zip_longest(ids, node))
    return next((place for place, (ours, theirs) in pairs if ours != theirs), None)
