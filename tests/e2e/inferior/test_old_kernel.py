"""Linux 3.10, imitated by a seccomp filter and by a /proc of our own."""

import os
import signal
import subprocess
import sys

import pytest

import builds
import checks
import tool
from call_log import CallLog, assert_follows_log, trace_round
from debugger import Gdb, parse
from paths import AGENT, FIXTURES
from targets import Process, state_of, wait_until
from workload import Traffic, Workload

NO_THREAD_SELF = """
set -e
mkdir proc && mount --rbind /proc proc && mount -t tmpfs none /proc
ln -s "$PWD/proc/self" "$PWD/proc/sys" /proc && ln -s "$PWD/proc/$$" /proc
exec "$@"
"""


@pytest.fixture(scope="module")
def old_kernel(tmp_path_factory):
    directory = tmp_path_factory.mktemp("old_kernel")
    builds.run(directory, "gcc", FIXTURES / "inferior/old_kernel.c",
               "-o", "run")
    probe = subprocess.run(
        [directory / "run", sys.executable, "-c",
         "import os; os.waitid(os.P_ALL, 0, os.WEXITED | 0x40000000)"],
        capture_output=True, text=True)
    assert "Invalid argument" in probe.stderr
    return directory / "run"


def ask(old_kernel, process, *words):
    return parse(tool.run("--pid", process.pid, *words, "--json",
                          launcher=[old_kernel]))


def test_the_brief_stop_reads_several_threads(old_kernel, tmp_path):
    with Process("tls", tmp_path, "threads") as process:
        answer = ask(old_kernel, process, "show_coroutines", "--stacks")
    checks.check_listing(answer, process.truth)
    assert answer["warnings"] == []


def test_the_brief_stop_loses_no_signal(old_kernel, tmp_path):
    with Workload(tmp_path, "churn", 50) as load, Traffic(load):
        for _ in range(100):
            assert ask(old_kernel, load, "nn_coroutines")["total"] > 50


def test_a_stopped_process_stays_stopped(old_kernel, ticking):
    os.kill(ticking.pid, signal.SIGSTOP)
    wait_until(lambda: state_of(ticking.pid) == "T", "the stop")
    assert ask(old_kernel, ticking, "show_coroutines")["complete"]
    wait_until(lambda: state_of(ticking.pid) == "T", "the stop again")


def test_tracing_by_steps_works(old_kernel, tmp_path):
    gdb = Gdb("python")
    plain_line = gdb.command_line
    gdb.command_line = lambda *each: [old_kernel, *plain_line(*each)]
    with CallLog(tmp_path) as process:
        traced = trace_round(gdb, process, "noretcomp=1")
    assert_follows_log(traced.answer, traced.log)


def test_the_helper_gives_up_the_programs_descriptors(old_kernel, tmp_path):
    if os.geteuid():
        pytest.skip("only root can mount another /proc")
    launcher = ["unshare", "--mount", "sh", "-c", NO_THREAD_SELF, "sh",
                old_kernel, "env", f"LD_PRELOAD={AGENT}"]
    with Workload(tmp_path, launcher=launcher) as load:
        helper = tool.json(load.live(), "pmu_stat", "read")["helper_tid"]
        held = [os.readlink(entry) for entry in
                os.scandir(f"/proc/{load.pid}/task/{helper}/fd")]
        assert os.readlink(f"/proc/{load.pid}/fd/0") not in held
        assert "anon_inode:[perf_event]" in held
