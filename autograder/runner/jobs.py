"""The work that a verdict rests on. No job depends on another, so any of them can run ahead."""

from dataclasses import dataclass
from pathlib import Path

from autograder.explore import search
from autograder.explore.choose import player_for
from autograder.explore.player import Player
from autograder.explore.search import Counterexample
from autograder.model.lab import Check, Exploration, Lab
from autograder.model.results import CheckResult, Programs
from autograder.runner.one_check import result_of_error, run_check

_LAST_STAGE_TIMES = 3  # It has every kind of step, so it gets this many times the sequences.


@dataclass(frozen=True)
class Job:
    """A check's examples; or, with an exploration, a search with its steps and `earlier`'s."""

    check: str
    exploration: Exploration | None = None
    earlier: tuple[str, ...] = ()


type Outcome = CheckResult | Counterexample | None


class Jobs:
    def __init__(self, lab: Lab, programs: Programs, seed: int) -> None:
        self.checks = {each.id: each for each in lab.checks}
        self._lab, self._programs, self._seed = lab, programs, seed
        self._players: dict[Exploration, Player] = {}

    def do(self, job: Job) -> Outcome:
        """A search gives a result only if it could not be made."""
        check = self.checks[job.check]
        if not (exploration := job.exploration):
            return run_check(check, self._programs, self._seed)
        times = _LAST_STAGE_TIMES if check.id == exploration.checks[-1] else 1
        try:
            if not (player := self.player(exploration, check)):
                return None
            return search.search(player, [*job.earlier, check.id], self._seed, times)
        except Exception as error:  # noqa: BLE001 - the grader's fault must not become a zero
            return result_of_error(check, error)

    def is_built(self, job: Job) -> bool:
        roles = [job.exploration.program] if job.exploration else self.checks[job.check].programs
        return all(role in self._programs for role in roles)

    def player(self, exploration: Exploration, check: Check) -> Player | None:
        """None after a build error, for which other checks fail."""
        program = self._programs[exploration.program]
        if not isinstance(program, Path):
            if not program.partial or check.id not in program.partial_for:
                return None
            program = program.partial
        if exploration not in self._players:
            self._players[exploration] = player_for(self._lab, exploration, program, self._seed)
        return self._players[exploration]
