"""The steps that read, and that stop reading."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from autograder.client.connection import KEPT_BYTES, Connection
from autograder.client.context import Context, Group, StepFailed
from autograder.client.output import arrival
from autograder.client.quoting import amount, quoted


@contextmanager
def even_if_stopped(context: Context, group: Group) -> Iterator[None]:
    stopped = [each for each in group if not each.reading]
    for each in stopped:
        each.reading = True
    try:
        yield
    finally:
        for each in stopped:
            each.reading = False


def stop_reading(context: Context, group: Group) -> None:
    for each in group:
        each.reading = False
    context.output.each(group, lambda _: "stopped reading")


def resume_reading(context: Context, group: Group) -> None:
    for each in group:
        each.reading = True
    context.output.each(group, lambda _: "resumed reading")


def take_bytes(connection: Connection, count: int) -> str:
    data = connection.since(connection.taken)
    connection.taken += count
    return arrival(count, data and data[:count])


def _cut_short(context: Context, connection: Connection, wanted: str) -> StepFailed:
    return context.failure(
        f"{connection.name} was waiting for {wanted}, but the server {connection.ended} the "
        "connection."
    )


def _await_bytes(context: Context, counts: dict[Connection, int]) -> None:
    for each, count in counts.items():
        each.wanted = each.taken + count
    context.wait_for(
        list(counts),
        lambda each: each.received >= each.wanted,
        lambda each: f"{amount(counts[each])} on {each.name} ({each.untaken:,} came)",
    )


def read(context: Context, group: Group) -> None:
    if context.paused or context.explored:  # Nothing more need come, so it takes what is there.
        for each in group:
            each.wanted = each.taken + (context.step.count or KEPT_BYTES)
            while each.received < each.wanted and each.pull():
                pass
    elif context.step.count is None:
        with even_if_stopped(context, group):
            context.wait_for(group, lambda e: bool(e.untaken), lambda e: f"bytes on {e.name}")
            if not context.waiter.server_is_stopped():
                context.waiter.settle()
            context.pump.turn(0)
    else:
        _await_bytes(context, dict.fromkeys(group, context.step.count))
        for each in group:
            if each.untaken < context.step.count:
                raise _cut_short(
                    context, each, f"{amount(context.step.count)} ({each.untaken:,} came)"
                )
    most = context.step.count

    def outcome(each: Connection) -> str:
        if each.ended and not each.untaken:
            return context.output.ending(each)
        return take_bytes(each, each.untaken if most is None else min(most, each.untaken))

    context.output.each(group, outcome)


def _kept(context: Context, connection: Connection) -> bytes:
    if (data := connection.since(connection.taken)) is None:
        raise context.failure(
            f"{connection.name} got over {KEPT_BYTES >> 20} MiB that no step had read, which "
            "is more than is kept."
        )
    return data


def read_line(context: Context, group: Group) -> None:
    count = 1 if context.step.count is None else context.step.count

    def lines(each: Connection) -> int:
        return _kept(context, each).count(b"\n")

    def wanted(each: Connection) -> str:
        return "a line" if count == 1 else f"{amount(count, 'line')} ({lines(each):,} came)"

    with even_if_stopped(context, group):
        context.wait_for(group, lambda e: lines(e) >= count, lambda e: f"{wanted(e)} on {e.name}")
    for each in group:
        if lines(each) < count:
            raise _cut_short(context, each, wanted(each))
    rest = {each: len(_kept(context, each).split(b"\n", count)[-1]) for each in group}
    context.output.each(group, lambda each: take_bytes(each, each.untaken - rest[each]))


def expect(context: Context, group: Group) -> None:
    text = context.step.text or b""

    def got(each: Connection) -> bytes:
        return _kept(context, each)[: len(text)]

    def so_far(each: Connection) -> str:
        return f" ({quoted(got(each)[:60])} came)" * bool(got(each))

    for each in group:
        each.wanted = each.taken + len(text)
    context.wait_for(
        group,
        lambda each: got(each) == text or not text.startswith(got(each)),
        lambda each: f"{quoted(text[:60])} on {each.name}{so_far(each)}",
    )
    for each in group:
        if not text.startswith(got(each)):
            at = len(os.path.commonprefix([text, got(each)]))
            part = slice(start := max(0, at - 40), start + 60)
            raise context.failure(
                f"{each.name} got {quoted(_kept(context, each)[part])} in place of "
                f"{quoted(text[part])}" + f", after {amount(start)}" * bool(start) + "."
            )
        if got(each) != text:
            raise _cut_short(context, each, quoted(text[:60]) + so_far(each))
    context.output.each(group, lambda each: take_bytes(each, len(text)))


def read_to_end(context: Context, group: Group) -> None:
    with even_if_stopped(context, group):
        context.wait_for(
            group,
            lambda _: False,
            lambda each: f"the end of the stream on {each.name} ({amount(each.untaken)} came)",
        )
    some = [each for each in group if each.untaken]
    context.output.each(some, lambda each: take_bytes(each, each.untaken))
    context.output.each(group, context.output.ending)


def expect_all_back(context: Context, group: Group) -> None:
    def owed(each: Connection) -> str:
        return f"the last {each.sent - each.received:,} of the {amount(each.sent)}"

    context.wait_for(
        group,
        lambda each: each.received >= each.sent or bool(each.difference),
        lambda each: f"{owed(each)} that {each.name} sent",
    )
    for each in group:
        each.taken = each.received
        if each.difference:
            raise context.failure(f"{each.name} {each.difference}.")
        if each.received < each.sent:
            raise _cut_short(context, each, f"{owed(each)} that it sent")


def read_all(context: Context, group: Group) -> None:
    finished = [each for each in group if each.half_closed]
    with even_if_stopped(context, group):
        expect_all_back(context, group)
        context.wait_for(
            finished,
            lambda each: bool(each.difference),
            lambda each: f"the server to close {each.name}, which has got everything back",
        )
        expect_all_back(context, finished)
    context.output.each(group, lambda _: "got back all that it had sent")
    context.output.each(finished, context.output.ending)
