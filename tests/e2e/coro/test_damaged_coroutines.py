"""Damaged lists, stacks and names are reported, and hide no other coroutine."""

import subprocess

import pytest

import checks
import tool
from cores import JUNK, Core
from debugger import functions_in, parse
from targets import Process

LIST = "show_coroutines --stacks"


def member(gdb, target, name):
    return int(gdb.run(
        target, f"output (long) &((_st_thread_t *) 0)->{name}")[0])


def test_no_stop_is_no_damage_and_hides_none(system_gdb, tmp_path):
    with Process("faults", tmp_path, "healthy") as process:
        unstopped = ["--pid", process.pid, "--no-stop"]
        tool.run(*unstopped, "nn_coroutines", "--max", 100)
        tool.run(*unstopped, "st_doctor", "--fail-on", "error")
        sleeper = process.live().address("sleeper")
        system_gdb.run(process.live(),
                       f"set var ((_st_thread_t *) {sleeper})->tlink.next = 8")
        assert "list of coroutines is broken" in tool.run(
            *unstopped, "nn_coroutines", "--max", 100, status=3)


@pytest.mark.parametrize("options", [[], ["--no-stop"]])
def test_a_program_without_state_threads_is_not_called_damaged(options):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        assert "does not use State Threads" in tool.run(
            "--pid", other.pid, *options, "nn_coroutines", status=3)


@pytest.mark.parametrize("harm", ["null", "junk", "circle", "skip", "twice"])
def test_a_broken_list_is_reported_and_nothing_is_lost(
        gdb, damaged, tmp_path, harm):
    target = damaged.target
    tlink = member(gdb, target, "tlink")
    link = {actor["role"]: actor["address"] + tlink for actor in target.truth}
    damaged.put(link["holder"], {
        "null": 0, "junk": JUNK, "circle": link["reader"],
        "skip": link["joiner"], "twice": JUNK}[harm])
    if harm == "twice":
        damaged.put(link["joiner"] + 8, JUNK)
    (answer,) = gdb.json(damaged.save(tmp_path), LIST)

    assert not answer["complete"]
    assert answer["warnings"] == [
        "the list of coroutines is broken after coroutine "
        + target.address("holder")]
    checks.check_listing({**answer, "complete": True}, target.truth)


def only_damaged_row(answer, actor):
    rows = checks.by_address(answer)
    assert not answer["complete"]
    assert [address for address, row in rows.items() if row["error"]] == [
        actor["address"]]
    return rows[actor["address"]]


def test_a_smashed_stack_keeps_its_good_frames(gdb, damaged, tmp_path):
    reader = damaged.target.actor("reader")
    for address in range(reader["local"] & ~7, reader["local"] + 64, 8):
        damaged.put(address, JUNK)
    answer, st_bt = gdb.run(damaged.save(tmp_path), f"{LIST} --json",
                            "st_bt the_reader")
    row = only_damaged_row(parse(answer), reader)
    good = ["st_poll", "st_netfd_poll", "st_read", "read_request"]

    assert [frame["function"] for frame in row["frames"]] == good
    assert row["error"] == f"no module holds its return address {JUNK:#x}"
    assert functions_in(st_bt) == good and row["error"] in st_bt


def test_a_zeroed_main_stack_does_not_pass_for_whole(gdb, damaged, tmp_path):
    main = damaged.target.actor("main")
    context = member(gdb, damaged.target, "context")
    frame_pointer = damaged.get(main["address"] + context + 8)
    damaged.put(frame_pointer + 8, 0)
    (answer,) = gdb.json(damaged.save(tmp_path), LIST)

    assert only_damaged_row(answer, main)["error"].endswith("address 0x0")


@pytest.mark.parametrize("name, reason", [
    ("context[0].__jmpbuf[6]", f"stack pointer is out of place at {JUNK:#x}"),
    ("context[0].__jmpbuf[7]", f"no module holds its return address {JUNK:#x}"),
    ("stack", f"stack record at {JUNK:#x} is damaged"),
    ("state", "state is not a valid one"),
])
def test_a_smashed_coroutine_is_one_marked_row(
        gdb, damaged, tmp_path, name, reason):
    waiter = damaged.target.actor("suspended")
    damaged.put(waiter["address"] + member(gdb, damaged.target, name), JUNK)
    answer, text, st_bt = gdb.run(
        damaged.save(tmp_path), f"{LIST} --json", "show_coroutines",
        f"st_bt {waiter['address']}")

    assert reason in only_damaged_row(parse(answer), waiter)["error"]
    assert text.count(", error: ") == 1 and reason in st_bt


def test_a_short_count_is_noticed_without_a_list(gdb, target_of, tmp_path):
    core = Core(target_of("kernel_core", "release", "idle"))
    lost = core.target.actor("suspended")["address"]
    core.put(lost + member(gdb, core.target, "private_data"), 0)
    (answer,) = gdb.json(core.save(tmp_path), "nn_coroutines")
    active = len(core.target.truth) - 1  # the zombie is not

    assert not answer["complete"]
    assert f"counts {active} active coroutines, and {active - 1} were" in (
        answer["warnings"][0])


def test_names_from_the_target_stay_text(gdb, target_of):
    target = target_of("gcore", "odd-names", "idle")
    reader = target.address("reader")
    *texts, answer = gdb.run(
        target, LIST, "show_coroutines --group", f"st_bt {reader}",
        f"st_bt {reader} --json")

    for text in texts:
        assert r'x\x1b[2J"\xffy' in text and "\x1b" not in text
    assert parse(answer)["start"] == 'x\x1b[2J"\ufffdy'
