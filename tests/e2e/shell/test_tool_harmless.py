"""The shell tool leaves a live process as it was, whatever either does."""

import fcntl
import os
import random
import shutil
import signal
import subprocess
import time

import pytest

import tool
from debugger import parse
from paths import TOOL
from privileges import ordinary_user
from targets import state_of, wait_until
from workload import Traffic, Workload

STAYING = 50


@pytest.mark.thorough
def test_a_thousand_attaches_lose_no_signal_and_no_request(tmp_path):
    with Workload(tmp_path, "churn", STAYING) as load, Traffic(load):
        for _ in range(1000):
            assert tool.json(load.live(), "nn_coroutines")["total"] > STAYING


@pytest.mark.parametrize("build", ["workload-O2", "workload-freeing"])
def test_each_answer_is_of_one_moment(tmp_path, build):
    with Workload(tmp_path, "churn", 2500, build=build) as load:
        load.do("w")
        for _ in range(12):
            answer = tool.json(load.live())
            parked = sum(group["count"] for group in answer["groups"]
                         if group["start"] == "long_lived")
            assert parked == 2500
            assert not [group for group in answer["groups"]
                        if group["error"] and group["state"] != "running"]
            assert all(each["severity"] != "error"
                       for each in answer["findings"])


def test_the_process_survives_the_tools_death(tmp_path):
    dice = random.Random(1)
    with Workload(tmp_path, "churn", STAYING) as load, Traffic(load):
        for _ in range(100):
            with subprocess.Popen([TOOL, f"--pid={load.pid}", "nn_coroutines"],
                                  stdout=subprocess.DEVNULL) as child:
                time.sleep(dice.uniform(0, 0.012))
                child.kill()
        assert state_of(load.pid) not in "Tt"


def test_a_stopped_process_stays_stopped(ticking):
    os.kill(ticking.pid, signal.SIGSTOP)
    wait_until(lambda: state_of(ticking.pid) == "T", "the stop")
    assert tool.json(ticking.live(), "show_coroutines")["complete"]
    wait_until(lambda: state_of(ticking.pid) == "T", "the stop again")
    time.sleep(0.1)
    assert state_of(ticking.pid) == "T"
    os.kill(ticking.pid, signal.SIGCONT)
    ticking.assert_healthy()


def test_a_thread_in_uninterruptible_sleep_is_reported(tmp_path):
    with Workload(tmp_path) as load:
        load.write("k")
        wait_until(lambda: state_of(load.pid) == "D", "the sleep")
        answer = tool.json(load.live(), "show_coroutines", "--state", "running")
        assert load.answers(1) == [1]
    assert "did not stop" in answer["warnings"][0]
    assert answer["coroutines"][0]["start"] == "responder"


def test_a_blocked_pipe_does_not_hold_the_process(tmp_path):
    with Workload(tmp_path, "churn", 2000) as load:
        load.do("w")
        with subprocess.Popen([TOOL, "--pid", str(load.pid), "show_coroutines"],
                              stdout=subprocess.PIPE) as child:
            fcntl.fcntl(child.stdout, fcntl.F_SETPIPE_SZ, 4096)
            assert child.stdout.read(1)
            load.assert_healthy()
            assert child.poll() is None
            child.kill()


def test_the_process_may_exit_meanwhile(tmp_path):
    dice = random.Random(2)
    for _ in range(30):
        with Workload(tmp_path, "churn", STAYING) as load, subprocess.Popen(
                [TOOL, "--pid", str(load.pid)], stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL) as child:
            time.sleep(dice.uniform(0, 0.012))
            load.child.kill()
            assert load.child.wait(10) == -signal.SIGKILL
            assert child.wait(10) in (0, 3)


def test_no_stop_reads_a_process_that_a_debugger_has(system_gdb, ticking):
    command = f"shell {TOOL} --pid {ticking.pid} nn_coroutines --json"
    refusal, output = system_gdb.run(ticking.live(), command,
                                     f"{command} --no-stop")
    answer = parse(output)
    assert "already traced by process" in refusal and "(gdb)" in refusal
    assert answer["total"] == len(ticking.truth) + 1 and not answer["complete"]
    assert "may be inconsistent" in answer["warnings"][0]


def test_no_permission_names_the_capability(ticking):
    if os.geteuid():
        pytest.skip("only root can be two users")
    with ordinary_user() as user:
        done = subprocess.run(
            [*user.launcher, shutil.copy(TOOL, user.directory), "--pid",
             str(ticking.pid)], capture_output=True, text=True)
    assert done.returncode == 3 and "CAP_SYS_PTRACE" in done.stderr
