"""`python -m csovo_numba compile`. The tests that run it give it tiny workloads."""

import os
import platform
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from csovo_numba._runtime.processors import Processor

from common import ROOT, run

pytestmark = pytest.mark.slow
COMMAND = [sys.executable, "-m", "csovo_numba", "compile"]

WORKLOADS = """
import os, sys, time
from .. import costs

def shift():
    print("stray output")
    {}

STAGES = [{{"shift": shift, "split": lambda: costs.split([1, 0, 2])}}, {{"again": lambda: costs.split([1, 0, 2])}}]
"""
USE = """
import sys
from numba.core import event
from csovo_numba import costs
from csovo_numba._runtime.cache import store
with event.install_recorder("numba:compile") as compiling:
    assert costs.minimum_shift([1, 0, 1, 2]) == 2
assert ("numba.np.arraymath" in sys.modules) == bool(compiling.buffer), "only compiling may load the compiler"
print("compiled" if compiling.buffer else "loaded", store().labels[0])
"""


def give_workload(install, code="costs.minimum_shift([1, 0, 1, 2])"):
    (install / "_precompiling" / "workloads.py").write_text(WORKLOADS.format(code))


def command(install, *options, **environment):
    environment = {**os.environ, **{name: str(value) for name, value in environment.items()}}
    done = subprocess.run([*COMMAND, *options], cwd=install.parent, env=environment, capture_output=True, text=True)
    return done.returncode, done.stderr


def test_it_fills_one_place_once_and_mends_it(install, tmp_path):
    give_workload(install)
    run(USE, cwd=tmp_path)  # into the package, which must not stand in for the named place
    named = {"NUMBA_CACHE_DIR": tmp_path / "named"}
    status, said = command(install, **named)
    assert status == 0 and "3/3, again" in said and f"{tmp_path / 'named' / 'csovo-numba'} is full" in said
    status, said = command(install, **named)
    assert status == 0 and len(said.splitlines()) == 1

    next((tmp_path / "named").rglob("minimum_shift*")).write_bytes(b"")
    assert "3/3" in command(install, **named)[1]
    shutil.rmtree(install / "__pycache__")
    moved = shutil.move(tmp_path / "named", tmp_path / "moved")
    assert run(USE, cwd=tmp_path, NUMBA_CACHE_DIR=moved).startswith("loaded")


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="it needs a second user")
def test_what_root_compiled_serves_a_user_who_can_write_nowhere(install, tmp_path):
    """Python itself may be root's alone, so the process loads one function before it changes its user."""
    give_workload(install)
    subprocess.run(COMMAND, cwd=tmp_path, umask=0o077, check=True)
    become_nobody = """
import os
from csovo_numba import costs
costs.split([1, 0, 2])
os.setgroups([]), os.setgid(65534), os.setuid(65534)
"""
    with tempfile.TemporaryDirectory() as elsewhere:  # `tmp_path` is closed to other users
        os.chmod(elsewhere, 0o755)
        shutil.move(install, elsewhere)
        assert run(become_nobody + USE, cwd=elsewhere).startswith("loaded")


@pytest.mark.skipif(platform.machine().lower() not in ("x86_64", "amd64"), reason="it needs several levels")
def test_an_old_processor_compiles_for_all_levels_and_runs_only_its_own(install, tmp_path):
    give_workload(install, "assert 'avx' not in os.environ['NUMBA_CPU_FEATURES']; costs.minimum_shift([1, 0, 1, 2])")
    own = Processor.own()
    old = {"NUMBA_CPU_NAME": "nehalem", "NUMBA_CPU_FEATURES": own.levels()[-1].features}
    status, said = command(install, "--portable", "--jobs", "1", **old)
    assert status == 0 and "is full for x86-64-v2, x86-64-v4, x86-64-v3" in said
    assert run(USE, cwd=tmp_path, **old) == "loaded x86-64-v2"
    for level in own.usable_levels():
        assert run(USE, cwd=tmp_path, NUMBA_CPU_FEATURES=level.features) == f"loaded {level.name}"
    assert run(USE, cwd=tmp_path, NUMBA_CPU_NAME="generic").startswith("compiled")


@pytest.mark.parametrize(
    ("code", "message"), [("raise KeyError('why')", "KeyError: 'why'"), ("os._exit(9)", "status 9")]
)
def test_a_worker_that_fails(install, code, message):
    give_workload(install, code)
    status, said = command(install)
    assert status == 1 and "'shift' failed" in said and message in said
    assert not list(install.rglob("index"))


def test_what_it_cannot_do(install):
    (install / "__pycache__").touch()
    status, said = command(install, XDG_CACHE_HOME=install / "__pycache__")
    assert status == 1 and "nowhere to write" in said and "Traceback" not in said
    assert command(install, NUMBA_DISABLE_JIT=1) == (1, "Nothing can be compiled while NUMBA_DISABLE_JIT is set.\n")
    assert command(install, "--jobs", "0")[0] == 2


@pytest.mark.skipif(os.name != "posix", reason="it sends signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_worker(install, number):
    give_workload(install, "print('worker', os.getpid(), file=sys.stderr, flush=True); time.sleep(200)")
    with subprocess.Popen(
        COMMAND,
        cwd=install.parent,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a test run in the background ignores it
    ) as process:
        worker = next(int(line.split()[-1]) for line in process.stderr if "worker" in line)
        process.send_signal(number)
        assert process.wait(60) == 128 + number
        with pytest.raises(ProcessLookupError):
            os.kill(worker, 0)
        assert "Traceback" not in process.stderr.read()


def test_the_workloads_reach_all_that_other_scripts_need(tmp_path):
    """Whether the functions are compiled or loaded makes no difference to that, so the usual cache may serve."""
    shutil.copytree(ROOT / "examples" / "data", tmp_path / "examples" / "data")
    script = Path(__file__).with_name("after_the_workloads.py").read_text()
    assert run(script, ROOT, cwd=tmp_path, timeout=1200, MPLBACKEND="agg") == ""


def test_the_workloads_need_only_numpy_and_numba():
    code = """
        import sys
        sys.modules.update(dict.fromkeys(["scipy", "sklearn", "pandas", "polars", "pyarrow", "matplotlib"]))
        from csovo_numba._precompiling.workloads import STAGES
        for stage in STAGES:
            for workload in stage.values():
                workload()
    """
    run(code, timeout=1200)
