"""Coroutines as threads: in the oldest and newest GDB, in DAP, on AArch64."""

import json
import re
import subprocess

import pytest

import builds
import gdbs
import test_threads
import test_without_proxy
from debugger import functions_in
from old_glibc import as_on_centos_7
from paths import TOOL
from serving import FIRST_WORKER, at, check_stepping, line
from st_patches import portable, thread_local
from targets import Process

builds.BUILDS["workers-aarch64"] = builds.Build(
    builds.OPTIMIZED, builds.WORKERS, (portable, thread_local),
    "aarch64-linux-gnu-gcc")


@pytest.fixture
def workers(tmp_path):
    with Process(as_on_centos_7(builds.WORKERS), tmp_path,
                 spins=True) as process:
        yield process


@pytest.mark.parametrize("version", [gdbs.SUPPORTED[0], gdbs.SUPPORTED[-1]])
@pytest.mark.parametrize("check", [
    check_stepping,
    test_threads.test_each_coroutine_is_a_thread_with_its_frames,
    test_threads.test_scheduler_locking_hides_the_hits_of_others,
    test_threads.test_a_watched_local_outlives_the_returns_of_others,
    test_threads.test_the_running_coroutine_calls_functions,
    test_threads.test_our_commands_work_in_a_session,
    test_without_proxy.test_the_breakpoint_ends_with_its_coroutine,
    test_without_proxy.test_a_step_that_ends_a_switch_says_so,
], ids=lambda check: check.__name__)
def test_in_other_gdbs(workers, version, check):
    check(gdbs.from_conda(version), workers)


@pytest.mark.parametrize("version", [gdbs.SUPPORTED[0], gdbs.SUPPORTED[-1]])
def test_st_current_in_other_gdbs(workers, version):
    test_without_proxy.test_st_current_changes_inside_a_condition(
        gdbs.from_conda(version),
        (workers, "2", workers.live().address("worker 2")))


class Adapter:
    """A client of the Debug Adapter Protocol."""

    def __init__(self, gdb):
        self.gdb = gdb
        self.events = []

    def send(self, command, **arguments):
        body = json.dumps({"seq": 1, "type": "request", "command": command,
                           "arguments": arguments}).encode()
        self.gdb.stdin.write(
            b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.gdb.stdin.flush()

    def wait_for(self, key, value):
        while not (found := [each for each in self.events
                             if each.get(key) == value]):
            size = int(self.gdb.stdout.readline().split()[1])
            self.events.append(json.loads(self.gdb.stdout.read(2 + size)))
        self.events.remove(found[0])
        assert found[0].get("success", True), found[0]
        return found[0].get("body")

    def ask(self, command, **arguments):
        self.send(command, **arguments)
        return self.wait_for("command", command)


def test_gdbs_debug_adapter(workers):
    gdb = gdbs.from_conda(gdbs.SUPPORTED[-1])
    with subprocess.Popen(
            ["timeout", "60", gdb.path, "-nx", "-iex", "set sysroot", "-i=dap"],
            env=gdb.env, stdin=subprocess.PIPE,
            stdout=subprocess.PIPE) as child:
        adapter = Adapter(child)
        adapter.ask("initialize")
        adapter.send("attach", program=str(workers.program),
                     target=f"| exec {TOOL} --pid {workers.pid} serve")
        adapter.ask("configurationDone")
        adapter.wait_for("command", "attach")
        adapter.wait_for("event", "stopped")
        thread = [each["id"] for each in adapter.ask("threads")["threads"]
                  if "worker" in each["name"]][1]
        frame = adapter.ask("stackTrace", threadId=thread)["stackFrames"][1]
        assert adapter.ask("evaluate", expression="secret",
                           frameId=frame["id"])["result"] == "101"
        for step in ("stepOut", "next"):
            adapter.ask(step, threadId=thread)
            assert adapter.wait_for("event", "stopped")["threadId"] == thread
        frame = adapter.ask("stackTrace", threadId=thread)["stackFrames"][0]
        assert frame["line"] in (line("WOKEN"), line("WOKEN") + 1)
        adapter.ask("disconnect")
    workers.assert_healthy()


def test_on_aarch64(guest):
    thread = FIRST_WORKER + 2
    output = guest.run(f"""
        cp $program /tmp/workers
        pid=$(start workers /tmp/workers)
        trap 'kill -KILL $pid' EXIT
        stgdb -ex "st_attach $pid" -ex 'thread {thread}' -ex bt \\
            -ex 'echo @@\\n' -ex 'set var pause_us = 300000' \\
            -ex 'set scheduler-locking on' -ex stepi -ex 'watch shared' \\
            -ex continue -ex 'print shared' -ex delete \\
            -ex 'tbreak {at("YIELD")}' -ex continue -ex next \\
            -ex 'print secret' -ex 'print $_thread' -ex nn_coroutines \\
            -ex 'break twice' -ex 'set breakpoint always-inserted on' \\
            -ex 'shell kill -KILL $(pidof stplugin)' || true
        until grep -q 'TracerPid:.0$' /proc/$pid/status; do sleep .1; done
        sleep 1
        grep State /proc/$pid/status""",
                       program=builds.program("workers-aarch64")).output
    trace, _, rest = output.partition("@@")
    assert functions_in(trace) == [
        "st_usleep", "st_usleep", "serve_once", "worker", "_start"], output
    assert "Backtrace stopped" not in trace
    assert re.findall(r"\$\d = (\d+)", rest) == ["2", "102", str(thread)], rest
    assert re.search(r"State:\s+[RS]", rest)
