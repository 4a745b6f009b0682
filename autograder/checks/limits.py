"""What happens when there is no room for another client."""

from autograder.errors import Cause, Failure
from autograder.model.syscalls import SELECTS
from autograder.rig.backlog import catch_up
from autograder.rig.client import Client
from autograder.rig.crowd import Crowd
from autograder.rig.rig import Rig
from autograder.rig.server import SPINS
from autograder.scenarios import scenario

_RECOVERY_SECONDS = 3.0  # room for a server that tries again only once a second
_SPINS_ANYWAY = Cause(
    "spins_anyway",
    "The server's wait never sleeps: it spun before it was full, too. Fix that first.",
)
_PAST_THE_SET = Cause(
    "fd_set_overflow",
    "A descriptor of 1,024 or more is given to FD_SET, which then writes outside the set. Turn "
    "such a client away.",
)


@scenario("behaviour")
def out_of_descriptors(rig: Rig) -> None:
    """90 clients connect to a server that may open only 64 descriptors. It keeps serving the
    clients that it has, and does not spin. It may close a new client or make it wait. Once there is
    room, it serves or closes those that waited, and accepts new ones."""
    rig.start(descriptors=64)
    settled = [rig.first_client()]
    for _ in range(2):
        rig.step(
            "was one of 90, against a server with a limit of 64 descriptors.",
            Cause(
                "emfile_spin",
                "When accept() fails with EMFILE, the server gives up, or tries again without "
                "pause. The client stays in the queue, so the next accept() fails at once too.",
            ),
        )
        overrun(rig, settled, 90 - len(settled))


@scenario("scaling")
def select_wall(rig: Rig) -> None:
    """Holds 1,000 clients. When there are 2,200, it still serves the first 1,000, does not spin,
    and never writes outside an `fd_set`. It serves new clients again once there is room."""
    server = rig.start(descriptors=2400, strace=[f"--raw={','.join(sorted(SELECTS))}"])
    crowd = Crowd(rig)
    crowd.grow_to(1000)
    rig.step("was one of 2,200, which is more than an fd_set has bits for.", _PAST_THE_SET)
    try:
        overrun(rig, [crowd.active, *crowd.idle], 1200)
    except Failure as failure:
        if failure.likely != _SPINS_ANYWAY:
            failure.likely, failure.foreseen = rig.likely, True
        raise
    # Writing past a set can seem to work, so look at where the sets were.
    for call in server.trace.calls():
        if call.name in SELECTS:
            count, reads, writes = (int(each, 0) for each in call.arguments.split(", ")[:3])
            if reads and writes and abs(reads - writes) * 8 < count:
                raise Failure(
                    f"The server gave select {count:,} bits to read, in sets that overlap.",
                    likely=_PAST_THE_SET,
                )


def overrun(rig: Rig, settled: list[Client], count: int) -> None:
    """Adds `count` clients that there may be no room for, then takes them away again."""
    server = rig.server
    always_spins = not rig.model.spins and not server.rests()
    extra: list[Client] = []
    while len(extra) < count and (client := rig.try_connect()):
        extra.append(client)
        if not rig.model.asynchronous:
            client.push(8)
    if rig.model.asynchronous:
        # Whether a reset met one of these in flight would be a race, so only those that stay send.
        for client in extra[-3:]:
            client.push(8)
    for client in settled[:3] + settled[-3:]:
        client.echo()
    if not rig.model.spins and not server.rests():
        raise Failure(SPINS, likely=_SPINS_ANYWAY if always_spins else "")
    for client in settled[:3] + settled[-3:]:
        client.echo()

    rig.step(
        "arrived when the server was full. Then most of the others left.",
        Cause(
            "waiting_client_forgotten",
            "A client that had to wait is forgotten. Serve it or close it once there is room, "
            "even if no new connection comes to wake the server.",
        ),
    )
    for client in extra[:-3]:
        client.reset()
    for client in extra[-3:]:
        if not client.await_answer(_RECOVERY_SECONDS):
            raise client.shortfall()
        client.reset()
    server.expect_open_sockets(len(settled))
    rig.step(
        "connected after the crowd had left, and sent 64 bytes.",
        Cause("no_recovery", "The server does not accept clients again after it has been full."),
    )
    catch_up(rig, settled[0])  # Or it might still be in the loop that turns clients away.
    client = rig.connect()
    client.push(64)
    if not client.await_answer(_RECOVERY_SECONDS) or client.owed:
        raise client.shortfall()
    client.reset()
    server.expect_open_sockets(len(settled))
