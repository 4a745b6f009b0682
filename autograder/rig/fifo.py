"""A FIFO is a file whose reading takes exactly as long as the grader likes."""

import errno
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from autograder.rig.server import Server


@contextmanager
def being_read(server: Server, fifo: Path, content: bytes) -> Iterator[None]:
    """Within the block, some thread of the server is reading `fifo`, and has yet to see its end."""
    with ExitStack() as stack:

        def has_a_reader() -> bool:
            try:
                writing = os.open(fifo, os.O_WRONLY | os.O_NONBLOCK)
            except OSError as error:
                if error.errno != errno.ENXIO:
                    raise
                return False
            stack.callback(os.close, writing)
            with suppress(BrokenPipeError):  # The client's answer will then show what went wrong.
                os.write(writing, content)
            return True

        server.wait_until(has_a_reader, f"No thread opened the FIFO `{fifo.name}`.")
        yield
