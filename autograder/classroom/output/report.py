"""The class at a glance, as one HTML file that needs no network and runs no script."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import median

import jinja2

from autograder.classroom.records import Mark, Outcome, Stray
from autograder.classroom.rules.grades import Grade, figure
from autograder.model.lab import Check, Lab
from autograder.model.text import printable

_TEMPLATE = Path(__file__).with_name("report.html.j2")
_BANDS = 10
_MAX_CAUSES = 10


class ClassReport:
    """It is given one student at a time, and keeps only counts and one example of each cause."""

    def __init__(self, lab: Lab, hidden: Sequence[Check]) -> None:
        self._lab = lab
        self._hidden = hidden
        self._ran = 0
        self._passes: Counter[str] = Counter()
        self._causes_in: dict[str, Counter[str]] = defaultdict(Counter)
        self._students_with: dict[str, list[str]] = defaultdict(list)
        self._examples: dict[str, tuple[str, str]] = {}

    def count(self, grade: Grade, mark: Mark) -> None:
        if mark.cause:
            self._students_with[mark.cause].append(grade.student.id)
        self._ran += mark.outcome is Outcome.GRADED
        for check in mark.report["checks"] if grade.earned is not None else ():
            if mark.outcome is Outcome.GRADED:
                self._passes[check["id"]] += check["status"] == "passed"
                self._causes_in[check["id"]].update(filter(None, [check["cause"]]))
            if mark.cause and check["cause"] == mark.cause:
                self._examples.setdefault(mark.cause, (check["id"], check["message"]))

    def html(self, grades: Sequence[Grade], strays: Sequence[Stray]) -> bytes:
        earned = [each.earned for each in grades if each.earned is not None]
        causes = sorted(self._students_with.items(), key=lambda each: (-len(each[1]), each[0]))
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
            rarer=sum(len(students) for _, students in causes[_MAX_CAUSES:]),
            examples=self._examples,
            ran=self._ran,
            checks=sorted(self._lab.checks, key=lambda check: self._passes[check.id]),
            hidden=self._hidden,
            passes=self._passes,
            causes_in=self._causes_in,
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
