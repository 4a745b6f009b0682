"""A student's statement: each step from their labs' scores to their total."""

from collections.abc import Iterator
from decimal import Decimal

from autograder.classroom.output.pages import counted
from autograder.classroom.rules.grades import figure, signed
from autograder.classroom.term.results import Result, Standing
from autograder.classroom.term.totals import Account, Entry
from autograder.model.text import WIDTH, wrap

_TIMES, _ABOUT = "\N{MULTIPLICATION SIGN}", "\N{ALMOST EQUAL TO}"
_PLACES = 4
_WHY = {
    Standing.MISSING: "No work was found.",
    Standing.EXCUSED: "It is left out of your total.",
    Standing.NOT_DUE: "No work was found, but you still have time. That is not a zero.",
    Standing.NOT_GRADED: "That is not a zero.",
    Standing.HELD: "Your instructor has something to settle first. That is not a zero.",
}


def statement(account: Account, drops: int) -> str:
    student = account.student
    lines = _wrapped(f"{student.name} ({student.id})" if student.name else student.id)
    lines += _wrapped(_headline(account))
    for entry in account.entries:
        lab, standing = entry.result.lab, entry.result.standing
        is_later = standing in {Standing.NOT_DUE, Standing.NOT_GRADED}
        shown = f"{standing}{' yet' * is_later}"
        if entry.score is not None:
            shown = f"{figure(entry.score)}/{lab.max_score}{', dropped' * entry.is_dropped}"
        lines += ["", *_wrapped(f"Lab {lab.number}, {lab.lab.title}: {shown}")]
        lines += [line for each in _steps(entry) for line in _wrapped(each, 2)]
    for each in _rules(account, drops):
        lines += ["", *_wrapped(each)]
    if account.so_far is not None:
        lines += ["", *_sum(account, account.so_far)]
    return "\n".join(lines) + "\n"


def _wrapped(text: str, indent: int = 0) -> list[str]:
    """A class has many thousands of lines, and nearly all are short."""
    is_ready = len(text) + indent <= WIDTH and text.isprintable()
    return [" " * indent + text] if is_ready else wrap(text, indent)


def _headline(account: Account) -> str:
    if account.total is not None:
        return f"Total for the labs: {figure(account.total)}/100"
    if awaited := [each.result.lab.number for each in account.entries if each.is_awaited]:
        return f"No total yet. It waits for lab{'s' * (len(awaited) > 1)} {', '.join(awaited)}."
    return "No total: you are excused from every lab that counts."


def _steps(entry: Entry) -> Iterator[str]:
    result, row = entry.result, entry.result.row
    is_charged = result.days_late and result.lab.policy.has_penalty
    if result.standing in _WHY:
        yield _WHY[result.standing]
    if result.override:
        yield f"Your instructor set this score. Reason: {result.override}"
    elif row and (row.adjustments or is_charged or result.is_from_lms or row.written is not None):
        yield f"The checks gave {row.earned}."
        if row.written is not None:
            yield f"Your written answers got {figure(row.written)}."
        for each in row.adjustments:
            yield f"{signed(each.points)} by your instructor: {each.reason}"
        if row.adjustments:
            earned = (row.earned or 0) + (row.written or 0)
            is_floored = earned + sum(each.points for each in row.adjustments) < 0
            floor = ", because a score is never below 0" * is_floored
            yield f"That makes {figure(row.score if result.is_from_lms else result.points)}{floor}."
    if result.is_from_lms:
        yield "It was late. This is the score that Canvas has, after its own late penalty."
    if is_charged:
        yield _lateness(result, entry.slip_days)
    if not entry.weight:
        yield "This lab does not count towards the total."


def _lateness(result: Result, slip_days: int) -> str:
    assert result.points is not None
    policy, charged = result.lab.policy, result.days_late - slip_days
    extension = result.row and result.row.extension
    said = f"It was {counted(result.days_late, 'day')} late"
    said += f", after your extension ({extension})." if extension else "."
    if slip_days:
        said += f" You used {counted(slip_days, 'slip day')} on it."
    if not charged:
        return f"{said} Nothing was taken off."
    percent = charged * policy.late_percent_per_day
    rate = f"{counted(charged, 'day')} at {figure(policy.late_percent_per_day)}%"
    if percent > policy.late_percent_at_most:
        rate += f", but at most {figure(policy.late_percent_at_most)}%,"
    taken = result.points - result.score(slip_days)
    return f"{said} {rate} of {figure(result.points)} took off {figure(taken)}."


def _rules(account: Account, drops: int) -> Iterator[str]:
    labs = [each.result.lab for each in account.entries if each.weight]
    if days := account.slip_days:
        limits: dict[int, list[str]] = {}
        for lab in labs:
            limits.setdefault(lab.usable_days(days), []).append(lab.number)
        caps = [
            f" At most {most} may go on "
            + ("one lab." if len(limits) == 1 else f"lab {' or '.join(numbers)}.")
            for most, numbers in sorted(limits.items())
            if most < days
        ]
        yield (
            f"You used {account.slip_days_used} of your {counted(days, 'slip day')}. Each cancels "
            f"one late day, and they are put where they raise your total most.{''.join(caps)}"
        )
    if drops:
        kept = [lab.number for lab in labs if lab.table.never_drop]
        yield (
            f"Up to {counted(drops, 'lab')} can be dropped, chosen to raise your total most."
            + f" Lab {' or '.join(kept)} cannot be dropped." * bool(kept)
        )
    if (days or drops) and account.total is None and account.so_far is not None:
        yield "Those choices are made again as more labs are graded, so scores above may change."


def _sum(account: Account, total: Decimal) -> Iterator[str]:
    kept = [each for each in account.entries if each.counts]
    title = "Your total" if account.total is not None else "Your average so far"
    yield f"{title} is the weighted average of the labs that count:"
    weights, weighted = sum(each.weight for each in kept), Decimal(0)
    for each in kept:
        assert each.score is not None
        lab = each.result.lab
        part = each.weight * each.score * 100 / lab.max_score
        weighted += round(part, _PLACES)  # as shown, so that the student's own sum agrees
        product = f"weight {figure(each.weight)} {_TIMES} {figure(each.score)}/{lab.max_score}"
        yield f"  Lab {lab.number}  {product} {_equals(part, round(part, _PLACES))}%"
    yield f"  These add up to {figure(weighted)}%, and the weights to {figure(weights)}."
    yield f"  {figure(weighted)}% / {figure(weights)} {_equals(weighted / weights, total)}%"


def _equals(exact: Decimal, shown: Decimal) -> str:
    return f"{'=' if exact == shown else _ABOUT} {figure(shown)}"
