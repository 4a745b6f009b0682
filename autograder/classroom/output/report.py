"""report.html: who needs a decision, what to reteach, and a row for each student."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from statistics import median

from autograder.classroom.marking.mark import Mark
from autograder.classroom.output.pages import render
from autograder.classroom.output.report_causes import Diagnosis, Tally
from autograder.classroom.output.report_decisions import TITLES, decisions
from autograder.classroom.outputs import STUDENT_PAGES
from autograder.classroom.records import Outcome, Stray, Upload
from autograder.classroom.rules.grades import Grade
from autograder.classroom.rules.policy import Policy
from autograder.classroom.similarity.entries import Entry, Similar
from autograder.model.lab import Lab

_BANDS = 10


@dataclass(frozen=True)
class Row:
    grade: Grade
    file_name: str
    cause: Diagnosis | None
    failed: Sequence[str]  # the ids of checks
    has_source: bool
    absent: Sequence[str]  # the lab's files that the starter's stood in for
    is_capped: bool  # for the wrong I/O model
    alike: Sequence[Entry]

    @property
    def page(self) -> str:
        return f"{STUDENT_PAGES}/{self.file_name}.html"

    @property
    def needs_decision(self) -> bool:
        return self.grade.score is None and self.grade.status is not Outcome.MISSING

    @property
    def holds(self) -> list[str]:
        """Each reason, in a few words."""
        return list(dict.fromkeys(TITLES[each.cause] for each in self.grade.holds))

    @property
    def adjustment(self) -> Decimal:
        return sum((each.points for each in self.grade.adjustments), Decimal(0))

    @property
    def flags(self) -> list[str]:
        """What else the table can be filtered by, beside the status."""
        grade = self.grade
        flags = {
            "needs a decision": self.needs_decision,
            "late": grade.days_late or grade.is_late_in_lms,
            "has an extension": grade.extension,
            "changed by hand": grade.adjustments or grade.override,
            "files not handed in": self.absent,
            "excused": grade.is_excused,
            "similar code": self.alike,
            "has notes": grade.notes,
        }
        return [name for name, applies in flags.items() if applies]


class ClassReport:
    """It is given one student at a time."""

    def __init__(self, lab: Lab, similar: Similar) -> None:
        self._lab = lab
        self._similar = similar
        self._alike: dict[str, list[Entry]] = defaultdict(list)
        for entry in (each for each in similar.entries if not each.is_usual):
            for student in entry.students:
                self._alike[student].append(entry)
        self._tally = Tally(lab)
        self._rows: dict[str, Row] = {}

    def add(self, grade: Grade, mark: Mark, upload: Upload, file_name: str) -> Row:
        cause, failed = self._tally.add(grade.student.id, mark)
        row = self._rows[grade.student.id] = Row(
            grade,
            file_name,
            cause,
            failed,
            has_source=bool(upload.files),
            absent=upload.absent,
            is_capped=bool(mark.report.get("capped_by")),
            alike=self._alike[grade.student.id],
        )
        return row

    def html(
        self, strays: Sequence[Stray], policy: Policy, policy_file: str, *, has_gradebook: bool
    ) -> bytes:
        rows, tally = self._rows.values(), self._tally
        grades = [each.grade for each in rows]
        earned = [each.earned for each in grades if each.earned is not None]
        statuses = Counter(each.status for each in grades)
        unlisted = [e.student.id for e in grades if e.score is not None and not e.student.lms_id]
        return render(
            "output/report.html.j2",
            lab=self._lab,
            rows=dict(sorted(self._rows.items(), key=lambda item: _urgency(item[1]))),
            statuses={each: statuses[each] for each in Outcome if statuses[each]},
            flags=Counter(flag for each in rows for flag in each.flags),
            holds=Counter(title for each in rows for title in each.holds),
            decisions=decisions(grades, policy),
            has_answers=any(part.id for each in grades for part in each.written.parts),
            has_written=any(each.written.points for each in grades),
            policy=policy_file,
            similar=self._similar,
            strays=strays,
            unlisted=unlisted if has_gradebook else [],
            tally=tally,
            median=f"{median(earned):g}" if earned else "",
            bands=_bands(earned, self._lab.max_score),
            checks=sorted(self._lab.checks, key=lambda check: tally.passes[check.id]),
        )


def _urgency(row: Row) -> tuple[bool, bool, Decimal]:
    """Decisions, then the lowest scores, and missing work last."""
    score = row.grade.score
    return not row.needs_decision, score is None, score or Decimal(0)


def _bands(scores: Sequence[int], most: int) -> list[tuple[str, int]]:
    """Tenths of the points, and then full marks."""
    starts = sorted({-(-most * i // _BANDS) for i in range(_BANDS + 1)})
    spans = zip(starts, [*starts[1:], most + 1], strict=True)
    return [
        (f"{low}" + f"\N{EN DASH}{end - 1}" * (end - 1 > low), sum(low <= s < end for s in scores))
        for low, end in spans
    ]
