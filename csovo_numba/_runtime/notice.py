"""The line which says that the library is compiling."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from numba.core import event

from .progress import print_line

_PACKAGE = __name__.partition(".")[0]
_TEXT = f"compiling on first use; `python -m {_PACKAGE} compile` does it all in advance"


def is_ours(function: Any) -> bool:
    return str(getattr(function, "__module__", "")).startswith(f"{_PACKAGE}.")


@dataclass(eq=False)
class _Call:
    say: Callable[[str], None]
    has_spoken: bool = False


class _Notice(event.Listener):
    """Speaks once in a process, if someone is watching, and once in each verbose call.

    Numba tells it of every function that is compiled, under the compiler's lock, and of none that is loaded.
    """

    def __init__(self) -> None:
        self.has_spoken = False
        self.verbose_calls: list[_Call] = []  # those under way, the outermost first

    def on_start(self, started: Any) -> None:
        if not is_ours(getattr(started.data["dispatcher"], "py_func", None)):
            return
        if calls := self.verbose_calls.copy():
            if not calls[0].has_spoken:
                calls[0].has_spoken = self.has_spoken = True
                calls[0].say(_TEXT)
        elif not self.has_spoken and _is_watched():
            self.has_spoken = True
            print_line(f"{_PACKAGE}: {_TEXT}")

    def on_end(self, _: Any) -> None:
        pass


def _is_watched() -> bool:
    """Whether standard error is a terminal, or a notebook's."""
    with contextlib.suppress(Exception):  # it may be closed, None, or any object with a `write`
        if sys.stderr.isatty() or type(sys.stderr).__module__.startswith("marimo."):
            return True
    get_shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)
    return getattr(get_shell(), "kernel", None) is not None


_notice = _Notice()
event.register("numba:compile", _notice)


@contextlib.contextmanager
def announcing_compilation(say: Callable[[str], None]) -> Iterator[None]:
    """Within it, the notice goes to `say`, whether or not someone is watching."""
    call = _Call(say)
    _notice.verbose_calls.append(call)
    try:
        yield
    finally:
        _notice.verbose_calls.remove(call)
