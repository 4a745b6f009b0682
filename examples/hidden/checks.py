"""A hidden scenario. Those in autograder/checks/ show what else a Rig can do."""

from autograder.rig.rig import Rig
from autograder.scenarios import scenario


@scenario("behaviour")
def one_byte_each(rig: Rig) -> None:
    """Serves 30 clients that each send one byte, the newest first."""
    rig.start()
    clients = [rig.first_client(), *(rig.connect() for _ in range(29))]
    rig.step("sent one byte, beside 29 others.", "A client is served only in its turn.")
    for client in reversed(clients):
        client.echo(1)
