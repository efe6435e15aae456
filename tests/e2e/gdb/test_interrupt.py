"""Ctrl-C and the pager end a long answer, and leave GDB usable."""

import os
import re
import signal
import subprocess

import pytest

import checks
from paths import LOADER
from targets import TIMEOUT
from terminal import PROMPT, Terminal


@pytest.fixture
def crowd(target_of):
    return target_of("live", "O0", "idle", 3000)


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
            output, _ = child.communicate(timeout=TIMEOUT)

    assert child.returncode == 1 and re.search("^(ERROR: )?Quit$", output, re.M)
