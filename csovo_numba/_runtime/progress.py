"""The lines that `verbose` prints."""

import contextlib
import sys
import time


def print_line(text: str) -> None:
    """To standard error, unless that is closed or missing."""
    if sys.stderr is not None:  # else `print` would take standard output
        with contextlib.suppress(OSError, ValueError, AttributeError):
            print(text, file=sys.stderr, flush=True)


class Progress:
    """A line at the start and at the end of each stage, and one a second between, with the time left."""

    def __init__(self) -> None:
        self._started = self._last_line = time.perf_counter()
        self._running: dict[str, tuple[float, int]] = {}  # when each stage began, and with how much done

    def say(self, text: str) -> None:
        print_line(f"[{time.perf_counter() - self._started:6.1f} s] {text}")

    def report(self, stage: str, done: int, total: int, may_end_sooner: bool) -> None:
        now = time.perf_counter()
        since, done_then = self._running.setdefault(stage, (now, done))
        line = f"{stage}: {done}/{total}"
        if done == total:
            del self._running[stage]
        elif done > done_then:
            if now - self._last_line < 1:
                return
            left = (now - since) * (total - done) / (done - done_then)
            line += f", {'at most' if may_end_sooner else 'about'} {left:,.0f} s left"
        self._last_line = now
        self.say(line)

    def end_early(self, stage: str, done: int, reason: str) -> None:
        del self._running[stage]
        self.say(f"{stage}: {done}/{done}, stopped early since {reason}")
