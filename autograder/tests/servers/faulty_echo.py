"""An echo server with a thread for each client. `--fault NAME` gives it one fault."""

import argparse
import os
import socket
import threading
from contextlib import suppress

parser = argparse.ArgumentParser()
parser.add_argument("--port", type=int, default=0)
parser.add_argument("--fault", default="")
options = parser.parse_args()
leaked = []


def serve(client):
    with suppress(OSError):
        while data := client.recv(65536):
            if options.fault == "dies":
                os._exit(1)
            if options.fault != "swallows":
                client.sendall(data.upper() if options.fault == "shouts" else data)
    while options.fault == "spins":
        pass
    if options.fault == "leaks":
        leaked.append(client)
    else:
        client.close()


listener = socket.create_server(("127.0.0.1", options.port), backlog=1024)
print(f"listening on 127.0.0.1:{listener.getsockname()[1]}", flush=True)
while True:
    threading.Thread(target=serve, args=[listener.accept()[0]], daemon=True).start()
