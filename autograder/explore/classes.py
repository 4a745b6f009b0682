"""Plays sequences on a student's class, through its model in the lab's unit tests."""

from collections.abc import Sequence
from pathlib import Path

from autograder.errors import finding
from autograder.explore import patterns, siblings
from autograder.explore.player import Found
from autograder.explore.steps import Grammar, Steps, Verb, heading, lines_of
from autograder.model.results import Diagnosis
from autograder.rig.driver import Diagnosed, Driver, Run
from autograder.rig.postmortem import Postmortem
from autograder.system.process import SANITIZER_OPTIONS

_SECONDS = 5.0  # for one sequence. It is more than `await` in model.h waits.
_QUICK_SECONDS = 0.3
# For a search. The examples, and the steps that a student is shown, run without these.
_FASTER = "detect_stack_use_after_return=0:malloc_context_size=0:quarantine_size_mb=8"


class ClassPlayer:
    tries = 5000

    def __init__(self, model: str, program: Path, seed: int) -> None:
        """Raises Diagnosed if the program does not get as far as its models."""
        self.model = model
        self._driver, self._scout = Driver(program, seed), Driver(program, seed)
        self._scout.env = {"ASAN_OPTIONS": f"{SANITIZER_OPTIONS['ASAN_OPTIONS']}:{_FASTER}"}
        run = self._driver.run(["--grammar", model], _SECONDS)
        if run.fault or not run.results:
            cause = finding("fault_before_main", "Something fails before the first step is taken.")
            raise Diagnosed(_fault_in(run).diagnosis("did not start.", cause))
        effort, *lines = run.results
        self._patterns = [e.split(" ", 2)[1:] for e in lines if e.startswith("* ")]
        fields = (line.split(maxsplit=3) for line in lines if not line.startswith("* "))
        verbs = (Verb.of(part, int(place), int(n), form) for part, place, n, form in fields)
        self.grammar = Grammar(tuple(verbs), *map(int, effort.split()))

    def sweeps(self, parts: Sequence[str]) -> list[Steps]:
        found = list(siblings.sequences(self.grammar, parts, parts[-1]))
        for part, pattern in self._patterns:
            if part == parts[-1]:
                found += patterns.sequences(pattern, self.grammar, parts)
        return found

    def first_failure(
        self, sequences: Sequence[Steps], parts: Sequence[str], *, quickly: bool = False
    ) -> Found | None:
        texts = ("".join(f"{line}\n" for line in lines_of(steps)) + "\n" for steps in sequences)
        given = heading(self.model, parts) + "\n" + "".join(texts)
        option, seconds = ("--play-quickly", _QUICK_SECONDS) if quickly else ("--play", _SECONDS)
        driver = self._driver if len(sequences) == 1 or quickly else self._scout
        run = driver.run([option, "input.txt"], seconds, given, for_each_result=True)
        if (played := run.results.count("played")) == len(sequences):
            return None
        story = f"took the steps below, on your {self.model}."
        if run.results[played:]:
            return Found(played, Diagnosis(story, [run.results[played].removeprefix("broke ")], ""))
        return Found(played, _fault_in(run).diagnosis(story), hung=run.status is None)


def _fault_in(run: Run) -> Postmortem:
    return run.fault or Postmortem(["It exited before the steps had been taken."])
