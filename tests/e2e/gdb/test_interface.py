"""Loading, help, completion, errors, files, Ctrl-C and the pager."""

import os
import re
import signal
import subprocess

import pytest

import checks
import targets
from debugger import parse
from paths import LOADER, SOURCE
from targets import Target
from terminal import PROMPT, Terminal

COMMANDS = ["nn_coroutines", "show_coroutines", "st_bt", "st_info",
            "st_apply", "st_doctor", "st_export", "pmu_stat", "pmu_record",
            "pmu_trace", "pmu_list", "st_instances", "st_refs"]


@pytest.fixture
def crowd(target_of):
    return target_of("live", "O0", "idle", 3000)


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


def test_completion(gdb, core, tmp_path):
    (tmp_path / "answer.json").touch()
    reader = core.address("reader")
    cases = {
        "show_cor": ["show_coroutines"],
        "show_coroutines --state r": [],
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
    each.replace("st_apply", "st_apply all -- bt") for each in COMMANDS
    if each != "pmu_list"])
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
def test_before_st_init_that_is_the_cause(gdb, target_of, form, build):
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


@pytest.mark.parametrize("command", [
    "nn_coroutines", "show_coroutines --stacks", "show_coroutines --group",
    "st_bt the_reader full", "st_bt 3 --json", "st_info --json"])
def test_output_puts_the_answer_in_a_file(gdb, core, tmp_path, command):
    path = tmp_path / "my café.txt"
    path.write_text("old")
    printed, silent = gdb.run(core, command, f'{command} --output "{path}"')

    assert silent == "" and path.read_text() == printed != ""
    assert list(tmp_path.iterdir()) == [path]


def test_output_follows_the_home_directory_and_links(gdb, core, tmp_path):
    gdb.env["HOME"] = str(tmp_path)
    (tmp_path / "real").touch(mode=0o600)
    (tmp_path / "link").symlink_to("real")
    gdb.run(core, "nn_coroutines --output=~/link")

    assert (tmp_path / "link").is_symlink()
    assert "total coroutines" in (tmp_path / "real").read_text()
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


def test_a_failure_leaves_the_old_file(gdb, core, tmp_path):
    path = tmp_path / "answer"
    path.write_text("old")
    gdb.failure(core, f"st_bt 999 --output {path}")
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_output_never_overwrites_a_core(gdb, core):
    size = core.core.stat().st_size
    assert "will not be overwritten" in gdb.failure(
        core, f"st_info --output {core.core}")
    assert core.core.stat().st_size == size


def test_pipe_takes_the_answer(gdb, core):
    (count,) = gdb.run(core, "pipe show_coroutines | grep -c lock_wait")
    assert count == "2\n"


@pytest.mark.parametrize("command", [
    "nn_coroutines 1", "show_coroutines", "show_coroutines --json",
    "show_coroutines --group", "st_bt the_reader full"])
@pytest.mark.parametrize("key", ["q\n", "\x03"])
def test_leaving_the_pager_stops_cleanly(gdb, crowd, command, key):
    with Terminal(gdb, crowd, f"source {LOADER}") as terminal:
        terminal.ask("set pagination on")
        terminal.type(command + "\n")
        terminal.expect("--Type <RET>.*paging--")
        terminal.type(key)
        rest = terminal.expect(PROMPT)
        count = terminal.ask("nn_coroutines")

    assert "Quit" in rest and rest.count("\n") <= 3
    assert f"total coroutines: {checks.total(crowd.truth)}" in count


def test_ctrl_c_stops_a_long_listing(gdb, crowd):
    with Terminal(gdb, crowd, f"source {LOADER}") as terminal:
        terminal.type("show_coroutines --stacks\n")
        terminal.expect("id: 20,")
        terminal.type("\x03")
        rest = terminal.expect(PROMPT)
        count = terminal.ask("nn_coroutines")

    assert "Quit" in rest and f"id: {checks.total(crowd.truth)}," not in rest
    assert "total coroutines" in count


def test_ctrl_c_is_noticed_in_batch_mode(gdb, crowd, tmp_path):
    """Nothing calls into GDB while the answer goes to a pipe of its own."""
    os.mkfifo(tmp_path / "pipe")
    line = gdb.command_line(crowd, [
        f"source {LOADER}",
        f"show_coroutines --stacks --output {tmp_path}/pipe"])
    with subprocess.Popen(line, env=gdb.env, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True) as child:
        with open(tmp_path / "pipe") as pipe:
            assert pipe.readline().startswith("thread: ")
            child.send_signal(signal.SIGINT)
            output, _ = child.communicate(timeout=targets.TIMEOUT)

    assert child.returncode == 1 and re.search("^(ERROR: )?Quit$", output, re.M)


def test_enter_repeats_a_step_and_not_a_listing(gdb, ticking):
    with Terminal(gdb, ticking.live(), f"source {LOADER}", "tbreak tick",
                  "continue") as terminal:
        assert "read_request" in terminal.ask("st_bt the_reader")
        assert "read_request" not in terminal.ask("")
        assert "add_tick(count)" in terminal.ask("next")
        assert "ticks = count" in terminal.ask("")
