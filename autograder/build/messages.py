"""Makes the compiler's messages fit for a student."""

import re

from autograder.model.compile_errors import is_error

_MESSAGE_LINES = 60


def tidy(message: str) -> str:
    """Drops the paths that mean nothing to a student, and the tail of a very long message."""
    message = re.sub(
        r"(?<!\S)\S*/bin/\.\./\S*/(include|bin)/|(?<!\S)/\S*/include/(?=c\+\+/)", "", message
    )
    message = re.sub(r"/proc/self/cwd/|bazel-out/\S*/_objs/\w+/", "", message)
    lines = [line[:400] for line in message.strip().splitlines()]
    if len(lines) > _MESSAGE_LINES:
        first_error = next((i for i, line in enumerate(lines) if is_error(line)), 0)
        start = max(0, first_error - _MESSAGE_LINES // 2)
        lines = [*lines[start : start + _MESSAGE_LINES], "(shortened; fix the first error first)"]
    return "\n".join(lines)
