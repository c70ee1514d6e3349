"""The line which says that the library is compiling."""

import io
import sys
from types import SimpleNamespace

import numba
import pytest

from csovo_numba._runtime import notice
from csovo_numba._runtime.workers import Workers


class Terminal(io.StringIO):
    def isatty(self):
        return not super().isatty()  # which raises if it is closed


@pytest.fixture(autouse=True)
def new_process(monkeypatch):
    monkeypatch.setattr(notice._notice, "has_spoken", False)


def n_lines(stream, monkeypatch, *calls):
    monkeypatch.setattr(sys, "stderr", stream)
    for function, argument in calls:
        function(argument)
    return stream.getvalue().count("compiling")


def test_a_terminal_is_told_once_and_a_log_never(tiny, monkeypatch):
    assert n_lines(io.StringIO(), monkeypatch, (tiny(), 1)) == 0
    assert n_lines(Terminal(), monkeypatch, (tiny(), 1.0), (tiny(), 1j)) == 1


def test_loading_and_the_users_own_functions_are_not_announced(tiny, monkeypatch):
    n_lines(io.StringIO(), monkeypatch, (tiny(), 1))
    assert n_lines(Terminal(), monkeypatch, (tiny(), 1), (numba.njit(lambda x: x), 1)) == 0


@pytest.mark.parametrize(("shell", "expected"), [(SimpleNamespace(kernel=object()), 1), (object(), 0), (None, 0)])
def test_a_notebook_is_told(tiny, monkeypatch, shell, expected):
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    assert n_lines(io.StringIO(), monkeypatch, (tiny(), 1)) == expected


@pytest.mark.parametrize("kind", [Terminal, io.StringIO])
def test_a_verbose_call_says_it_once(tiny, monkeypatch, kind):
    stream = kind()
    with Workers(verbose=True).announcing():
        with Workers(verbose=True).announcing():
            assert n_lines(stream, monkeypatch, (tiny(), 1)) == 1
        assert n_lines(stream, monkeypatch, (tiny(), 1.0)) == 1
    assert n_lines(stream, monkeypatch, (tiny(), 1j)) == 1


@pytest.mark.parametrize("verbose", [False, True])
def test_a_closed_or_missing_stream_does_no_harm(tiny, monkeypatch, capsys, verbose):
    closed = Terminal()
    closed.close()
    for stream, x in ((closed, 1), (None, 1.0)):
        with monkeypatch.context() as patch, Workers(verbose=verbose).announcing():
            patch.setattr(sys, "stderr", stream)
            assert tiny()(x) == 2
    assert capsys.readouterr().out == ""
