"""How the package behaves in its process: imports, signals, threads and forks."""

import os
import signal
import subprocess
import sys

import pytest

import regscore
from support import COMMAND, HOUSES, run_command, run_python

# The pipe never ends, so only a signal ends the scan; and only without the GIL can its writer run.
INTERRUPTED = """
import os, signal, threading, regscore

signal.signal(signal.SIGINT, signal.default_int_handler)
os.mkfifo({path!r})

def feed():
    with open({path!r}, "wb", buffering=0) as pipe:
        pipe.write(b"actual,predicted\\n" + b"1,2\\n" * 2_000_000)
        os.kill(os.getpid(), signal.SIGINT)
        try:
            while True:
                pipe.write(b"1,2\\n" * 100_000)
        except BrokenPipeError:
            pass

threading.Thread(target=feed, daemon=True).start()
try:
    regscore.evaluate({path!r}, threads={threads})
except KeyboardInterrupt:
    print("interrupted", regscore.score([1], [3]).mae)
"""

FORKED = """
import multiprocessing, numpy, regscore

def work(error):
    return regscore.score(numpy.zeros(600_000), numpy.full(600_000, error), threads=2)

first = work(1)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print([result.mae for result in [first, *pool.map(work, [2, 3])]])
"""


@pytest.mark.parametrize("threads", [1, 2])
def test_a_scan_releases_the_gil_and_stops_on_ctrl_c(tmp_path, threads):
    assert run_python(INTERRUPTED.format(path=str(tmp_path / "rows"), threads=threads)) == "interrupted 2.0"


def test_threads_work_after_a_fork():
    assert run_python(FORKED) == "[1.0, 2.0, 3.0]"


def test_no_other_library_is_imported():
    code = f"""
import sys
before = set(sys.modules)
import regscore
regscore.score([1], [2]), regscore.evaluate({str(HOUSES)!r})
print({{name.split(".")[0] for name in set(sys.modules) - before}} - sys.stdlib_module_names)
"""
    assert run_python(code) == "{'regscore'}"


def test_the_command_has_its_exit_statuses():
    statuses = [run_command(HOUSES, "--require", gate).returncode for gate in ["mae<20", "mae<10", "mae"]]
    assert statuses == [0, 1, 2]
    version = subprocess.check_output([sys.executable, "-m", "regscore", "--version"], text=True)
    assert version == f"regscore {regscore.__version__}\n"


def test_ctrl_c_ends_the_command_while_it_waits(tmp_path):
    os.mkfifo(tmp_path / "rows")
    command = subprocess.Popen(
        [COMMAND, tmp_path / "rows"],
        # A shell starts a background job with the signal ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    with open(tmp_path / "rows", "wb"):
        command.send_signal(signal.SIGINT)
        assert command.wait(60) == -signal.SIGINT
