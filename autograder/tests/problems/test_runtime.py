"""The reference's timers, pool, cache and gateway do what the keys of labs 09 to 13 say."""

import subprocess
from collections import defaultdict
from functools import partial
from pathlib import Path

import pytest

from autograder.problems.kinds import gateway, stampede, thread_pool, timers
from autograder.problems.posing import listed
from autograder.tests.problems.comparing import compare

pytestmark = pytest.mark.deep


def play(player, *words):
    """For each thing that can happen, to whom it happened and when."""
    done = subprocess.run(
        [player], input=listed(words), capture_output=True, text=True, timeout=120, check=True
    )
    happened = defaultdict(list)
    for what, who, when in (word.split(":") for word in done.stdout.split()):
        happened[what].append((who, int(when)))
    return happened


def real_timers(player, drawn):
    def words(timer):
        runs = timers.RUNS if timer.repeats else 1
        arms = f"{timer.arms.name} {timer.arms.delay}" if timer.arms else "- 0"
        return f"{timer.name} {timer.delay} {timer.takes} {runs} {timer.cancels or '-'} {arms}"

    happened = play(player, "timers", *map(words, drawn))
    [interval] = [timer.name for timer in drawn if timer.repeats]
    return [
        listed(name for name, _ in happened["fired"]),
        [time for name, time in happened["fired"] if name == interval][2],
        listed(timeout for timeout, _ in happened["poll"]),
    ]


def real_pool(player, drawn):
    events = (f"{e.name} {e.time} {e.kind} {e.takes}" for e in drawn.events)
    answered = dict(play(player, "pool", drawn.workers, *events)["answered"])
    return [answered[each.name] for each in drawn.asked]


def real_stampede(player, drawn):
    words = [drawn.takes, drawn.keep_for, drawn.failing.start, drawn.failing.stop]
    words += [f"{each.name} {each.time} {each.key}" for each in drawn.requests]
    runs = [play(player, "stampede", each, *words) for each in ("cache", "coalescing", "both")]
    senders = {(each.key, each.time): each.name for each in drawn.requests}
    return [listed(senders[query] for query in run["query"]) for run in runs]


def real_gateway(player, drawn):
    def steps(event):
        size = gateway.LARGE_KIB * 1024 if event.does == "large" else 2 - (event == drawn.asked)
        does = "reads no" if event.does == "vanish" else f"send {size}"
        return listed([f"{event.time} {event.client} {does}"] * event.count)

    start = ["gateway", drawn.period, *(f"0 {e} join {topic}" for e, topic in drawn.topics.items())]
    start += [f"0 {drawn.mute} pongs no", *map(steps, drawn.events)]
    assert drawn.asked == drawn.events[-1]
    dropped = dict(play(player, *start, "1000 - wait -")["dropped"])
    assert sorted(dropped) == drawn.doomed
    # To see what was queued for the clients that had disappeared, they come back.
    back = play(player, *start, *(f"{drawn.asked.time} {name} reads yes" for name in drawn.topics))
    return [*(dropped[name] for name in drawn.doomed), listed(name for name, _ in back["marked"])]


def test_the_reference_gives_the_answers(workspace):
    """One test, so that only one worker builds the player."""
    folder = Path(__file__).with_name("runtime_player")
    files = {e.name.replace("main.cc", "counter.cc"): e.read_bytes() for e in folder.iterdir()}
    with workspace.changed({f"labs/13_gateway/given/{name}": files[name] for name in files}):
        player = workspace.build("//reference/13_gateway:counter")
        for module, real, share in [
            (timers, real_timers, 1),
            (thread_pool, real_pool, 1),
            (stampede, real_stampede, 1),
            (gateway, real_gateway, 0.25),
        ]:
            compare(module, partial(real, player), share=share)
