"""Where lab 15's async programs come from: async_directed.toml, and seeded random choice."""

import tomllib
from itertools import count
from pathlib import Path
from random import Random

from autograder.order.async_model import play
from autograder.order.async_programs import parse, stage_of
from autograder.order.script import Op, Script
from reference.node_order.generate import Candidate

_CORPUS = {"await": 160, "sleep": 80, "all": 100}
_PLAIN = {"log": 1, "tick": 2, "micro": 2, "immediate": 1, "timeout": 1, "then": 2}
_PLAIN |= {"resolve": 3, "reject": 1, "async": 3, "async_then": 2}
_AWAITS = {"value": 4, "await": 3, "call": 4}
_DELAYS = (0, 1, 2, 5, 5, 10)
_DEEPEST = 3
_LARGEST = 30  # The logs that follow awaits are extra.


class _Drawing:
    def __init__(self, random: Random, stage: str, size: int) -> None:
        self._random, self._left = random, size
        self._awaits = _AWAITS | {stage: 5}
        self._promises = "pqr"[: random.randint(1, 3)]
        self._numbers = count(1)

    def script(self) -> Script:
        ops = [self._function("async", 0)]
        while self._left > 0:
            ops.insert(self._random.randint(0, len(ops)), self._plain(0))
        return Script(tuple(ops))

    def _id(self) -> str:
        return str(next(self._numbers))

    def _choose(self, weights: dict[str, int]) -> str:
        self._left -= 1
        return self._random.choices(list(weights), list(weights.values()))[0]

    def _length(self, depth: int, most: int) -> int:
        return self._random.randint(0, most) if depth < _DEEPEST and self._left > 0 else 0

    def _plain(self, depth: int) -> Op:
        name = self._choose(_PLAIN)
        if name in {"async", "async_then"}:
            return self._function(name, depth)
        if name in {"resolve", "reject"}:
            return Op(name, self._random.choice(self._promises))
        if name == "log":
            return Op(name, self._id())
        own = self._id()
        body = tuple(self._plain(depth + 1) for _ in range(self._length(depth, 2)))
        if name == "then":
            return Op(name, self._random.choice(self._promises), body=(Op("log", own), *body))
        return Op(name, own, self._random.choice(_DELAYS) * (name == "timeout"), body=body)

    def _function(self, name: str, depth: int, *, may_fail: bool = True) -> Op:
        own, body = f"f{self._id()}", [Op("log", self._id())]
        for _ in range(self._length(depth, 3) + (depth == 0)):
            if self._random.random() < 0.3:
                body.append(self._plain(depth + 1))
                continue
            awaited = self._await(depth + 1)
            can_throw = awaited.name not in {"value", "sleep"}
            catches = can_throw and (not may_fail or self._random.random() < 0.5)
            body += [Op("try", body=(awaited,)) if catches else awaited, Op("log", self._id())]
        if may_fail and self._random.random() < 0.2:
            body.append(Op("throw", self._id()))
        return Op(name, own, body=tuple(body))

    def _await(self, depth: int) -> Op:
        match name := self._choose(self._awaits):
            case "await":
                return Op(name, self._random.choice(self._promises))
            case "call":
                return self._function(name, depth)
            case "sleep":
                return Op(name, ms=self._random.choice(_DELAYS))
            case "all":
                return Op(name, body=tuple(self._branches(depth)))
            case _:
                return Op(name)

    def _branches(self, depth: int) -> list[Op]:
        """After a failure, when_all cancels the other tasks, and JavaScript lets them run. So
        either no branch can fail, or none does anything that shows after its first await."""
        number = self._random.choice((0, 1, 2, 2, 2, 3, 3))
        if self._random.random() < 0.6:
            return [self._function("call", depth, may_fail=False) for _ in range(number)]
        return [self._silent() for _ in range(number)]

    def _silent(self) -> Op:
        own, body = f"f{self._id()}", [Op("log", self._id())]
        waits = [Op("value"), Op("value"), Op("await", self._random.choice(self._promises))]
        body += self._random.choices(waits, k=self._random.randint(0, 3))
        if self._random.random() < 0.6:
            body.append(Op("throw", self._id()))
        return Op("call", own, body=tuple(body))


def _is_worth_playing(script: Script, stage: str) -> bool:
    """Most of its logs are reached: it does not just wait for promises that nobody settles."""
    logs = sum(op.name == "log" for op in script.walk())
    return stage_of(script) == stage and len(play(script)) >= max(3, 0.8 * logs)


def _seeded(seed: str, share: float) -> list[Candidate]:
    """Distinct programs, with more small ones than large."""
    found: dict[Script, Candidate] = {}
    for stage, whole in _CORPUS.items():
        total = round(whole * share)
        for number in range(1, total + 1):
            name = f"{stage}_{number:03}"
            random = Random(f"{seed} {name}")
            size = 4 + int((_LARGEST - 4) * (number / total) ** 1.5)
            scripts = (_Drawing(random, stage, size).script() for _ in count())
            script = next(e for e in scripts if e not in found and _is_worth_playing(e, stage))
            found[script] = Candidate(name, script)
    return list(found.values())


def directed() -> list[Candidate]:
    text = Path(__file__).with_name("async_directed.toml").read_text(encoding="utf-8")
    tables = tomllib.loads(text).items()
    return [Candidate(name, parse(table["script"]), table["about"]) for name, table in tables]


def corpus_candidates() -> list[Candidate]:
    return directed() + _seeded("corpus", 1)


def fresh_candidates(seed: str, total: int) -> list[Candidate]:
    """About `total` programs, with the stages in the corpus's proportions."""
    return _seeded(seed, total / sum(_CORPUS.values()))
