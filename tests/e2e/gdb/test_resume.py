"""After st_bt, a live target runs as if it had not been typed."""

import os
import re

import pytest

from debugger import frames_in, functions_in, parse
from paths import LOADER
from targets import Target
from terminal import Channel, Terminal

STOP = ["tbreak tick", "continue"]


def after_notice(text):
    notice, _, rest = text.partition("\n")
    assert re.fullmatch(r"Left coroutine 0x.*st_break and st_attach\.", notice)
    return rest


def without_numbers(text):
    """The count of ticks and a breakpoint's number differ between tries."""
    return re.sub(r"(?<=[ =$])\d+(?=[ ,)\n])", "N", text)


@pytest.mark.parametrize("before, command", [
    ("frame 0", "next"), ("frame 0", "n 2"), ("next", "step"),
    ("frame 0", "stepi"), ("frame 0", "nexti"), ("frame 0", "finish"),
    ("step 2", "fin"), ("frame 0", "until"), ("frame 0", "return"),
    ("frame 0", "advance add_tick"), ("tbreak add_tick", "continue"),
    ("tbreak add_tick", "signal 0"), ("tbreak add_tick", "jump +1"),
])
def test_a_command_does_what_it_does_without_a_switch(
        gdb, ticking, before, command):
    look = [command, "output/x $pc", "output/x $sp", "bt 2"]
    outputs = gdb.run(
        ticking.live(), "set confirm off", *STOP, before, *look,
        *STOP, before, "st_bt the_reader", "up 2", *look)
    plain, switched = outputs[4:8], outputs[-4:]

    assert "read_request" in outputs[-6]
    assert switched[1:3] == plain[1:3]
    assert functions_in(switched[3]) == functions_in(plain[3])
    assert without_numbers(after_notice(switched[0])) == without_numbers(
        plain[0])
    ticking.assert_healthy()


def test_finish_uses_the_frame_that_was_selected_before(gdb, ticking):
    *_, backtrace = gdb.run(ticking.live(), "tbreak add_tick", "continue",
                            "up", "st_bt the_reader", "finish", "bt 1")
    assert functions_in(backtrace) == ["ticker"]


def test_a_second_stop_at_the_same_place_is_not_switched(gdb, ticking):
    *_, first, _, _, second = gdb.run(
        ticking.live(), "break tick", "continue", "bt 2", "st_bt the_reader",
        "continue", "bt 2")
    assert second == first and functions_in(first) == ["tick", "ticker"]


@pytest.mark.parametrize("ending", [["detach"], []])
def test_the_target_survives_gdb_leaving(gdb, ticking, ending):
    assert "read_request" in gdb.run(
        ticking.live(), "st_bt the_reader", "up 3", *ending)[0]
    ticking.assert_healthy()


def test_the_switch_survives_calling_a_function(gdb, ticking):
    target = ticking.live()
    *_, before, value, after, selected = gdb.run(
        target, *STOP, "st_bt the_reader", "frame function read_request", "bt",
        "print triple(secret)", "bt", "output secret")

    assert value == f"$1 = {3 * target.actor('reader')['secret']}\n"
    assert after == before and "tick (step=0)" in before
    assert int(selected) == target.actor("reader")["secret"]
    ticking.assert_healthy()


def test_a_call_that_stops_can_be_finished(gdb, ticking):
    *_, backtrace, finished, off = gdb.run(
        ticking.live(), *STOP, "up", "st_bt the_reader", "tbreak triple",
        "print triple(5)", "bt 1", "finish", "st_bt off")

    assert functions_in(backtrace) == ["triple"]
    assert "Value returned is $1 = 15" in finished
    assert off == "Not in a coroutine.\n"
    ticking.assert_healthy()


def test_a_call_that_faults_and_is_unwound_keeps_the_switch(gdb, ticking):
    *_, before, fault, after = gdb.run(
        ticking.live(), *STOP, "set unwindonsignal on", "st_bt the_reader",
        "up 3", "frame", "print read_from(0)", "frame")

    assert "SIGSEGV" in fault and after == before
    ticking.assert_healthy()


@pytest.mark.parametrize("level", [2, 3, 4])
def test_frames_are_marked_stale_if_a_call_moves_the_coroutine(
        gdb, ticking, level):
    switch = f"st_bt {ticking.live().address('mover')}"
    *_, stale, fresh = gdb.run(
        ticking.live(), *STOP, switch, f"frame {level}",
        "print let_others_run()", "bt", switch)

    assert functions_in(stale)[2:] == [
        "__stale_frames_follow", "st_usleep", "first_wait", "mover",
        "__coroutine_entry"]
    assert functions_in(fresh) == ["st_usleep", *["descend"] * 4, "mover"]
    ticking.assert_healthy()


