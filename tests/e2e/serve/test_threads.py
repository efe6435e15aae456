"""Coroutines as GDB's threads. Each worker's `number` says which one it is."""

import re
import shutil

import pytest

import builds
import tool
from debugger import functions_in, parse
from paths import LOADER, TOOL
from serving import FIRST_WORKER, at, check_stepping, session, threads_in
from targets import Process, Target
from terminal import PROMPT, Terminal

ONE = FIRST_WORKER + 1  # the thread of worker 1
STOP_IN_ONE = (f"tbreak {at('YIELD')} thread {ONE}", "continue")


def order(what):
    return "set var ordered = 1", f"set var order = {what}"


def test_each_coroutine_is_a_thread_with_its_frames(gdb, workers):
    listing, rows, traces = session(
        gdb, workers, "info threads", "show_coroutines --json",
        "thread apply all bt")
    threads = threads_in(listing)
    rows = parse(rows)["coroutines"]
    assert len(threads) == len(rows) == 6 and threads[2][0] == workers.pid
    for row in rows:
        assert f"coroutine {row['id']}, {row['state']}" in threads[row["id"]][1]
        assert (row["start"] if row["kind"] == "user"
                else row["kind"]) in threads[row["id"]][1]
    assert sorted(re.findall(r"serve_once \(number=(\d)\)", traces)) == [
        "0", "1", "2", "3"]
    assert "??" not in traces and "Backtrace stopped" not in traces
    assert functions_in(traces).count("_start") == 5
    workers.assert_healthy()


def test_stepping_keeps_to_the_coroutine(gdb, workers):
    check_stepping(gdb, workers)


@pytest.mark.parametrize("build", ["workers", "workers-O2", "workers-release"])
@pytest.mark.parametrize("locking", ["off", "step"])
def test_steps_go_through_the_switch(system_gdb, tmp_path, build, locking):
    with Process(build, tmp_path, spins=True) as process:
        outputs = session(
            system_gdb, process, f"set scheduler-locking {locking}",
            f"thread {ONE}", *["stepi 7", "output $_thread", "bt"] * 60)
        process.assert_healthy()
    assert set(outputs[3::3]) == {str(ONE)}
    assert all("worker" in functions_in(trace) for trace in outputs[4::3])
    assert sum("twice" in trace or "obey" in trace or "st_usleep" not in trace
               for trace in outputs[4::3])


def test_scheduler_locking_hides_the_hits_of_others(system_gdb, workers):
    outputs = session(
        system_gdb, workers, f"thread {ONE}", "set scheduler-locking on",
        f"break {at('COUNT')}", "watch shared", "output rounds",
        *["continue", "output number"] * 6, "output rounds")
    assert set(outputs[6:-1:2]) == {"1"}
    assert int(outputs[-1]) - int(outputs[4]) > 6


def test_a_watched_local_outlives_the_returns_of_others(system_gdb, workers):
    *_, changed, ended, thread = session(
        system_gdb, workers, *STOP_IN_ONE, "watch secret", "continue",
        "continue", "output $_thread")
    assert "Old value = 101\nNew value = 202" in changed
    assert "deleted because the program has left" in ended
    assert thread == str(ONE)


@pytest.mark.parametrize("commands", [
    ("finish",), ("next 9",), ("set scheduler-locking on", "continue")])
def test_an_exit_stops_the_debugger(system_gdb, workers, commands):
    *_, stop, trace = session(system_gdb, workers, *STOP_IN_ONE,
                              *order("LEAVE"), *commands, "bt")
    assert "The coroutine is exiting" in stop
    assert functions_in(trace)[0] == "st_thread_exit" and "number=1" in trace
    workers.assert_healthy()


def test_a_new_coroutine_on_an_old_stack_is_a_new_thread(system_gdb, workers):
    first, *_, second, rows = session(
        system_gdb, workers, "info threads", "set var replaces = 1",
        *order("LEAVE"), "set $from = rounds",
        f"break {at('COUNT')} if rounds > $from + 40", "continue",
        "info threads", "show_coroutines --json")
    before, after = threads_in(first), threads_in(second)
    assert workers.live().address("worker 1") in [
        row["address"] for row in parse(rows)["coroutines"]]
    assert before.keys() - after.keys() == {ONE} and len(after) == len(before)
    assert all(before[number][0] == after[number][0]
               for number in before.keys() - {ONE})


@pytest.mark.parametrize("command", [
    "set var $rbx = 1", "print twice(1)", "return", f"jump {at('COUNT')}"])
def test_a_parked_coroutine_is_not_changed(system_gdb, workers, command):
    *_, refusal = session(system_gdb, workers, "set confirm off", *STOP_IN_ONE,
                          f"thread {ONE + 1}", command)
    assert "this coroutine is parked" in refusal
    workers.assert_healthy()


def test_the_running_coroutine_calls_functions(system_gdb, workers):
    assert session(system_gdb, workers, *STOP_IN_ONE,
                   "output twice(secret)")[-1] == "202"
    workers.assert_healthy()


