"""The register of scenarios: what a check may do to a running program."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

type Kind = Literal["behaviour", "model", "scaling"]
# A server's scenario takes a Rig and raises Failure. Any other takes a Driver and raises Diagnosed.
type Body = Callable[[Any], None]


@dataclass(frozen=True)
class Scenario:
    name: str
    kind: Kind
    grades: str
    run: Body


SCENARIOS: dict[str, Scenario] = {}


def scenario(kind: Kind) -> Callable[[Body], Body]:
    """Registers a function by its name. Its docstring's first paragraph goes into the handouts."""
    if callable(kind):
        raise ValueError('@scenario needs a kind, as in @scenario("behaviour").')

    def register(body: Body) -> Body:
        if not body.__doc__:
            raise ValueError(f"{body.__name__} needs a docstring that says what it grades.")
        if body.__name__ in SCENARIOS:
            raise ValueError(f"another scenario is called {body.__name__}.")
        grades = " ".join(body.__doc__.split("\n\n")[0].split())
        SCENARIOS[body.__name__] = Scenario(body.__name__, kind, grades, body)
        return body

    return register
