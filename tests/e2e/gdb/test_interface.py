"""Loading, help, completion, errors, files, Ctrl-C and the pager."""

import re
import subprocess

import pytest

import checks
from commands import COMMANDS
from debugger import parse
from paths import LOADER, SOURCE
from targets import Target
from terminal import Terminal


def test_sourcing_is_silent_even_twice_and_for_the_first_time(gdb, tmp_path):
    gdb.env["XDG_CACHE_HOME"] = str(tmp_path)
    done = gdb.batch(None, f"source {LOADER}", f"source {LOADER}")
    assert (done.returncode, done.stdout) == (0, "")


def test_sourcing_again_keeps_a_switch_under_control(gdb, core):
    *_, off, backtrace = gdb.run(
        core, "st_bt the_reader", f"source {LOADER}", "st_bt off", "bt")
    assert off.startswith("Left") and "read_request" not in backtrace


def test_it_can_be_sourced_before_the_target_is_loaded(gdb, core):
    *_, count = gdb.run(None, f"file {core.program}", f"core-file {core.core}",
                        "nn_coroutines --json")
    assert parse(count)["total"] == checks.total(core.truth)


def test_the_two_gdbs_are_of_different_kinds(system_gdb, guile_gdb):
    assert "--without-guile" in system_gdb.run(None, "show configuration")[0]
    assert "--with-guile" in guile_gdb.run(None, "show configuration")[0]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_is_the_same_everywhere(gdb, command):
    by_gdb, by_option = gdb.run(None, f"help {command}", f"{command} --help")
    assert by_gdb == by_option
    assert f"Usage: {command} " in by_gdb and "--output FILE" in by_gdb


def test_the_reference_is_current(system_gdb):
    reference = (SOURCE / "docs" / "commands.md").read_text()
    for text in system_gdb.run(None, *(f"help {each}" for each in COMMANDS)):
        assert f"```\n{text}```" in reference, "run `./dev docs`"


def test_commands_options_and_addresses_are_completed(gdb, core, tmp_path):
    (tmp_path / "answer.json").touch()
    reader = core.address("reader")
    cases = {
        "show_cor": ["show_coroutines"],
        "show_coroutines --state r": [
            f"show_coroutines --state {state}"
            for state in ("runnable", "running")],
        "show_coroutines --sort st": [
            f"show_coroutines --sort {key}"
            for key in ("stack", "start", "state")],
        "show_coroutines --stac": ["show_coroutines --stacks"],
        "show_coroutines --group --j": ["show_coroutines --group --json"],
        "nn_coroutines --": [f"nn_coroutines --{name}" for name in
                             ("help", "json", "max", "output")],
        "st_bt o": ["st_bt off"],
        "st_bt 3 f": ["st_bt 3 full"],
        f"st_bt {reader[:-2]}": [f"st_bt {reader}"],
        f"st_info --output {tmp_path}/ans": [
            f"st_info --output {tmp_path}/answer.json"],
    }
    outputs = gdb.run(core, *(f"complete {line}" for line in cases))
    assert [output.splitlines() for output in outputs] == list(cases.values())


@pytest.mark.parametrize("command", [
    each + {"st_apply": " all -- bt", "st_break": " main 1"}.get(each, "")
    for each in COMMANDS if each not in ("pmu_list", "st_attach")])
def test_without_a_target_each_command_says_so(gdb, core, command):
    only_program = Target(core.program, [str(core.program)], [])
    assert "there is no target" in gdb.failure(None, command)
    assert "there is no target" in gdb.failure(only_program, command)


def test_a_program_without_state_threads_is_named_as_such(gdb):
    with subprocess.Popen(["sleep", "600"]) as sleeper:
        try:
            target = Target(None, ["-p", str(sleeper.pid)], [])
            message = gdb.failure(target, "nn_coroutines")
        finally:
            sleeper.kill()
    assert "does not use State Threads" in message


@pytest.mark.parametrize("build", ["O0", "tls", "tls-shared"])
def test_a_program_before_st_init_is_named_as_such(gdb, target_of, form, build):
    target = target_of(form, build, "uninitialised")
    assert "has not called st_init" in gdb.failure(target, "show_coroutines")


@pytest.mark.parametrize("command, cause", [
    ("st_bt 999", "999 is not a coroutine: the ids run from 1 to 12"),
    ("st_bt 0", "0 is not a coroutine"),
    ("st_bt 0xdeadbeef", "0xdeadbeef is not a coroutine, nor on the stack"),
    ("st_bt &_st_this_vp.thread_q", "is not a coroutine, nor on the stack"),
    ("st_bt nonsense", 'No symbol "nonsense"'),
    ("st_bt *the_reader", "not a pointer or a number"),
    ("st_bt 3 0", "N must not be 0"),
    ("st_bt off 3", 'unexpected argument "3"'),
    ("st_info now", 'unexpected argument "now"'),
    ("nn_coroutines soon", 'INTERVAL must be a whole number above 0, not "so'),
    ("nn_coroutines 0", "INTERVAL must be"),
    ("nn_coroutines --max", "--max needs a value"),
    ("nn_coroutines --max -1", "--max needs a whole number"),
    ("show_coroutines --stack", "there is no option --stack\nUsage: show_cor"),
    ("show_coroutines --output 'a b", "never closed"),
    ("show_coroutines --output /nowhere/file", "cannot write /nowhere/file: N"),
    ("show_coroutines --output /dev/full", "No space left on device"),
])
def test_bad_input_fails_and_names_the_cause(gdb, core, command, cause):
    assert cause in gdb.failure(core, command)


def test_an_exited_coroutine_is_named_as_such(gdb, core):
    exited = "((_st_stack_t *) _st_free_stacks.next)->stk_top - 16 * 8"
    assert "it has exited" in gdb.failure(
        core, f"st_bt {exited} - sizeof(_st_thread_t)")


def test_a_failed_st_bt_keeps_the_switch(gdb, core):
    _, before, _, after = gdb.run(core, "st_bt 3", "bt", "st_bt 999", "bt")
    assert after == before


def test_pipe_takes_the_answer(gdb, core):
    (count,) = gdb.run(core, "pipe show_coroutines | grep -c lock_wait")
    assert count == "2\n"


def test_enter_repeats_a_step_and_not_a_listing(gdb, ticking):
    with Terminal(gdb, ticking.live(), f"source {LOADER}", "tbreak tick",
                  "continue") as terminal:
        assert "read_request" in terminal.ask("st_bt the_reader")
        assert "read_request" not in terminal.ask("")
        assert "add_tick(count)" in terminal.ask("next")
        assert "ticks = count" in terminal.ask("")


def test_colours_are_gdbs_own_and_only_on_a_terminal(gdb, core):
    with Terminal(gdb, core, f"source {LOADER}", raw=True) as terminal:
        terminal.ask("set style function foreground magenta")
        shown = terminal.ask("show_coroutines --function ^reader")
        piped = terminal.ask("pipe show_coroutines --function ^reader | cat -v")
        terminal.ask("set style enabled off")
        plain = terminal.ask("show_coroutines --function ^reader")
    assert re.search(r"\x1b\[35[;\d]*mread_request", shown)
    assert "in read_request" in piped
    assert " read_request " in plain and "\x1b[35" not in plain
