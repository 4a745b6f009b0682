"""The class at a glance, as one HTML file that needs no network and runs no script."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

import jinja2

from autograder.classroom.marking.mark import Mark
from autograder.classroom.records import Outcome, Stray
from autograder.classroom.rules.grades import Grade, figure
from autograder.errors import Cause, text_of
from autograder.model.lab import Check, Lab
from autograder.model.text import printable

_TEMPLATE = Path(__file__).with_name("report.html.j2")
_BANDS = 10
_MAX_CAUSES = 10


@dataclass
class _Group:
    """The failures whose first cause has one id. Its text can differ in the details."""

    students: list[str] = field(default_factory=list)
    texts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, tuple[str, str]] = field(default_factory=dict)  # by text: check, message

    @property
    def text(self) -> str:
        return self.texts.most_common(1)[0][0]


def _add(groups: dict[str, _Group], student: str, check: dict[str, Any]) -> None:
    causes = [Cause(**each) for each in check["causes"]]
    group = groups[causes[0].id if causes else check["id"]]
    text = text_of(causes[0]) if causes else check["cause"]
    group.students.append(student)
    group.texts[text] += 1
    group.examples.setdefault(text, (check["id"], check["message"]))


def _commonest_first(groups: dict[str, _Group]) -> list[_Group]:
    return sorted(groups.values(), key=lambda each: (-len(each.students), each.text))


class ClassReport:
    """It is given one student at a time, and keeps only counts and one example of each cause."""

    def __init__(self, lab: Lab, hidden: Sequence[Check]) -> None:
        self._lab = lab
        self._hidden = hidden
        self._ran = 0
        self._passes: Counter[str] = Counter()
        self._causes_in: dict[str, dict[str, _Group]] = defaultdict(lambda: defaultdict(_Group))
        self._first_causes: dict[str, _Group] = defaultdict(_Group)

    def count(self, grade: Grade, mark: Mark) -> None:
        self._ran += mark.outcome is Outcome.GRADED
        checks = mark.report["checks"] if grade.earned is not None else []
        for check in checks if mark.outcome is Outcome.GRADED else ():
            self._passes[check["id"]] += check["status"] == "passed"
            if check["cause"]:
                _add(self._causes_in[check["id"]], grade.student.id, check)
        if first := next((e for e in checks if mark.cause and e["cause"] == mark.cause), None):
            _add(self._first_causes, grade.student.id, first)

    def html(self, grades: Sequence[Grade], strays: Sequence[Stray]) -> bytes:
        earned = [each.earned for each in grades if each.earned is not None]
        causes = _commonest_first(self._first_causes)
        environment = jinja2.Environment(
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            finalize=lambda shown: printable(shown) if type(shown) is str else shown,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.filters["figure"] = figure
        page = environment.from_string(_TEMPLATE.read_text(encoding="utf-8")).render(
            lab=self._lab,
            grades=grades,
            strays=strays,
            statuses=Counter(each.status for each in grades).most_common(),
            median=f"{median(earned):g}" if earned else "",
            bands=_bands(earned, self._lab.max_score),
            causes=causes[:_MAX_CAUSES],
            rarer=sum(len(each.students) for each in causes[_MAX_CAUSES:]),
            ran=self._ran,
            checks=sorted(self._lab.checks, key=lambda check: self._passes[check.id]),
            hidden=self._hidden,
            passes=self._passes,
            causes_in={e.id: _commonest_first(self._causes_in[e.id]) for e in self._lab.checks},
        )
        return page.encode()


def _bands(scores: Sequence[int], most: int) -> list[tuple[str, int]]:
    """Tenths of the points, and then full marks."""
    starts = sorted({-(-most * i // _BANDS) for i in range(_BANDS + 1)})
    spans = zip(starts, [*starts[1:], most + 1], strict=True)
    return [
        (f"{low}" + f"\N{EN DASH}{end - 1}" * (end - 1 > low), sum(low <= s < end for s in scores))
        for low, end in spans
    ]
