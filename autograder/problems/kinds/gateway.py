"""Lab 13: when the gateway drops each client, and who is sent a broadcast."""

from collections import Counter
from dataclasses import dataclass
from random import Random

from autograder.problems.posing import answered, is_fair, listed, question, table
from autograder.problems.problem import Difficulty, Form, Kind, Problem

LARGE_KIB = 900  # So four fit in a queue and five do not, whatever the kernel has taken.
_MAX_QUEUED_KIB = 4096
_NAMES = tuple("ABCDE")

_BELIEFS = {
    "tcp_notices": "You may be thinking that the gateway is told when a client disappears. But no "
    "packet arrives to say so. Only the heartbeat, or the limit on its queue, finds it out.",
    "first_beat": "You may be thinking that a client is dropped at the first heartbeat that it "
    "does not answer. But that heartbeat only sends the Ping. The next one finds no answer.",
    "only_pongs": "You may be thinking that only a Pong answers a Ping. But any byte from the "
    "client shows that it is still there.",
    "no_queue_limit": "You may be thinking that only the heartbeat drops a member. But `send` "
    "drops it at once if a message would take its queue over the limit.",
    "not_the_sender": "You may be thinking that a message is not sent back to its sender. But the "
    "sender is a member of the topic, and every member is sent it.",
}


@dataclass(frozen=True)
class Event:
    time: int
    client: str
    does: str  # vanish, short or large; the model adds beat
    count: int = 1  # of messages


@dataclass(frozen=True)
class Situation:
    topics: dict[str, str]  # by client
    mute: str  # It never sends a Pong.
    period: int
    events: tuple[Event, ...]
    asked: Event  # a short message

    @property
    def doomed(self) -> list[str]:
        return sorted([self.mute, *(e.client for e in self.events if e.does == "vanish")])


class _Gateway:
    def __init__(self, drawn: Situation, belief: str) -> None:
        self.dropped: dict[str, int] = {}
        self.sent_to: dict[Event, list[str]] = {}
        self.story: list[tuple[int, str]] = []
        self._drawn = drawn
        self._belief = belief
        self._vanished: set[str] = set()
        self._pinged: set[str] = set()
        self._queued: Counter[str] = Counter()
        last = drawn.events[-1].time + 2 * drawn.period
        beats = [Event(time, "", "beat") for time in range(drawn.period, last + 1, drawn.period)]
        for event in sorted([*drawn.events, *beats], key=lambda each: each.time):
            if event.does == "beat" and len(self.dropped) == len(drawn.doomed):
                continue
            act = {"beat": self._beat, "vanish": self._vanish}.get(event.does, self._publish)
            self.story.append((event.time, act(event)))

    def _clients(self) -> list[str]:
        return [name for name in _NAMES if name not in self.dropped]

    def _vanish(self, event: Event) -> str:
        self._vanished.add(event.client)
        if self._belief == "tcp_notices":
            self.dropped[event.client] = event.time
        return f"{event.client} disappears. The gateway sees nothing."

    def _beat(self, event: Event) -> str:
        silent = [e for e in self._clients() if e in self._vanished or e == self._drawn.mute]
        hasty = self._vanished if self._belief == "first_beat" else set()
        late = [name for name in silent if name in self._pinged | hasty]
        self.dropped |= dict.fromkeys(late, event.time)
        self._pinged = set(silent) - set(late)
        parts = [f"**{name} is dropped**: no byte since its Ping." for name in late]
        if self._pinged:
            parts.append(f"No Pong comes from {' or '.join(sorted(self._pinged))}.")
        return " ".join(["Heartbeat.", *parts])

    def _publish(self, event: Event) -> str:
        sender, topics = event.client, self._drawn.topics
        if sender in self.dropped:
            self.sent_to[event] = []
            return f"{sender} has been dropped, so nothing is published."
        parts = []
        if sender in self._pinged and self._belief != "only_pongs":
            self._pinged.remove(sender)
            parts.append(f"{sender}'s bytes count as an answer to its Ping.")
        members = [name for name in self._clients() if topics[name] == topics[sender]]
        for name in (e for e in members if e in self._vanished and event.does == "large"):
            self._queued[name] += event.count * LARGE_KIB
            if self._queued[name] > _MAX_QUEUED_KIB and self._belief != "no_queue_limit":
                self.dropped[name] = event.time
                parts.append(f"**{name} is dropped**: a fifth large message does not fit.")
            else:
                parts.append(f"{self._queued[name]:,} KiB now wait for {name}.")
        skipped = sender if self._belief == "not_the_sender" else ""
        self.sent_to[event] = [e for e in members if e not in self.dropped and e != skipped]
        what = "All are sent" if event.does == "large" and event.count > 1 else "Sent"
        return " ".join([f"{what} to {', '.join(self.sent_to[event])}.", *parts])


