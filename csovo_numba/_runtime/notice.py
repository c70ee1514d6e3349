"""The line which says that the library is compiling."""

import contextlib
import math
import time
from collections.abc import Callable
from typing import Any

from numba.core import event


class _Notice(event.Listener):
    def __init__(self, say: Callable[[str], None]) -> None:
        self.say = say
        self.last_end = -math.inf
        self.depth = 0

    def on_start(self, _: Any) -> None:
        if not self.depth and time.perf_counter() - self.last_end > 1:
            self.say("compiling; this happens once, and later runs load the result")
        self.depth += 1

    def on_end(self, _: Any) -> None:
        self.depth -= 1
        self.last_end = time.perf_counter()


def announcing_compilation(say: Callable[[str], None]) -> contextlib.AbstractContextManager[Any]:
    """Within it, each spell of compiling is announced once. Loading from the cache is not."""
    return event.install_listener("numba:compile", _Notice(say))
