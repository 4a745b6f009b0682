"""What several commands have: some arguments, and the way that an error ends them."""

import argparse
import sys
from collections.abc import Callable

from autograder.errors import Unavailable, UsageError, about_a_file, is_full_disk
from autograder.model.text import printable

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


def with_errors_told(command: Callable[[], int]) -> int:
    """Returns the command's exit status. An error that is not the grader's becomes a sentence."""
    try:
        return command()
    except (UsageError, Unavailable) as error:
        print(f"lab: {printable(str(error))}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 3
    except OSError as error:
        if not is_full_disk(error):
            raise
        print(f"lab: {printable(about_a_file(error, error.filename))}", file=sys.stderr)
        return 2
