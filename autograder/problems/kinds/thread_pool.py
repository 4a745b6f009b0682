"""Lab 11: when each callback runs, with a small pool and one read on the loop's thread."""

from dataclasses import dataclass
from random import Random

from autograder.problems.posing import answered, is_fair, question, table
from autograder.problems.problem import Difficulty, Form, Kind, Problem

_NAMES = "ABCDEFG"

_BELIEFS = {
    "all_in_the_pool": "You may be thinking that sockets and timers need a free worker. But the "
    "loop's own thread waits for them, in its poller. A full pool does not delay them.",
    "thread_for_each": "You may be thinking that every job gets a thread at once. But the pool "
    "never grows. A job waits in the queue until a worker is free.",
    "done_on_worker": "You may be thinking that a job's `done` runs as soon as its `work` ends. "
    "But `done` runs on the loop's thread, so it must wait while that thread is blocked.",
    "loop_starts_jobs": "You may be thinking that the loop hands each job to a worker. But a free "
    "worker takes the next job from the queue by itself, even while the loop is blocked.",
    "sync_delays_nobody": "You may be thinking that `read_file_sync` delays only its own client. "
    "But it blocks the loop's thread, so no other callback can run until it returns.",
    "answers_in_order": "You may be thinking that jobs are answered in the order in which they "
    "were submitted. But they only start in that order. A short job can overtake a long one.",
}


@dataclass(frozen=True)
class Event:
    name: str
    time: int
    kind: str  # pool, sync, echo or timer
    takes: int = 0


@dataclass(frozen=True)
class Situation:
    workers: int
    events: tuple[Event, ...]  # in order of time
    asked: tuple[Event, ...]


@dataclass(frozen=True)
class _Course:
    """What became of an event."""

    seen: int  # by the loop
    started: int
    ended: int
    finished: int


def _run(workers: int, events: tuple[Event, ...], belief: str) -> dict[Event, _Course]:
    [sync] = [each for each in events if each.kind == "sync"]

    def when_free(time: int) -> int:
        is_blocked = sync.time < time < sync.time + sync.takes and belief != "sync_delays_nobody"
        return sync.time + sync.takes if is_blocked else time

    free_at = [0] * (len(events) if belief == "thread_for_each" else workers)
    last_answer = 0
    courses = {}
    for event in events:
        seen = started = when_free(event.time)
        if event.kind == "pool" or (belief == "all_in_the_pool" and event is not sync):
            started = max(seen, min(free_at))
            started = when_free(started) if belief == "loop_starts_jobs" else started
            free_at[free_at.index(min(free_at))] = started + event.takes
        ended = started + event.takes
        finished = ended if belief == "done_on_worker" else when_free(ended)
        if belief == "answers_in_order" and event.kind == "pool":
            finished = last_answer = max(finished, last_answer)
        courses[event] = _Course(seen, started, ended, finished)
    return courses


def situation(random: Random) -> Situation | None:
    """The blocked time ends with a 5, and begins at no other event: so there is no tie with it."""
    workers = random.choice([2, 3])
    later = ["pool"] * (4 - workers) + ["sync", random.choice(["echo", "timer"])]
    kinds = ["pool"] * (workers + 1) + random.sample(later, len(later))
    times = [0, *sorted(random.sample(range(10, 100, 10), len(kinds) - 1))]
    takes = {"pool": range(20, 140, 10), "sync": range(25, 65, 10)}
    events = tuple(
        Event(name, time, kind, random.choice(takes.get(kind, [0])))
        for name, time, kind in zip(_NAMES, times, kinds, strict=True)
    )
    [sync] = [each for each in events if each.kind == "sync"]
    [light] = [each for each in events if not each.takes]
    if sync.time < light.time < sync.time + sync.takes:
        return None  # It would have the same answer as the job whose `done` waits.
    courses = _run(workers, events, "")
    jobs = [each for each in events if each.kind == "pool"]
    if _steps(courses) != KIND.difficulty.steps or any(courses[e].ended == sync.time for e in jobs):
        return None
    held = [job for job in jobs if courses[job].finished > courses[job].ended]
    others = [job for job in jobs if job not in held]
    if not held or len(others) < 2:
        return None
    asked = [light, random.choice(held), *random.sample(others, 2)]
    return Situation(workers, events, tuple(sorted(asked, key=events.index)))


def _steps(courses: dict[Event, _Course]) -> int:
    """The events, and their waits."""
    return sum(
        1 + (its.seen > e.time) + (its.started > its.seen) + (its.finished > its.ended)
        for e, its in courses.items()
    )


def _what(event: Event) -> str:
    return {
        "pool": f"A request arrives. Its handler calls `read_file`: {event.takes} ms.",
        "sync": f"A request arrives. Its handler calls `read_file_sync`: {event.takes} ms.",
        "echo": "A request arrives. Its handler sends the same bytes back.",
        "timer": "A timer becomes due.",
    }[event.kind]


def _story(event: Event, course: _Course) -> str:
    parts = [f"waits for the loop until {course.seen}"] * (course.seen > event.time)
    parts += [f"waits for a worker until {course.started}"] * (course.started > course.seen)
    if event.takes:
        who = "a worker reads" if event.kind == "pool" else "the loop is blocked"
        parts.append(f"{who} from {course.started} to {course.ended}")
    parts += ["`done` waits for the loop"] * (course.finished > course.ended)
    return "; ".join(parts) or "the loop is free, and needs no worker"


def pose(drawn: Situation) -> Problem | None:
    def solve(belief: str) -> list[int]:
        theirs = _run(drawn.workers, drawn.events, belief)
        return [theirs[each].finished for each in drawn.asked]

    if not is_fair(solve, _BELIEFS):
        return None
    courses = _run(drawn.workers, drawn.events, "")
    rows = [[each.name, each.time, _what(each)] for each in drawn.events]
    text = (
        f"A server has the event loop of lab 10, and lab 11's thread pool with {drawn.workers} "
        "workers. Each request comes on a connection of its own. The table says how long each read "
        "blocks the thread that makes it, however many other reads there are. Nothing else takes "
        "any time. A file is sent to its client by the `done` of `read_file`, or when "
        "`read_file_sync` returns. Requests that are waiting are handled oldest first.\n\n"
        + table(["Event", "Time (ms)", "What happens"], rows)
    )
    asks = [
        question(f"At what time, in ms, does the callback of timer {each.name} run?", Form.NUMBER)
        if each.kind == "timer"
        else question(f"At what time, in ms, is request {each.name} answered?", Form.NUMBER)
        for each in drawn.asked
    ]

    stories = [[e.name, _story(e, course), course.finished] for e, course in courses.items()]
    return Problem(
        text,
        answered(asks, solve, _BELIEFS),
        table(["Event", "What becomes of it", "Finished at"], stories),
        steps=_steps(courses),
    )


KIND = Kind(
    "thread_pool",
    "Who waits for the pool, and who for the loop?",
    ("11",),
    Difficulty(steps=11, blanks=4, traps=6),
    _BELIEFS,
    "the reference solution's thread pool and loop, with real threads and a virtual clock",
    lambda random: pose(drawn) if (drawn := situation(random)) else None,
)
KINDS = [KIND]