def test_several_schedulers_and_a_plain_thread(system_gdb, tmp_path):
    with Process("workers-tls", tmp_path, 0, "scheduler",
                 spins=True) as process:
        listing, _, _, far, _, near, _, _, plain = session(
            system_gdb, process, "info threads", "thread 12",
            f"advance {at('COUNT')}", "output {number, scheduler_number}",
            f"thread {ONE}", "output scheduler_number",
            "tbreak twice if value < 0", "continue", "output $_thread")
        process.assert_healthy()
    threads = threads_in(listing)
    assert len(threads) == 13 and "OS thread" in threads[13][1]
    assert (far, near, plain) == ("{7, 1}", "0", "13")


@pytest.mark.parametrize("how", ["FORK", "SYSTEM"])
def test_a_child_runs_without_our_breakpoints(system_gdb, workers, how):
    assert session(
        system_gdb, workers, *order(how), "break execve",
        "break twice if child_status != -1", "continue",
        "output child_status")[-1] == "6"
    workers.assert_healthy()


def test_an_exec_starts_afresh(system_gdb, workers):
    *_, stop, _, _, listing = session(
        system_gdb, workers, *order("EXEC"), "break main", "continue",
        "break serve_once", "continue", "info threads")
    assert "executing new program" in stop and "main (" in stop
    assert sum("worker" in text
               for _, text in threads_in(listing).values()) == 4


def test_a_signal_and_an_exit_are_reported(system_gdb, workers):
    *_, stop, thread, _, _, count, _, end = session(
        system_gdb, workers, *order("RAISE"), "continue", "output $_thread",
        *STOP_IN_ONE, "output signals", "set var order = QUIT", "continue")
    assert "SIGUSR1" in stop and (thread, count) == (str(ONE), "1")
    assert "exited with code 07" in end


def test_ctrl_c_stops_it_and_a_detach_frees_it(system_gdb, workers):
    with Terminal(system_gdb, Target(workers.program, [], []),
                  f"source {LOADER}", f"st_attach {workers.pid}") as terminal:
        for _ in range(3):
            terminal.type("continue\n")
            workers.assert_healthy()
            terminal.type("\x03")
            assert "SIGINT" in terminal.expect(PROMPT)
        assert "detached" in terminal.ask("detach")
        workers.assert_healthy()


def test_a_program_is_served_from_its_start(system_gdb):
    program = builds.program("workers")
    _, before, _, _, after, _, new, _ = system_gdb.run(
        Target(program, [], []),
        f"target remote | exec {TOOL} serve -- {program} 2 -h", "info threads",
        "break worker", "continue", "info threads",
        f"thread {FIRST_WORKER + 2}", "bt", "kill")
    assert len(threads_in(before)) == 1 and len(threads_in(after)) == 8
    assert functions_in(new) == ["worker", "_start"]


def test_a_crowd_is_capped_and_filtered(system_gdb, tmp_path):
    with Process("workers", tmp_path, 3000, spins=True) as process:
        capped, said, few, trace, more, wrong = session(
            system_gdb, process, "info threads",
            "monitor filter --function serve_once", "info threads",
            "st_bt 2999", "info threads", "monitor filter --state nope")
        chosen, = session(system_gdb, process, "info threads",
                          options="--state suspended --limit 5")
    assert len(threads_in(capped)) == 1000 and "1000 of 3006" in capped
    assert "4 coroutines match" in said and len(threads_in(few)) <= 7
    assert "park" in trace and "coroutine 2999, suspended" in more
    assert "nope" in wrong and chosen.count("suspended") == 5


def test_our_commands_work_in_a_session(gdb, workers):
    address = workers.live().address("worker 1")
    memory, trace, _, _, number, applied, _, _, stopped, refusal = session(
        gdb, workers, "st_memory --json", f"st_bt {address}",
        "frame function serve_once", f"advance {at('COUNT')}", "output number",
        "st_apply --function serve_once -- frame function serve_once",
        f"st_break {at('YIELD')} {ONE + 1}", "continue", "output number",
        "pmu_stat")
    assert parse(memory)["resident_from"] == "process"
    assert "number=1" in trace and (number, stopped) == ("1", "2")
    assert re.findall(r"number=(\d)", applied) == ["0", "1", "2", "3"]
    assert "`detach`" in refusal


def test_st_attach_kills_no_other_process(system_gdb, workers, ticking):
    assert "`detach` first" in system_gdb.failure(
        ticking.live(), f"st_attach {workers.pid}")
    ticking.assert_healthy()
    _, listing = system_gdb.run(workers.live(), f"st_attach {workers.pid}",
                                "info threads")
    assert len(threads_in(listing)) == 6


def test_what_is_missing_is_named(workers, tmp_path):
    serve = ("--pid", workers.pid, "serve")
    assert "install the package gdbserver" in tool.run(
        *serve, env={"PATH": str(tmp_path)}, status=3, input="")
    assert "--pid PID, or a program" in tool.run("serve", status=2, input="")
    (tmp_path / "gdbserver").symlink_to(shutil.which("false"))
    assert "gdbserver has failed" in tool.run(
        *serve, env={"PATH": str(tmp_path)}, status=3, input="$qSupported#37")