def situation(random: Random) -> Situation | None:
    publisher, mute, first, second, other = random.sample(_NAMES, len(_NAMES))
    topics = dict.fromkeys([publisher, first], "news") | dict.fromkeys([second, other], "chat")
    topics[mute] = random.choice(["news", "chat"])
    period = random.choice([30, 40, 50])
    times = sorted(random.sample(range(5, 3 * period, 10), 8))  # never that of a heartbeat
    early = random.sample(times[1:5], 4)
    rest = random.sample([early[3], *times[5:7]], 3)
    asked = Event(times[7], random.choice([publisher, mute, other]), "short")
    events = [
        Event(times[0], first, "vanish"),
        *(Event(time, publisher, "large", random.randint(1, 3)) for time in early[:3]),
        *(Event(time, mute, "short") for time in rest[:2]),
        Event(rest[2], second, "vanish"),
        asked,
    ]
    drawn = Situation(topics, mute, period, tuple(sorted(events, key=lambda e: e.time)), asked)
    return drawn if all(_Gateway(drawn, "").sent_to.values()) else None


def _what(event: Event) -> str:
    large = f"{event.count} large messages" if event.count > 1 else "1 large message"
    return {
        "vanish": f"{event.client} disappears.",
        "short": f"{event.client} sends a short message.",
        "large": f"{event.client} sends {large}.",
    }[event.does]


def _text(drawn: Situation) -> str:
    def members(topic: str) -> str:
        *others, last = (name for name in _NAMES if drawn.topics[name] == topic)
        return f"{', '.join(others)} and {last}"

    return (
        f"Lab 13's gateway starts at time 0. {members('news')} at once join the topic `news`, and "
        f"{members('chat')} join `chat`. The heartbeat comes at {drawn.period} s, "
        f"{2 * drawn.period} s, and so on. The limit on a client's queue is {_MAX_QUEUED_KIB:,} "
        "KiB, and the kernel takes at most 200 KiB for a client that does not read.\n\n"
        f"Clients read everything at once. They answer each Ping at once, except {drawn.mute}, "
        "which never sends a Pong. A client that *disappears* has lost its network: from then on, "
        "no packet reaches it or comes from it. TCP takes many minutes to give up. A large "
        f"message has {LARGE_KIB} KiB. Clients send nothing else but this:\n\n"
        + table(["Time (s)", "What happens"], ([each.time, _what(each)] for each in drawn.events))
    )


def pose(drawn: Situation) -> Problem | None:
    story = _Gateway(drawn, "").story
    if len(story) != KIND.difficulty.steps:
        return None
    asks = [
        question(f"At what time, in s, does the gateway drop {name}?", Form.NUMBER)
        for name in drawn.doomed
    ]
    asks.append(
        question(
            "For which clients does the gateway send, or queue, the last message?",
            Form.SET,
            _NAMES,
        )
    )

    def solve(belief: str) -> list[object]:
        gateway = _Gateway(drawn, belief)
        return [*(gateway.dropped[e] for e in drawn.doomed), listed(gateway.sent_to[drawn.asked])]

    if not is_fair(solve, _BELIEFS):
        return None
    working = table(["Time (s)", "What the gateway does"], story)
    return Problem(_text(drawn), answered(asks, solve, _BELIEFS), working, len(story))


KIND = Kind(
    "gateway",
    "When does the gateway drop each client?",
    ("13",),
    Difficulty(steps=12, blanks=4, traps=5),
    _BELIEFS,
    "the reference solution's gateway, with real sockets and a virtual clock",
    lambda random: pose(drawn) if (drawn := situation(random)) else None,
)
KINDS = [KIND]
