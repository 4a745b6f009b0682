"""The steps that send."""

from autograder.client.connection import Connection
from autograder.client.context import Context, Group
from autograder.client.quoting import amount, quoted
from autograder.client.reading import even_if_stopped, expect_all_back

BACK_UP_BYTES = 64 * 2**20
_FIRST_BYTES = 2**21  # of those; `model echo` sends no more
_FULL_SECONDS = 0.05  # after which a socket that is still full, of a settled server, stays so


def send(context: Context, group: Group) -> None:
    data = context.step.count or 0 if context.step.text is None else context.step.text
    size = data if isinstance(data, int) else len(data)
    sent = _offer(context, group, data)

    def outcome(each: Connection) -> str:
        if sent[each] == size:
            short = isinstance(data, bytes) and size <= 60
            return f"sent {quoted(data) if short and isinstance(data, bytes) else amount(size)}"
        why = "the connection is reset" if each.ended == "reset" else "its socket is full"
        return f"sent only {sent[each]:,} of {amount(size)}: {why}"

    context.output.each(group, outcome)


def _offer(context: Context, group: Group, data: bytes | int) -> dict[Connection, int]:
    """One that is not reading sends what fits, since it is no fault if the rest does not."""
    before = {each: each.sent for each in group}
    for each in group:
        each.queue(data)
        while each.push() and context.paused:
            pass
    if not context.paused:
        context.wait_for(
            [each for each in group if each.reading],
            lambda each: not each.unsent or bool(each.difference and context.step.verb == "echo"),
            lambda each: f"the server to take {amount(each.unsent)} more from {each.name}",
        )
        _fill(context, [each for each in group if not each.reading])
    return {each: each.sent - before[each] for each in group}


def _fill(context: Context, group: Group) -> None:
    while group := [each for each in group if each.unsent]:
        if sum(each.push() for each in group):
            continue
        for each in group:
            each.acknowledge()
        context.waiter.settle()
        if not sum(each.push() for each in group):
            context.waiter.pass_time(_FULL_SECONDS)
            if not sum(each.push() for each in group):
                return


def back_up(context: Context, group: Group) -> None:
    for each in group:
        each.reading = False
        context.pump.update(each)
    sent = _offer(context, group, _FIRST_BYTES)
    for each in group:
        each.queue(0)
    for each in group:
        # One at a time from here, so that a server with no limit hoards for only one.
        rest = BACK_UP_BYTES - _FIRST_BYTES
        takes_more = sent[each] == _FIRST_BYTES and not context.explored
        if takes_more and _offer(context, [each], rest)[each] == rest:
            raise context.failure(
                f"{each.name} sent {BACK_UP_BYTES >> 20} MiB and read nothing, and the server "
                "still takes more."
            )
        each.queue(0)
        if each.ended:
            raise context.failure(f"the server reset {each.name}, which was not reading.")
    context.output.each(group, lambda _: "stopped reading, and sent until its socket was full")


def echo(context: Context, group: Group) -> None:
    with even_if_stopped(context, group):
        data = context.step.count or 0 if context.step.text is None else context.step.text
        sent = _offer(context, group, data)
        expect_all_back(context, group)
    size = data if isinstance(data, int) else len(data)
    for each in group:
        if sent[each] < size:
            raise context.failure(f"the server {each.ended} {each.name} before it had sent all.")
    context.output.each(group, lambda _: f"sent {amount(size)}, and got the same back")
