"""Choosing coroutines, and what a row says of its wait and of who it is."""

import pytest

from checks import addresses_in


def addresses(answer):
    return [row["address"] for row in answer["coroutines"]]


def test_filters_choose_by_state_function_and_descriptor(system_gdb, core):
    fd = core.actor("poller")["fds"][1]
    answers = system_gdb.json(core, *(f"show_coroutines {each}" for each in (
        "--state LOCK-WAIT,zombie", "--function ^parse_h", f"--fd {fd}",
        "--state cond_wait --function waiter", "--state running --fd 0")))
    assert [addresses_in(answer) for answer in answers] == [
        core.addresses("locker", "second locker", "zombie"),
        core.addresses("reader"), core.addresses("poller"),
        core.addresses("waiter", "second waiter"), []]


def test_rows_are_sorted_and_then_limited(system_gdb, target_of):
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


def test_rows_are_grouped_by_state_or_start(system_gdb, core):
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


def test_exports_take_the_filters(system_gdb, core):
    folded, = system_gdb.run(core, "st_export --state lock_wait")
    assert folded == "locker;st_mutex_lock 2\n"


@pytest.mark.parametrize("command, message", [
    ("show_coroutines --state asleep", 'unknown state "asleep"'),
    ("show_coroutines --function '('", "not a regular expression"),
    ("show_coroutines --fd x", "--fd needs a whole number"),
    ("show_coroutines --group --sort id", "take no --sort"),
    ("show_coroutines -- bt", 'unexpected argument "--"'),
    ("st_apply all", "give a command after --"),
    ("st_apply -- bt", "name the coroutines"),
    ("st_apply all -- print nothing", "failed in every coroutine"),
])
def test_mistakes_are_named(system_gdb, core, command, message):
    assert message in system_gdb.failure(core, command)
