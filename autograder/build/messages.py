"""Makes the compiler's messages fit for a student."""

import re

_CONST_CALLBACK = re.compile(r"error: no match for call to .\(const std::move_only_function")
_MESSAGE_LINES = 60


def tidy(message: str) -> str:
    """Drops the paths that mean nothing to a student, and the tail of a very long message."""
    message = re.sub(r"(?<!\S)\S*/bin/\.\./\S*/(include|bin)/", "", message)
    message = re.sub(r"/proc/self/cwd/|bazel-out/\S*/_objs/\w+/", "", message)
    lines = [line[:400] for line in message.strip().splitlines()]
    if len(lines) > _MESSAGE_LINES:
        first_error = next((i for i, line in enumerate(lines) if "error" in line), 0)
        start = max(0, first_error - _MESSAGE_LINES // 2)
        lines = [*lines[start : start + _MESSAGE_LINES], "(shortened; mend the first error first)"]
    if _CONST_CALLBACK.search(message):
        lines.append("Likely: a lambda that calls a captured callback must be `mutable`.")
    return "\n".join(lines)
