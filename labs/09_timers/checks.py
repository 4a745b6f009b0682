"""Lab 09's own checks: what Timers costs, and how the alarm clock sleeps."""

import time
from itertools import pairwise

from autograder.checks.growth import completes, expect_level_memory, expect_logarithmic
from autograder.errors import Cause, Failure
from autograder.model.syscalls import READS, WAITS
from autograder.rig.caller import Caller
from autograder.rig.driver import Driver
from autograder.rig.rig import Rig
from autograder.scenarios import scenario
from autograder.system.trace import Call

_HOUR = 3600
_CROWD = 300
_LONGEST_MS = 2**31 - 1


@scenario("scaling")
def logarithmic(driver: Driver) -> None:
    """Let N be the instructions in the most expensive call with 100 timers. N must be at most
    50,000. With 10,000 timers, and with 1,000,000, a call may take at most 5 * N + 1,000."""
    expect_logarithmic(
        driver,
        "cost",
        (100, 10_000, 1_000_000),
        "timers",
        Cause(
            "visits_every_timer",
            "Something visits or moves every timer: a search for an id, an insert in a sorted "
            "array, a sort, or a make_heap.",
        ),
    )


@scenario("scaling")
def no_pile_up(driver: Driver) -> None:
    """With 1,000 timers active, memory grows by less than 1 MiB while a million more timers are
    armed and cancelled."""
    expect_level_memory(
        driver,
        (10_000, 1_000_000),
        "timers cancelled",
        Cause(
            "cancelled_timers_kept",
            "A cancelled timer, or its slot, is kept. A busy server cancels millions before their "
            "deadlines: take each out at once, and use its slot again.",
        ),
        # Intervals are a later task, with a check of their own.
        "memory" if completes(driver, ["memory", 100]) else "one_shots",
    )


def _command(caller: Caller, line: str) -> None:
    caller.say(line)
    if (answer := caller.next_line()) != "ok":
        raise Failure(f"It got {answer!r} in answer to `{line}`.")


def _first_caller(rig: Rig) -> Caller:
    rig.step(
        "connected, and sent `cancel nothing`.",
        Cause(
            "commands_not_read",
            "alarms.read_commands() is not called when the wait says that the client is readable. "
            "Try it with `./lab run 09 -- --port 9000` and `./lab client 9000`.",
        ),
    )
    caller = Caller(rig)
    _command(caller, "cancel nothing")
    return caller


def _next_alarm(caller: Caller) -> str:
    while (line := caller.next_line()) == "ok":
        pass
    return line


@scenario("behaviour")
def alarms_ring(rig: Rig) -> None:
    """An alarm rings even if the client sends nothing more. The server obeys commands while alarms
    are waiting, and serves the next client when one has left."""
    rig.start()
    caller = _first_caller(rig)
    soon, beat = f"soon_{rig.word()}", f"beat_{rig.word()}"
    rig.step(
        f"sent `after 3600000 late`, `after 20 {soon}`, and later `every 5 {beat}`, and waited.",
        Cause(
            "alarm_missed",
            "The wait does not end when the next timer is due, no pass follows it, or the server "
            "blocks in a read that the wait did not report.",
        ),
    )
    _command(caller, f"after {_HOUR * 1000} late")
    caller.say(f"after 20 {soon}")
    heard = [_next_alarm(caller)]
    caller.say(f"every 5 {beat}")
    heard += [_next_alarm(caller) for _ in range(3)]
    if heard != [soon, beat, beat, beat]:
        raise Failure(f"It heard: {' '.join(heard)}.")
    caller.leave()
    rig.step(
        "connected after another had left, and sent a command.",
        Cause("run_does_not_return", "run() goes on after read_commands() has given false."),
    )
    _command(Caller(rig), "cancel nothing")


@scenario("behaviour")
def rings_while_busy(rig: Rig) -> None:
    """Rings an alarm that is due, even though more commands are waiting to be read."""
    rig.start(strace=[f"--inject={','.join(sorted(READS))}:delay_enter=1ms"])
    caller = _first_caller(rig)
    soon = f"soon_{rig.word()}"
    rig.step(
        f"sent `after 1 {soon}`, and with it enough other commands to take several ms to read.",
        Cause(
            "busy_client_starves_timers",
            "Timers run only when the wait times out, which it never does while the client is "
            "readable. Make a pass after every wait.",
        ),
    )
    caller.say(f"after 1 {soon}", *["cancel " + "x" * 900] * 25)
    if soon not in [caller.next_line() for _ in range(26)]:
        raise Failure("Every command was answered before the alarm rang.")
    caller.next_line()  # the last answer
    rig.step(
        f"set {_CROWD} alarms for 1 ms, and sent commands that take several ms more to read.",
        Cause(
            "pass_cut_short",
            "A pass ends while timers are still due. Fire them all before the next wait.",
        ),
    )
    # The last command is at least three reads, of 1 ms each, behind the last alarm.
    commands = [*(f"after 1 {name}" for name in range(_CROWD)), *["cancel " + "x" * 900] * 14]
    caller.say(*commands)
    if [caller.next_line() for _ in range(len(commands) + _CROWD)][-1] != "ok":
        raise Failure("Every command was answered before the last alarm rang.")


