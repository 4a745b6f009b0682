"""Decides what a lab counts as for a student. Only work that can no longer come is a zero."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal

from autograder.classroom.holds import in_a_term, score_line, student_line
from autograder.classroom.records import Outcome
from autograder.classroom.rules.deadlines import due_date
from autograder.classroom.rules.policy import Terms
from autograder.classroom.term.folders import Row
from autograder.classroom.term.gradebook import Cell
from autograder.classroom.term.labs import TermLab
from autograder.classroom.term.members import Member, Members
from autograder.classroom.term.results import Decision, Result, Standing
from autograder.classroom.term.staleness import what_changed


@dataclass(frozen=True)
class Case:
    """One student in one lab."""

    member: Member
    lab: TermLab
    members: Members
    slip_days: int  # all that they have
    cell: Cell | None  # theirs in the exported gradebook
    now: datetime

    def result(self) -> Result:
        lab, name, folder = self.lab, self.member.student.id, self.lab.folder
        rows = self.member.rows.get(lab.number, [])
        rows = [each for each in rows if not each.is_blank] or rows[:1]
        terms = [lab.policy.terms(each) for each in (name, *(row.student for row in rows))]
        terms += [e.labs[lab.number] for e in self.member.tables if lab.number in e.labs]
        if any(each.excused for each in terms) or (self.cell and self.cell.is_excused):
            return Result(lab, Standing.EXCUSED)
        if folder is None:
            return Result(lab, Standing.NOT_GRADED)
        if folder.is_unfinished:
            return self._regrade("./lab grade did not finish its last run in this folder.")
        if len(rows) > 1:
            ids = " and ".join(each.student for each in rows)
            return self._regrade(f"It has work of theirs as {ids}.", "with the term's --roster")
        row = rows[0] if rows else None
        # With no work to weigh it against, a new score need not wait for the lab to be graded.
        given = next((each for each in terms if each.score is not None), None)
        if given and (row is None or row.status in {Outcome.MISSING, Outcome.UNREADABLE}):
            return Result(lab, Standing.GRADED, given.score, override=given.reason)
        if row is None:
            return self._absent()
        if changed := what_changed(row, name, lab.policy):
            return self._stale(row, changed)
        return self._unscored(row) if row.score is None else self._scored(row, row.score)

    def _scored(self, row: Row, score: Decimal) -> Result:
        if row.late_in_lms and score:
            return self._after_the_lms(row, score)
        points = score + row.penalty
        return Result(self.lab, Standing.GRADED, points, row.days_late, row, row.override)

    def _after_the_lms(self, row: Row, score: Decimal) -> Result:
        """Canvas exports a score with its late penalty taken off, to two decimal places."""
        cell, most = self.cell, self.lab.max_score
        if cell and cell.amount is not None and cell.amount <= round(score * cell.out_of / most, 2):
            points = (cell.amount * most / cell.out_of).quantize(Decimal("0.01"), ROUND_HALF_UP)
            kept = min(points, score)
            return Result(self.lab, Standing.GRADED, kept, 0, row, row.override, is_from_lms=True)
        return self._held(
            "It is late, and only Canvas knows its penalty. Import this lab's gradebook.csv, "
            "export the gradebook again, and give that as --gradebook."
        )

    def _unscored(self, row: Row) -> Result:
        if row.holds:
            advice = "After you add a line, grade this lab again."
            holds = (
                Decision(f"{e.reason} {advice}", e.lines, self.lab.own_policy) for e in row.holds
            )
            return Result(self.lab, Standing.HELD, decisions=tuple(holds))
        if row.status is Outcome.MISSING:
            return self._missing(row.due, is_extended=bool(row.extension))
        if row.status is Outcome.UNREADABLE:
            reason = "What they handed in could not be read. Ask for it again, or give a score."
            return self._held(reason, *self._by_hand())
        return self._regrade("The grader could not judge their work.")

    def _absent(self) -> Result:
        """A folder with no roster lists only those who handed in."""
        assert self.lab.folder is not None
        members, has_roster = self.members, self.lab.folder.has_roster
        has_strangers = bool(members.strangers.get(self.lab.number))
        if self.member.lookalikes.get(self.lab.number) or (
            members.has_roster and not (has_roster or has_strangers)
        ):
            return self._missing(None)
        reason = "They are not in this lab's folder."
        if has_roster:
            reason += (
                " If they joined late, grade it again with the term's --roster, or add a line."
            )
        elif not members.has_roster:
            reason += " With no --roster, they may have joined late, left, or had another id."
        else:
            reason += " It has work that is of nobody on the roster, which may be theirs."
        lines = list(self._by_hand())
        if has_strangers or not members.has_roster:
            lines.append(self._alias("THEIR ID IN THAT LAB"))
        if not members.has_roster:
            lines.append(student_line(self.member.student.id, "withdrawn", True, "if they left"))
        return self._held(reason, *lines)

    def _missing(self, due: datetime | None, *, is_extended: bool = False) -> Result:
        """It is a zero only once the folder has all the work that could have come at no cost."""
        lab, folder, name = self.lab, self.lab.folder, self.member.student.id
        assert folder is not None
        if others := self.member.lookalikes.get(lab.number):
            reason = "It has no work under their id, but has some that may be theirs."
            return self._held(reason, *map(self._alias, others), *self._by_hand())
        due = due or due_date(lab.policy, name, None)
        is_extended |= _extends(lab.policy.terms(name))
        grace = timedelta(lab.usable_days(self.slip_days), minutes=float(lab.policy.grace_minutes))
        last = due and due.astimezone(lab.policy.timezone or due.tzinfo) + grace
        if (lab.table.closed and not is_extended) or (last and last < folder.downloaded):
            return Result(lab, Standing.MISSING, Decimal(0))
        if last and self.now <= last:
            return Result(lab, Standing.NOT_DUE)
        reason = "They have handed in nothing, but with no deadline in the policy, it may yet come."
        if last:
            reason = (
                "They had handed in nothing, but the download was made while they still had time. "
                "Download this lab again, and grade it."
            )
        closing = f"closed = true  # under [labs.{lab.number}], to count all missing work as 0"
        return self._held(reason, *[closing] * (not is_extended), *self._by_hand())

    def _stale(self, row: Row, changed: Sequence[str]) -> Result:
        reason = f"It was graded under another policy, which differs in {', '.join(changed)}."
        if self.lab.own_policy:
            reason += f" Make {self.lab.own_policy} agree with the term's, or use only the term's."
        how = "" if self.lab.own_policy else "with the term's --policy"
        return self._regrade(
            reason,
            how
            if row.student == self.member.student.id
            else f"{how or 'with its policy'} and the term's --roster",
        )

    def _regrade(self, reason: str, how: str = "") -> Result:
        assert self.lab.folder is not None
        command = (
            f"./lab grade {self.lab.number} DOWNLOAD --out {shlex.quote(str(self.lab.folder.path))}"
        )
        decision = Decision(f"{reason} Run `{command}` again{f', {how}' * bool(how)}.")
        return Result(self.lab, Standing.NOT_GRADED, decisions=(decision,))

    def _held(self, reason: str, *lines: str) -> Result:
        return Result(self.lab, Standing.HELD, decisions=(Decision(reason, lines),))

    def _by_hand(self) -> tuple[str, ...]:
        name = self.member.student.id
        lines = (
            student_line(name, "excused", True, "to leave it out of their total"),
            score_line(name, "or whatever it should count as"),
        )
        return tuple(in_a_term(each, self.lab.number) for each in lines)

    def _alias(self, other: str) -> str:
        known = [alias for table in self.member.tables for alias in table.aliases]
        when = "if that is them" + "; in place of their old line" * bool(known)
        return student_line(self.member.student.id, "aliases", [*known, other], when)


def _extends(terms: Terms) -> bool:
    return bool(terms.deadline or terms.extra_days)
