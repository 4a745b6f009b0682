"""The compiler for each processor. That for another processor is installed when it is wanted."""

from functools import cache

from autograder.system import processor
from autograder.system.extras import installed

_LISTS = {processor.ARM64: "arm", processor.X86_64: "x86"}


@cache
def tool_prefix(target: processor.Processor) -> str:
    """What goes before `gcc` or `ar`. Raises Unavailable if they cannot be installed."""
    return "" if target is processor.THIS else f"{installed(_LISTS[target])}/bin/{target.triple}-"
