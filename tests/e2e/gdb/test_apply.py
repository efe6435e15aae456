"""st_apply runs a GDB command in each coroutine."""

from debugger import functions_in, parse


def test_st_apply_runs_in_each_and_restores_the_selection(gdb, core):
    command = "frame apply all -q -s output secret"
    *_, before, output, after, trace, text = gdb.run(
        core, f"st_bt {core.address('locker')}", "up", "frame",
        f"st_apply --function 'waiter|poller' --json -- {command}", "frame",
        "bt",
        f"st_apply {core.address('reader')} {core.address('zombie')} -- bt")
    assert {each["coroutine"]: each["output"]
            for each in parse(output)["results"]} == {
        core.address(role): str(core.actor(role)["secret"])
        for role in ("poller", "waiter", "second waiter")}
    assert after == before and "locker" in functions_in(trace)
    assert "read_request" in text and "st_thread_exit" in text


def test_st_apply_stops_once_the_program_has_run(gdb, ticking):
    assert "not applied to the rest" in gdb.failure(
        ticking.live(), "st_apply --function reader|poller -- stepi")
    ticking.assert_healthy()
