"""Ctrl-C while compiling. LLVM calls back into Python, where an exception is lost, or breaks the compilation."""

import signal
import threading
from collections.abc import Callable
from typing import Any


class _Held:
    """A handler of Ctrl-C that only notes it, until the program's own handler can safely be told."""

    def __init__(self, handler: Callable[..., Any]) -> None:
        self.handler = handler
        self.is_pending = False

    def __call__(self, *_: Any) -> None:
        self.is_pending = True

    def deliver(self) -> None:
        if self.is_pending:
            self.is_pending = False
            self.handler(signal.SIGINT, None)


def holding_ctrl_c(compile_function: Callable[..., Any]) -> Callable[..., Any]:
    """During the call, Ctrl-C waits until the next function is compiled, be it this one or one that it calls."""

    def compile_whole(*arguments: Any) -> Any:
        handler = signal.getsignal(signal.SIGINT)
        if threading.current_thread() is not threading.main_thread() or not callable(handler):
            return compile_function(*arguments)  # no handler will run in it
        held = handler if isinstance(handler, _Held) else _Held(handler)
        try:
            signal.signal(signal.SIGINT, held)
            return compile_function(*arguments)
        finally:
            signal.signal(signal.SIGINT, handler)
            held.deliver()

    return compile_whole
