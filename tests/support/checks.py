"""Comparisons of an answer with a fixture's truth."""

import re
from pathlib import PurePath

from debugger import frames_in, parse

FIXTURE_FILES = {"parked.c", "waiters.c", "cxx_frames.cc"}

# Where a coroutine goes after it has noted its last frame.
UNNOTED = {"block", "park", "park_after_barrier", "descend",
           "media::Socket::usleep"}

# Without its debug files, the C library has real frames with no name.
JUNK = re.compile(
    r"\?\?(?! \(\) from \S*/libc\.so)|Backtrace stopped|error reading"
    r"|Cannot access|st_thread_create|_st_thread_main|warning")


def by_address(answer):
    rows = {int(row["address"], 16): row for row in answer["coroutines"]}
    assert len(rows) == len(answer["coroutines"])
    return rows


def short_name(function):
    return function.split("::")[-1]


def noted_calls(frames):
    return [[short_name(frame["function"]), frame["line"]] for frame in frames
            if PurePath(frame["file"] or "").name in FIXTURE_FILES
            and frame["function"] not in UNNOTED]


def check_identity(row, actor, names=True):
    assert (row["kind"], row["state"]) == (actor["kind"], actor["state"])
    assert row["tid"] == actor["tid"]
    assert row["error"] is None
    if actor["kind"] == "user":
        assert int(row["arg"], 16) == actor["arg"]
        assert row["stack"]["size"] == actor["stack_size"]
        assert not names or short_name(row["start"]) == actor["start"]


def check_wait(wait, actor):
    assert wait["fds"] == actor["fds"]
    assert int(wait["owner"] or "0", 16) == actor["owner"]
    if actor["role"] != "joiner":
        assert int(wait["object"] or "0", 16) == actor["object"]
    if actor["timeout"]:
        assert actor["timeout"] / 2 < wait["timeout_us"] <= actor["timeout"]
    else:
        assert wait["timeout_us"] is None


def check_frames(row, actor):
    frames = row["frames"]
    assert noted_calls(frames) == actor["calls"], (actor["role"], frames)
    if actor["role"] == "unstarted":
        assert not row["started"] and frames == []
    elif actor["role"] == "zombie":
        assert frames[-1]["function"] == "st_thread_exit"
    elif actor["kind"] == "user":
        assert short_name(frames[-1]["function"]) == actor["start"]


def check_listing(answer, truth, names=True, frames=True):
    """ANSWER, from `show_coroutines --stacks`, has just what TRUTH has."""
    assert answer["complete"], answer["warnings"]
    rows = by_address(answer)
    for actor in truth:
        row = rows.pop(actor["address"])
        check_identity(row, actor, names)
        check_wait(row["wait"], actor)
        if frames:
            check_frames(row, actor)

    # A fixture cannot know its idle coroutines: one for each scheduler.
    assert {row["kind"] for row in rows.values()} == {"idle"}
    assert sorted(row["tid"] for row in rows.values()) == sorted(
        {actor["tid"] for actor in truth})
    for idle in rows.values():
        busy = any(actor["state"] == "running" for actor in truth
                   if actor["tid"] == idle["tid"])
        assert idle["state"] == ("runnable" if busy else "running")
        assert idle["error"] is None


def total(truth):
    return len(truth) + len({actor["tid"] for actor in truth})


def check_switch(st_bt, backtrace, actor):
    """GDB's own BACKTRACE after ST_BT shows ACTOR, and no more."""
    below_real_frame = backtrace.partition("\n")[2]
    assert not JUNK.search(st_bt + below_real_frame), st_bt + backtrace
    ours, theirs = frames_in(st_bt), frames_in(backtrace)
    noted = [name for name, _ in actor["calls"]]
    assert [name for _, name in ours if name in noted] == noted, st_bt
    assert ours == theirs[ours[0][0]:][:len(ours)]
    before, after = theirs[:ours[0][0]], theirs[ours[-1][0] + 1:]
    if actor["state"] == "running":
        assert before == []
    else:
        assert [name for _, name in before[1:]] == ["__morestack"]
    if actor["kind"] == "main":
        assert after == []
    else:
        assert [name for _, name in after] == ["__coroutine_entry"]
        assert ours[-1][1] in (actor["start"], "st_thread_exit")


def check_listing_and_switch(gdb, target):
    listing, st_bt, backtrace = gdb.run(
        target, "show_coroutines --stacks --json",
        f"st_bt {target.address('reader')}", "bt")
    check_listing(parse(listing), target.truth)
    check_switch(st_bt, backtrace, target.actor("reader"))
    assert parse(listing)["warnings"] == []


def addresses_in(answer):
    return sorted(row["address"] for row in answer["coroutines"])
