"""The decorator of compiled functions, and Ctrl-C while compiling."""

import ctypes
import runpy
import signal

import numba
import pytest

from csovo_numba._runtime.compiler import compiled


def test_someone_elses_function_is_not_stale(tmp_path):
    for number in (1.5, 22.5):
        source = f"from csovo_numba._runtime.compiler import compiled\n@compiled()\ndef own():\n    return {number}"
        (tmp_path / "own.py").write_text(source)
        assert runpy.run_path(str(tmp_path / "own.py"))["own"]() == number


def test_ctrl_c_that_arrives_in_a_callback_of_llvm(monkeypatch):
    """An exception in a call from C is printed and dropped."""
    library = numba.core.codegen.JITCodeLibrary
    finalize = library._finalize_specific

    def interrupted(self):
        ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))()
        finalize(self)

    double = compiled()(lambda x: 2 * x)
    monkeypatch.setattr(library, "_finalize_specific", interrupted)
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            double(1)
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert double(2) == 4
