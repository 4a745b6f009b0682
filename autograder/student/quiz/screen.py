"""The quiz's terminal: it shows Markdown, and reads answers."""

import readline  # noqa: F401 - with it, the arrow keys work in input()
import sys
import unicodedata
from collections.abc import Callable

from rich.markdown import Markdown
from rich.text import Text
from rich.theme import Theme

from autograder.errors import UsageError
from autograder.model.questions import without_links
from autograder.model.text import WIDTH, printable
from autograder.report.terminal import console_on

_MAX_LINE = 1000
_MAX_TRIES = 20
_MIN_WIDTH = 64  # A narrower table would have its cells cut short.


class Quit(Exception):
    """The student has had enough."""


class Skip(Exception):
    """The student leaves this one for later."""


class Screen:
    def __init__(self) -> None:
        self._console = console_on(sys.stdout)
        self._console.push_theme(Theme({"markdown.code": "bold"}))  # Any background may be behind.

    def heading(self, text: str) -> None:
        self._console.print(f"\n{f'── {text} ':─<{self._width}}\n", style="bold")

    def verdict(self, text: str, *, is_right: bool) -> None:
        mark, colour = ("✓", "green") if is_right else ("✗", "red")
        self.show(text, f"{mark} ", colour)

    def gap(self) -> None:
        self._console.print()

    def show(self, markdown: str, label: str = "", style: str = "") -> None:
        """The text is indented to stand beside the label."""
        page = Markdown(without_links(markdown), code_theme="ansi_light", hyperlinks=False)
        options = self._console.options.update(width=self._width - len(label))
        rendered = self._console.render_lines(page, options, pad=False)
        lines = [Text.assemble(*((e.text, e.style or "") for e in line)) for line in rendered]
        previous = ""
        for line in lines:
            line.rstrip()
            if line.plain or previous:  # Rich puts several empty lines around a block.
                self._console.print(Text.assemble((label * bool(line.plain), style), line))
                label = " " * len(label)
            previous = line.plain

    def output(self, text: str) -> None:
        for line in printable(text).splitlines():
            self._console.print(f"    {line}".rstrip())

    def read[T](self, prompt: str, understand: Callable[[str], T | None], advice: str) -> T:
        """Asks until `understand` makes something of the line. A slip is not a wrong answer."""
        for _ in range(_MAX_TRIES):
            typed = self._line(prompt)
            if typed and (understood := understand(typed)) is not None:
                return understood
            if typed in {"q", "quit", "exit"}:
                raise Quit
            if typed in {"s", "skip"}:
                raise Skip
            self.show(f"{advice} Or type `skip` or `quit`.")
        raise UsageError(f"none of the last {_MAX_TRIES} lines was an answer.")

    def pause(self) -> None:
        """On a terminal, the next question would push the explanation off the screen."""
        if sys.stdin.isatty():
            self.gap()
            if self._line("Press Enter to go on, or type quit.") in {"q", "quit", "exit"}:
                raise Quit

    @property
    def _width(self) -> int:
        return max(_MIN_WIDTH, min(WIDTH, self._console.width))

    def _line(self, prompt: str) -> str:
        try:
            line = input(f"{prompt} ")
        except EOFError:
            self.gap()
            raise Quit from None
        if len(line) >= _MAX_LINE:
            raise UsageError(f"an answer has fewer than {_MAX_LINE:,} characters.")
        # An input method for Chinese or Japanese types wide letters and commas.
        typed = unicodedata.normalize("NFKC", line).strip()
        if not sys.stdin.isatty():
            self._console.print(printable(typed))
        return typed.casefold()
