"""Choosing coroutines, and what a row says of its wait and of who it is."""

import re

import pytest

from debugger import functions_in, parse
from paths import LOADER
from targets import Process
from terminal import Terminal

LONG_NAME = "live/a-name-too-long-for-a-small-string"


def addresses(answer):
    return [row["address"] for row in answer["coroutines"]]


def of_roles(target, *roles):
    return sorted(target.address(role) for role in roles)


def test_filters_choose_by_state_function_and_descriptor(system_gdb, core):
    fd = core.actor("poller")["fds"][1]
    answers = system_gdb.json(core, *(f"show_coroutines {each}" for each in (
        "--state LOCK-WAIT,zombie", "--function ^parse_h", f"--fd {fd}",
        "--state cond_wait --function waiter", "--state running --fd 0")))
    assert [sorted(addresses(answer)) for answer in answers] == [
        of_roles(core, "locker", "second locker", "zombie"),
        of_roles(core, "reader"), of_roles(core, "poller"),
        of_roles(core, "waiter", "second waiter"), []]


def test_sorting_and_limits(system_gdb, target_of):
    deep = target_of("gcore", "O0", "deep")
    stack, timeout, address, start, groups = system_gdb.json(deep, *(
        f"show_coroutines {each}" for each in (
            "--sort stack --limit 1", "--sort timeout --limit 2",
            "--sort address", "--sort start", "--group --limit 1")))
    assert addresses(stack) == [deep.address("recurser")]
    assert stack["matched"] == len(addresses(address))
    assert addresses(timeout) == [deep.address("poller"),
                                  deep.address("holder")]
    assert addresses(address) == sorted(addresses(address),
                                        key=lambda each: int(each, 16))
    starts = [row["start"] or "" for row in start["coroutines"]]
    assert starts == sorted(starts) and len(groups["groups"]) == 1


def test_groups_by_state_and_start(system_gdb, core):
    by_state, by_start = system_gdb.json(
        core, "show_coroutines --group-by state",
        "show_coroutines --group-by start --state cond_wait")
    counts = {group["key"]: group["count"] for group in by_state["groups"]}
    assert counts["lock_wait"] == counts["io_wait"] == 2
    assert [(group["key"], group["count"]) for group in by_start["groups"]] == [
        ("waiter", 2), ("joiner", 1)]


def test_signatures_hold_across_runs(system_gdb, target_of):
    first, second = (
        system_gdb.json(target, "show_coroutines --group")[0]["groups"]
        for target in (target_of("gcore", "O0", "idle"),
                       target_of("live", "O0", "idle", 3000)))
    assert first[0]["frames"][0]["pc"] not in str(second)
    assert len({group["signature"] for group in first}) == len(first)
    assert {(group["signature"], group["start"]) for group in first} == {
        (group["signature"], group["start"]) for group in second}


def test_a_long_listing_points_to_groups(system_gdb, target_of):
    text, = system_gdb.run(target_of("live", "O0", "idle", 3000),
                           "show_coroutines")
    assert "--group" in text.splitlines()[-1]


def test_a_live_wait_has_its_socket(system_gdb, tmp_path):
    with Process("faults", tmp_path, "slow_peer") as process:
        live = process.live()
        fd, port = live.actor("culprit")["fds"]
        output, text = system_gdb.run(
            live, f"show_coroutines --ip 127.0.0.1:{port} --json",
            f"show_coroutines --fd {fd}")
        core, = system_gdb.json(process.gcore(), f"show_coroutines --fd {fd}")
    row, = parse(output)["coroutines"]
    poll, = row["wait"]["polls"]
    assert (poll["fd"], poll["events"]) == (fd, ["write"])
    assert (poll["socket"]["peer"], poll["socket"]["state"]) == (
        f"127.0.0.1:{port}", "ESTABLISHED")
    assert re.search(rf"fd {fd} \(write: tcp \S+ to 127.0.0.1:{port} EST", text)
    assert core["coroutines"][0]["wait"]["polls"] == [{
        "fd": fd, "events": ["write"], "open": None, "path": None,
        "socket": None}]


