"""Gives a check its verdict: its examples first, and then its share of exploring.

docs/exploring.md has the rules by which one fault is charged once. They go by the verdicts of other
checks, which are run for the purpose if need be. So no verdict depends on which checks were chosen.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from autograder.errors import Unavailable
from autograder.explore import search
from autograder.explore.choose import player_for
from autograder.explore.player import Player
from autograder.model.lab import Check, Exploration, Lab
from autograder.model.results import CheckResult, Programs, Status
from autograder.rig.driver import Diagnosed
from autograder.runner.one_check import graders_fault, run_check

_LAST_STAGE_TIMES = 3  # It has every kind of step, so it gets this many times the sequences.


class Grader:
    def __init__(self, lab: Lab, programs: Programs, seed: int, *, shrinks: bool = True) -> None:
        self._shrinks = shrinks
        self._checks = {each.id: each for each in lab.checks}
        self._lab, self._programs, self._seed = lab, programs, seed
        self._examples: dict[str, CheckResult] = {}
        self._players: dict[Exploration, Player] = {}
        self._found_a_fault: set[str] = set()  # the checks whose exploring has, charged or not
        self._verdicts: dict[str, CheckResult] = {}

    def verdict(self, check: Check) -> CheckResult:
        if check.id not in self._verdicts:
            result = self.by_examples(check)
            try:
                if result.status is Status.PASSED:
                    result = next(self._failures_of_exploring(check), result)
            except Diagnosed as failure:
                result = CheckResult(check, Status.FAILED, failure.diagnosis)
            except Unavailable as reason:
                result = CheckResult(check, Status.UNAVAILABLE, remark=str(reason))
            except Exception as error:  # noqa: BLE001 - the grader's fault must not become a zero
                result = graders_fault(check, error)
            self._verdicts[check.id] = result
        return self._verdicts[check.id]

    def by_examples(self, check: Check) -> CheckResult:
        if check.id not in self._examples:
            self._examples[check.id] = run_check(check, self._programs, self._seed)
        return self._examples[check.id]

    def _failures_of_exploring(self, check: Check) -> Iterator[CheckResult]:
        for each in check.explorations:
            earlier = each.checks[: each.checks.index(check.id)]
            if self._is_charged_elsewhere(each, earlier):
                continue
            if not (program := self._program_for(each, check)):
                continue  # Other checks have failed for the build error.
            if each not in self._players:
                self._players[each] = player_for(self._lab, each, program, self._seed)
            player = self._players[each]
            if not (example := self._search(player, each, [*earlier, check.id])):
                continue
            for name in each.needs:
                self.by_examples(self._checks[name])
            sound = [
                e for e in earlier if self.verdict(self._checks[e]).status is not Status.FAILED
            ]
            if self._is_charged_elsewhere(each, earlier):
                continue
            if self._is_charged_later(each, check):
                self._found_a_fault.add(check.id)
                continue
            if len(sound) < len(earlier):
                example = self._search(player, each, [*sound, check.id])
            # Code may call on a later task's, and that is the later task's to answer for.
            if example and not example.diagnosis.gap:
                self._found_a_fault.add(check.id)
                example = search.shortest(player, example) if self._shrinks else example
                diagnosis = search.explained(player.model, example)
                yield CheckResult(check, Status.FAILED, diagnosis, seeded=example.seeded)

    def _program_for(self, exploration: Exploration, check: Check) -> Path | None:
        program = self._programs[exploration.program]
        if isinstance(program, Path):
            return program
        return program.partial if check.id in program.partial_for else None

    def _is_charged_elsewhere(self, exploration: Exploration, earlier: Sequence[str]) -> bool:
        """As far as is known by now."""
        known = (self._examples.get(name) for name in (*exploration.needs, *earlier[:1]))
        has_failed = any(each and each.status is Status.FAILED for each in known)
        return has_failed or not self._found_a_fault.isdisjoint(earlier)

    def _is_charged_later(self, exploration: Exploration, check: Check) -> bool:
        """It may be the same fault. If it is another, having both must not score more than one."""
        later = exploration.checks[exploration.checks.index(check.id) + 1 :]
        dearer = (e for e in map(self._checks.__getitem__, later) if e.points >= check.points)
        results = map(self.by_examples, dearer)
        return any(each.status is Status.FAILED and not each.gap for each in results)

    def _search(
        self, player: Player, exploration: Exploration, names: Sequence[str]
    ) -> search.Counterexample | None:
        times = _LAST_STAGE_TIMES if names[-1] == exploration.checks[-1] else 1
        return search.search(player, names, self._seed, times)
