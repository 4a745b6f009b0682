"""Decides what a lab counts as for a student. Only work that can no longer come is a zero."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal

from autograder.classroom.holds import class_line, in_a_term, student_line
from autograder.classroom.records import Outcome
from autograder.classroom.rules.deadlines import due_date
from autograder.classroom.rules.policy import Terms
from autograder.classroom.term import lms_penalty
from autograder.classroom.term.folders import Row
from autograder.classroom.term.gradebook import Cell
from autograder.classroom.term.labs import TermLab
from autograder.classroom.term.members import Member, Members
from autograder.classroom.term.results import Decision, Result, Standing
from autograder.classroom.term.staleness import has_other_points, old_guess, what_changed

_NO_WORK = "No work was handed in."
_WITH_A_ROSTER = "If many have other ids there, grade it again with the term's --roster."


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
        if has_other_points(folder.rows, lab.policy):
            return self._stale(rows[0].student if rows else name, ["question_points"])
        if lab.policy.counts_answers and folder.has_new_marks:
            return self._regrade("Its marks for written answers have changed since it was graded.")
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
        if guess := old_guess(row, lab.policy):
            line = student_line(row.student, "days_late", row.days_late, "or however many")
            reason = f"{guess} Grade it again with the LMS's times, or add a line."
            return Result(lab, Standing.HELD, decisions=(self._for_the_lab(reason, [line]),))
        if changed := what_changed(row, name, lab.policy):
            return self._stale(row.student, changed)
        return self._unscored(row) if row.score is None else self._scored(row, row.score, terms)

    def _scored(self, row: Row, score: Decimal, terms: Sequence[Terms]) -> Result:
        if row.late_in_lms and score:
            return self._after_the_lms(row, score, terms)
        points = score + row.penalty
        return Result(self.lab, Standing.GRADED, points, row.days_late, row, row.override)

    def _after_the_lms(self, row: Row, score: Decimal, terms: Sequence[Terms]) -> Result:
        cell, most = self.cell, self.lab.max_score
        if cell and (kept := lms_penalty.after_the_penalty(cell, score, most)) is not None:
            assert self.lab.folder is not None
            said = lms_penalty.confirmation(cell, score, most)
            rivals = lms_penalty.rivals(cell, score, most, self.lab.folder.scores_of(row.student))
            if rivals and all(each.exported != said for each in terms):
                return self._perhaps_old(row, said, rivals[-1], any(e.exported for e in terms))
            return Result(self.lab, Standing.GRADED, kept, 0, row, row.override, is_from_lms=True)
        reason = (
            "It is late, and only Canvas knows its penalty. Import this lab's gradebook.csv, "
            "export the gradebook again, and give that as --gradebook."
        )
        if cell and cell.amount == 0:
            reason += " The export has 0, which may be from before their work came."
        lines = (
            student_line(row.student, "days_late", 0, "if Canvas takes nothing off"),
            _score_lines(row.student, "if that leaves nothing", "It came too late to count."),
        )
        return Result(self.lab, Standing.HELD, decisions=(self._for_the_lab(reason, lines),))

    def _perhaps_old(self, row: Row, said: str, earlier: str, has_a_line: bool) -> Result:
        reason = (
            "It is late, and ./lab grade has changed its score, so the export may have the old "
            "one. Import this lab's gradebook.csv, export the gradebook again, and give that as "
            "--gradebook. If you have just done so, add the line."
        )
        when = f"if that is not left from {earlier}" + "; in place of their old line" * has_a_line
        line, own = student_line(row.student, "exported", said, when), self.lab.own_policy
        decision = Decision(reason, (line if own else in_a_term(line, self.lab.number),), own)
        return Result(self.lab, Standing.HELD, decisions=(decision,))

    def _for_the_lab(self, reason: str, lines: Sequence[str]) -> Decision:
        """Its lines are for `./lab grade` to apply."""
        if not lines:
            return Decision(reason)
        lab, advice = self.lab, "After you add a line, grade this lab again"
        if lab.own_policy:
            return Decision(f"{reason} {advice}.", tuple(lines), lab.own_policy)
        worded = tuple(in_a_term(each, lab.number) for each in lines)
        return Decision(f"{reason} {advice}, with the term's --policy.", worded)

    def _unscored(self, row: Row) -> Result:
        if row.holds:
            holds = (self._for_the_lab(each.reason, each.lines) for each in row.holds)
            return Result(self.lab, Standing.HELD, decisions=tuple(holds))
        if row.status is Outcome.MISSING:
            return self._missing(row.due)
        if row.status is Outcome.UNREADABLE:
            reason = "What they handed in could not be read. Ask for it again, or give a score."
            return self._held(reason, *self._by_hand("What was handed in could not be used."))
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
            reason += f" {_WITH_A_ROSTER}" * (not has_roster)
            lines.append(self._alias("THEIR ID IN THAT LAB"))
        if not members.has_roster:
            lines.append(student_line(self.member.student.id, "withdrawn", True, "if they left"))
        return self._held(reason, *lines)

    def _missing(self, due: datetime | None) -> Result:
        """It is a zero only once their time is up, and the instructor has closed the lab.

        Copying a download makes its date later. So that date can hold a zero, but not give one.
        """
        lab, folder, name = self.lab, self.lab.folder, self.member.student.id
        assert folder is not None
        if others := self.member.lookalikes.get(lab.number):
            reason = "It has no work under their id, but has some that may be theirs."
            lines = (*map(self._alias, others), *self._by_hand())
            return self._held(f"{reason} {_WITH_A_ROSTER}", *lines)
        due = due or due_date(lab.policy, name, None)
        grace = timedelta(lab.usable_days(self.slip_days), minutes=float(lab.policy.grace_minutes))
        last = due and due.astimezone(lab.policy.timezone or due.tzinfo) + grace
        if last and self.now <= last:
            return Result(lab, Standing.NOT_DUE)
        if last and folder.downloaded and folder.downloaded <= last:
            day = folder.downloaded.astimezone(last.tzinfo).date()
            reason = (
                f"Nothing was handed in, but the download is dated {day}, when they still had "
                "time. Download this lab again and grade it, or add a line."
            )
            return self._held(reason, *self._by_hand())
        if lab.table.closed:
            return Result(lab, Standing.MISSING, Decimal(0))
        reason = "Nothing was handed in. If you have graded the last download, close the lab."
        if folder.strays:
            reason += " First look at what matched nobody in it, which may be theirs."
        when = "to count all missing work as 0"
        closing = f"labs.{lab.number}.closed = true  # {when}"
        if not lab.is_listed:  # That line would make it the term's only lab.
            closing = class_line("closed", True, f"{when}, in every lab")
        return self._held(reason, closing, *self._by_hand())

    def _stale(self, student: str, changed: Sequence[str]) -> Result:
        reason = f"It was graded under another policy, which differs in {', '.join(changed)}."
        if self.lab.own_policy:
            reason += f" Make {self.lab.own_policy} agree with the term's, or use only the term's."
        how = "" if self.lab.own_policy else "with the term's --policy"
        return self._regrade(
            reason,
            how
            if student == self.member.student.id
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

    def _by_hand(self, why_zero: str = _NO_WORK) -> tuple[str, ...]:
        """They have the id that the lab's folder has, since `./lab grade` reads them too."""
        rows = self.member.rows.get(self.lab.number)
        name = rows[0].student if rows else self.member.student.id
        lines = (
            student_line(name, "excused", True, "to leave it out of their total"),
            _score_lines(name, f"or any score out of {self.lab.max_score}", why_zero),
        )
        return tuple(in_a_term(each, self.lab.number) for each in lines)

    def _alias(self, other: str) -> str:
        known = [alias for table in self.member.tables for alias in table.aliases]
        when = "if that is them" + "; in place of their old line" * bool(known)
        return student_line(self.member.student.id, "aliases", [*known, other], when)


def _score_lines(student: str, when: str, why_zero: str) -> str:
    reason = student_line(student, "reason", why_zero, "the student is shown this")
    return f"{student_line(student, 'score', 0, when)}\n{reason}"