@pytest.mark.parametrize("build", ["srs", "srs-3"])
def test_srs_objects_say_who_each_is(system_gdb, target_of, form, build):
    target = target_of(form, build)
    answer, = system_gdb.json(target, "show_coroutines")
    rows = {row["address"]: row for row in answer["coroutines"]}
    publisher, receiver, viewer, timer, plain = (
        rows[target.address(role)] for role in
        ("publisher", "receiver", "viewer", "timer", "plain"))
    assert [(row["name"], row["handler_class"], row["cid"])
            for row in (publisher, receiver, viewer, timer)] == [
        ("rtmp", "SrsRtmpConn", "101"), ("recv", "Receiver", "101"),
        ("http", "SrsHttpConn", "102"), ("timer", "Receiver", "7")]
    assert publisher["handler"] == hex(target.actor("publisher")["object"])
    assert publisher["client"] == {
        "ip": "10.0.0.1", "port": 4001, "vhost": "example.org",
        "stream": LONG_NAME, "role": "publish"}
    assert receiver["client"] == {**publisher["client"], "port": None}
    assert (viewer["client"]["stream"], viewer["client"]["role"]) == (
        "live/b\033[2J", "play")
    assert timer["client"] is None
    assert (plain["arg_class"], plain["name"]) == ("SrsHttpConn", None)


def test_a_log_line_or_a_complaint_leads_to_coroutines(system_gdb, target_of):
    target = target_of("gcore", "srs")
    *answers, streams = system_gdb.json(target, *(
        f"show_coroutines {each}" for each in (
            "--cid [101]", "--ip 10.0.0.1", "--ip [2001:db8::2]:4002",
            "--ip 10.0.0.10", f"--stream rtmp://host/{LONG_NAME}?key=1",
            f"--stream {LONG_NAME[5:]}.flv", "--group-by stream")))
    both = of_roles(target, "publisher", "receiver")
    assert [sorted(addresses(answer)) for answer in answers] == [
        both, both, of_roles(target, "viewer"), [], both, both]
    assert {group["key"]: group["count"] for group in streams["groups"]}[
        LONG_NAME] == 2
    text, = system_gdb.run(target, "show_coroutines --cid 102")
    assert r'"http" SrsHttpConn [102], play live/b\x1b[2J from 2001:' in text


def test_st_bt_offers_the_whole_handler(gdb, target_of):
    target = target_of("gcore", "srs")
    trace, port, _, whole, _, gone = gdb.run(
        target, f"st_bt {target.address('publisher')}",
        "output $handler->port", f"st_bt {target.address('plain')}",
        "output/x $handler", "st_bt 1", "output $handler")
    assert "$handler = (SrsRtmpConn *) " in trace and port == "4001"
    assert (whole, gone) == (hex(target.actor("plain")["object"]), "void")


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


def test_exports_take_the_filters(system_gdb, core):
    folded, = system_gdb.run(core, "st_export --state lock_wait")
    assert folded == "locker;st_mutex_lock 2\n"


def test_colours_are_gdbs_own_and_only_on_a_terminal(gdb, core):
    with Terminal(gdb, core, f"source {LOADER}", raw=True) as terminal:
        terminal.ask("set style function foreground magenta")
        shown = terminal.ask("show_coroutines --function ^reader")
        piped = terminal.ask("pipe show_coroutines --function ^reader | cat -v")
        terminal.ask("set style enabled off")
        plain = terminal.ask("show_coroutines --function ^reader")
    assert re.search(r"\x1b\[35[;\d]*mread_request", shown)
    assert "in read_request" in piped and "in read_request" in plain


@pytest.mark.parametrize("command, message", [
    ("show_coroutines --state asleep", '"asleep" is no state'),
    ("show_coroutines --function '('", "no regular expression"),
    ("show_coroutines --fd x", "--fd needs a whole number"),
    ("show_coroutines --group --sort id", "take no --sort"),
    ("show_coroutines -- bt", 'unexpected argument "--"'),
    ("st_apply all", "give a command after --"),
    ("st_apply -- bt", "name the coroutines"),
    ("st_apply all -- print nothing", "failed in every coroutine"),
])
def test_mistakes_are_named(system_gdb, core, command, message):
    assert message in system_gdb.failure(core, command)
