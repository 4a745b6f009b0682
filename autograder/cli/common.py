"""Arguments that several commands have."""

import argparse

type Commands = argparse._SubParsersAction[argparse.ArgumentParser]


LAB_HELP = "5, 05, epoll_lt or labs/05_epoll_lt"


def add_selection(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "-k",
        action="append",
        default=[],
        metavar="NAME",
        help="run only the check with this id, or else those with this in the id",
    )
