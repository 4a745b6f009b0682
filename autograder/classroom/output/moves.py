"""Whose grade has moved since the last run."""

from collections.abc import Iterator, Sequence

from autograder.classroom.records import Outcome
from autograder.classroom.rules.grades import Grade, out_of
from autograder.classroom.store import State

_NOBODY = "not in the class"


def moves(grades: Sequence[Grade], last: State) -> Iterator[tuple[str, str]]:
    """Who, and how. A new roster may have changed the ids, but not the names in the download."""
    gone = set(last.standings) - {each.student.id for each in grades}
    formerly = {last.origins[name]: name for name in sorted(gone) if last.origins.get(name)}
    for grade in grades if last.standings else ():
        name = grade.student.id
        if name not in last.standings:
            gone.discard(name := formerly.get(grade.origin, name))
        before, now = last.standings.get(name, _NOBODY), grade.standing
        if last.max_score not in {0, grade.max_score}:  # The same points are now another grade.
            before, now = _out_of(before, last.max_score), _out_of(now, grade.max_score)
        if before != now and (before, now) != (_NOBODY, Outcome.MISSING):
            yield grade.student.label, f"{before} → {now}"
    for name in sorted(gone):
        if last.standings[name] != Outcome.MISSING:
            yield name, f"{last.standings[name]} → {_NOBODY}"


def _out_of(standing: str, max_score: int) -> str:
    return f"{standing}/{max_score}" if standing[0].isdigit() else standing


def remember_scores(grades: Sequence[Grade], state: State, usual_max: int) -> None:
    """Any of them may have been imported into the LMS. A new roster may have changed the ids."""
    for name, standing in state.standings.items():
        if standing[0].isdigit() and name not in state.scores:
            state.scores[name] = [f"{standing}/{state.max_score or usual_max}"]
    gone = set(state.scores) - {each.student.id for each in grades}
    for grade in grades:
        former = [e for e in sorted(gone) if grade.origin and state.origins.get(e) == grade.origin]
        former += sorted(gone & {grade.student.email, grade.student.lms_id})
        given = [e for name in (*former, grade.student.id) for e in state.scores.get(name, ())]
        if grade.score is not None:
            given.append(out_of(grade.score, grade.max_score))
        if given:
            state.scores[grade.student.id] = list(dict.fromkeys(given))


def remember(grades: Sequence[Grade], state: State) -> None:
    state.max_score = grades[0].max_score if grades else 0
    state.standings = {each.student.id: each.standing for each in grades}
    state.origins = {each.student.id: each.origin for each in grades}