HOOKS = """
set $hooked = 0
define hook-next
  if $hooked == 0
    echo first next\\n
  else
    echo later next\\n
  end
  set $hooked = $hooked + 1
end
define hook-stop
  echo my stop\\n
end
define hookpost-next
  echo after next\\n
end
"""


def test_the_users_hooks_keep_running(gdb, ticking, tmp_path):
    (tmp_path / "hooks").write_text(HOOKS)
    *_, first, _, _, second, count = gdb.run(
        ticking.live(), *STOP, f"source {tmp_path}/hooks", "st_bt the_reader",
        "next", "st_bt the_reader", "st_bt 2", "next", "output $hooked")

    for output, word in ((first, "first"), (second, "later")):
        assert re.fullmatch(
            rf"{word} next\nmy stop\n\d+\t.*\nafter next\n",
            after_notice(output))
    assert count == "2"


def test_a_hook_defined_during_a_switch_cannot_expose_it(
        gdb, ticking, tmp_path):
    (tmp_path / "hooks").write_text("define hook-return\necho mine\\n\nend\n")
    redefine = f"source {tmp_path}/hooks"
    outputs = gdb.run(
        ticking.live(), "set confirm off", *STOP, "st_bt the_reader", redefine,
        "return", "bt 1", *STOP, "st_bt the_reader", "return", "bt 1")

    for returned, backtrace in (outputs[5:7], outputs[-2:]):
        assert "mine" in returned.splitlines()[:2]
        assert functions_in(backtrace) == ["ticker"]
    ticking.assert_healthy()


def test_it_works_in_the_commands_of_a_breakpoint(gdb, ticking, tmp_path):
    (tmp_path / "script").write_text(
        "set $seen = 0\nbreak tick\ncommands\nst_bt the_reader -1\n"
        "if ++$seen < 3\ncontinue\nend\nend\ncontinue\n")
    (output,) = gdb.run(ticking.live(), f"source {tmp_path}/script")

    assert functions_in(output) == ["reader"] * 3
    ticking.assert_healthy()


def test_a_program_started_by_gdb_can_be_run_again(gdb, core):
    target = Target(core.program, [str(core.program)], [])
    start = ["run tick > /dev/null", "st_bt the_reader", "bt"]
    outputs = gdb.run(target, "set confirm off", "break tick", *start, *start)

    assert functions_in(outputs[4]) == functions_in(outputs[7])
    assert functions_in(outputs[7])[-2:] == ["reader", "__coroutine_entry"]
    assert "warning" not in outputs[5] and "/proc/" not in outputs[5]


def console(command):
    return f'-interpreter-exec console "{command}"'


@pytest.mark.parametrize("command, lands_in", [
    ("-exec-return", "ticker"), ("-exec-finish", "ticker"),
    ("-exec-next", "tick")])
def test_an_ide_cannot_move_a_live_thread_onto_the_coroutine(
        gdb, ticking, command, lands_in):
    with Terminal(gdb, ticking.live(), f"source {LOADER}", *STOP,
                  options=["--interpreter=mi"]) as ide:
        ide.type(f"7{console('st_bt the_reader full')}\n")
        printed = ide.expect(r"7\^done")
        ide.type(f"{command}\n")
        ide.expect(r"\^done,frame|\*stopped")
        ide.type("8-stack-info-frame\n")
        frame = ide.expect(r"8\^done.*\n")

    assert "secret = " in printed and "not staying in the coroutine" in printed
    assert f'func="{lands_in}"' in frame.splitlines()[-1]
    ticking.assert_healthy()


def test_an_ide_on_a_second_terminal_is_noticed(gdb, ticking):
    ide = Channel()
    try:
        with Terminal(gdb, ticking.live(), f"source {LOADER}") as terminal:
            alone = terminal.ask("st_bt the_reader")
            terminal.ask(f"new-ui mi {os.ttyname(ide.slave)}")
            watched = terminal.ask("st_bt the_reader")
    finally:
        ide.close()

    assert frames_in(alone) == frames_in(watched) != []
    assert "not staying" in watched and "not staying" not in alone


def test_an_ide_sees_the_coroutine_in_a_core(gdb, core):
    with Terminal(gdb, core, f"source {LOADER}", options=["-i=mi"]) as ide:
        ide.type(f"{console('st_bt the_reader')}\n8-stack-list-frames\n")
        frames = ide.expect(r"8\^done.*\n").splitlines()[-1]
    assert 'func="read_request"' in frames


def test_a_running_target_is_refused(gdb, ticking):
    with Terminal(gdb, ticking.live(), f"source {LOADER}") as terminal:
        terminal.ask("continue &")
        refusal = terminal.ask("nn_coroutines")
        terminal.type("interrupt\n")
        terminal.expect("received signal")
        terminal.type("nn_coroutines --json\n")
        answer = terminal.expect(r"\{.*\}\n")

    assert "is running" in refusal and "interrupt" in refusal
    assert parse(answer[answer.rindex('{"schema'):])["complete"]
