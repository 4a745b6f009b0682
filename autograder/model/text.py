"""Text that is safe to show, whoever wrote it."""

import textwrap

WIDTH = 80


def printable(text: str) -> str:
    """A student's output must not be able to move the cursor or retitle the window."""
    return "".join(
        char if char.isprintable() or char == "\n" else char.encode("unicode_escape").decode()
        for char in text.expandtabs()
    )


def wrap(text: str, indent: int = 0, label: str = "") -> list[str]:
    return textwrap.wrap(
        printable(text),
        WIDTH,
        initial_indent=label.ljust(indent),
        subsequent_indent=" " * indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