def _waits(rig: Rig, since: int) -> list[Call]:
    return [call for call in rig.server.trace.calls(since) if call.name in WAITS]


def _timeout_of_its_sleep(rig: Rig, caller: Caller) -> float | None:
    """Lets the server fall asleep, and wakes it to see what timeout it had given."""
    if not rig.server.sleeps():
        raise Failure("The server does not stay asleep.")
    mark = rig.server.trace.mark()
    _command(caller, "cancel nothing")
    rig.server.settle()
    if not (waits := _waits(rig, mark)):
        raise Failure("The server slept, but not in poll, select or epoll_wait.")
    return waits[0].timeout


@scenario("model")
def sleeps_until_due(rig: Rig) -> None:
    """Sleeps in a single wait, whose timeout is the time to the nearest alarm. With no alarm set,
    the wait has no timeout."""
    rig.start()
    caller = _first_caller(rig)
    likely = Cause(
        "wrong_timeout",
        "The wait's timeout is not the time to the nearest alarm. Ask timers.timeout_ms() afresh "
        "before each wait.",
    )

    def expect_sleep(ms: int | None = None, set_at: float = 0) -> None:
        timeout = _timeout_of_its_sleep(rig, caller)
        if timeout is None:
            if ms is not None:
                raise Failure("The server slept with no timeout.")
        elif ms is None or not -0.002 < ms / 1000 - timeout <= time.monotonic() - set_at:
            raise Failure(f"The server slept with a timeout of {timeout * 1000:,.0f} ms.")

    rig.step("set no alarm, and stayed silent.", likely)
    expect_sleep()
    set_at: dict[int, float] = {}
    for ms in (_LONGEST_MS, 2 * _HOUR * 1000, _HOUR * 1000):
        rig.step(f"set its nearest alarm for {ms:,} ms from now.", likely)
        set_at[ms] = time.monotonic()
        _command(caller, f"after {ms} in{ms}")
        expect_sleep(ms, set_at[ms])
    for ms in sorted(set_at):
        rig.step(f"cancelled any alarm before the one that it had set for {ms:,} ms.", likely)
        expect_sleep(ms, set_at[ms])
        _command(caller, f"cancel in{ms}")
    rig.step("cancelled its last alarm, and stayed silent.", likely)
    expect_sleep()


@scenario("behaviour")
def waits_the_remainder(rig: Rig) -> None:
    """After `EINTR`, keeps running, and waits only for the time that is left."""
    waits = ",".join(sorted(WAITS))
    rig.start(strace=[f"--inject={waits}:error=EINTR:delay_exit=5ms:when=2+2"])
    caller = _first_caller(rig)
    rig.step(
        "set an alarm. Every second wait was interrupted after 5 ms.",
        Cause(
            "timeout_restarted",
            "After EINTR the wait is made again with the same timeout, so enough signals put an "
            "alarm off for ever. Go round the loop instead.",
        ),
    )
    _command(caller, f"after {_HOUR * 1000} late")
    mark = rig.server.trace.mark()
    for _ in range(3):
        _command(caller, "cancel nothing")
    rig.server.settle()
    pairs = [pair for pair in pairwise(_waits(rig, mark)) if pair[0].error == "EINTR"]
    if not pairs:
        raise Failure("The server does not wait in poll, select or epoll_wait.")
    for interrupted, following in pairs:
        if None in (interrupted.timeout, following.timeout):
            raise Failure(
                "It waited with no timeout.",
                likely=Cause(
                    "see_sleeps_until_due",
                    "The server does not sleep until its next alarm. See sleeps_until_due first.",
                ),
            )
        if interrupted.timeout == following.timeout:
            raise Failure("The next wait had the same timeout as the interrupted one.")
    rig.start(strace=[f"--inject={waits}:error=EINTR:delay_exit=1ms:when=20+"])
    caller = _first_caller(rig)
    rig.step(
        "sent `every 1 beat`, and listened. From the 20th on, every wait was interrupted.",
        Cause(
            "no_pass_after_eintr",
            "No pass follows a wait that ends with EINTR, or several in a row end the server. "
            "Treat EINTR like a timeout.",
        ),
    )
    _command(caller, "every 1 beat")
    for _ in range(50):
        caller.next_line()
    rig.server.terminate()  # It can never sleep now, so the rig must not wait for it to.
