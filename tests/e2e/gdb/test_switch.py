"""st_bt: what it prints, and what GDB sees after it."""

import hashlib
import subprocess

import pytest

import checks
from debugger import frames_in, functions_in, parse
from paths import FIXTURES
from targets import Process


def level_of(function, backtrace):
    return next(level for level, name in frames_in(backtrace)
                if name == function)


@pytest.mark.parametrize("build, scene", [
    ("O0", "idle"), ("O2", "idle"), ("O0", "hog"), ("O2", "signal"),
    ("tls", "threads"), ("tls-shared", "threads"),
])
def test_gdb_sees_each_coroutine_and_nothing_else(
        gdb, target_of, form, build, scene):
    target = target_of(form, build, scene)
    actors = [actor for actor in target.truth if actor["role"] != "unstarted"]
    commands = []
    for actor in actors:
        commands += [f"st_bt {actor['address']:#x}", "bt"]
    outputs = gdb.run(target, *commands)

    for actor, st_bt, backtrace in zip(actors, outputs[::2], outputs[1::2]):
        checks.check_switch(st_bt, backtrace, actor)


@pytest.mark.parametrize("build", ["O0", "O2"])
@pytest.mark.parametrize("role", ["reader", "poller", "second waiter", "hog"])
def test_the_printed_numbers_lead_to_the_locals(
        gdb, target_of, form, build, role):
    target = target_of(form, build, "hog")
    actor = target.actor(role)
    switch = f"st_bt {actor['address']:#x}"
    (full,) = gdb.run(target, f"{switch} full")
    level = level_of(actor["calls"][0][0], full)
    *_, local_variables, where, _, argument = gdb.run(
        target, switch, f"frame {level}", "info locals", "output/x &secret",
        f"frame {level_of(actor['start'], full)}", "output/x me")

    assert f"secret = {actor['secret']}" in full
    assert f"secret = {actor['secret']}" in local_variables
    assert int(where, 16) == actor["local"]
    assert int(argument, 16) == actor["arg"]


def test_a_stop_in_main_does_not_hide_the_coroutine(gdb, tmp_path):
    source = (FIXTURES / "coro/parked.c").read_text().splitlines()
    loop = len(source) - source[::-1].index("\t\t\tticks++;")
    with Process("O0", tmp_path, "main") as process:
        target = process.live()
        *_, st_bt, backtrace, _, setting = gdb.run(
            target, f"tbreak parked.c:{loop}", "continue", "st_bt the_reader",
            "bt", "st_bt off", "show backtrace past-main")

    checks.check_switch(st_bt, backtrace, target.actor("reader"))
    assert functions_in(backtrace)[0] == "main"
    assert setting.endswith("is off.\n")


def test_a_coroutine_that_never_ran_says_so(gdb, target_of, form):
    target = target_of(form, "O2", "hog")
    actor = target.actor("unstarted")
    before, _, st_bt, after = gdb.run(
        target, "bt 2", "st_bt the_reader", f"st_bt {actor['address']}", "bt 2")

    assert f"never ran, and will call unstarted({actor['arg']:#x})" in st_bt
    assert frames_in(st_bt) == [] and frames_in(after) == frames_in(before)


def test_a_coroutine_can_be_named_in_many_ways(gdb, core):
    reader = core.actor("reader")
    address = reader["address"]
    (listing,) = gdb.json(core, "show_coroutines")
    number = checks.by_address(listing)[address]["id"]
    names = [
        number, f"#{number}", f"id: {number},", address, f"{address:#x}",
        f"{address:#X}", f"{address:x}", f"{address:#018x}", f"{address:#x},",
        f"thread: {address:#x},", f'"{address:#x}"', f"\u00a0{address:#x}\r",
        f"{reader['local']:#x}", "the_reader", "&the_reader->tlink",
        "(char *) the_reader - 64", f"(st_thread_t) {address:#x}",
        "'parked.c'::the_reader",
    ]
    commands = []
    for name in names:
        commands += ["st_bt off", f"st_bt {name}"]

    for answer in gdb.json(core, *commands)[1::2]:
        assert answer["coroutine"] == hex(address) and answer["switched"]


def test_main_is_found_by_an_address_on_its_stack(gdb, core):
    main = core.address("main")
    *_, answer = gdb.run(core, f"st_bt {main}", "frame function main",
                         "set $local = &scene", "st_bt off",
                         "st_bt $local --json")
    assert parse(answer)["coroutine"] == main


def test_without_a_name_it_is_the_current_coroutine(gdb, target_of):
    target = target_of("gcore", "O0", "hog")
    answers = gdb.json(target, "st_bt", "st_bt the_reader", "st_bt",
                       "st_bt off", "st_bt")

    assert [answer.get("coroutine") for answer in answers] == [
        target.address("hog"), target.address("reader"),
        target.address("reader"), None, target.address("hog")]


def test_a_count_limits_the_frames(gdb, core):
    whole, inner, outer, full, again, answer = gdb.run(
        core, "st_bt the_reader", "st_bt the_reader 2", "st_bt the_reader -3",
        "st_bt the_reader full 4", "st_bt -1", "st_bt the_reader -2 --json")

    assert frames_in(inner) == frames_in(whole)[:2]
    assert frames_in(outer) == frames_in(whole)[-3:]
    assert frames_in(full) == frames_in(whole)[:4] and "secret = " in full
    assert functions_in(again) == ["reader"]
    assert [frame["function"] for frame in parse(answer)["frames"]] == [
        "serve", "reader"]


def test_off_restores_the_thread_and_the_frame(gdb, target_of, form):
    target = target_of(form, "tls", "threads")
    reader = target.actor("reader")
    look = ["output $_thread", "frame", "bt"]
    outputs = gdb.run(target, "thread 4", "up", *look,
                      f"st_bt {reader['address']}", "thread find .",
                      "output/x _st_this_vp.thread_q.next", "st_bt off", *look)
    (info,) = gdb.json(target, "st_info")
    idle = next(int(each["idle"], 16) for each in info["schedulers"]
                if each["tid"] == reader["tid"])

    assert outputs[-3:] == outputs[2:5]
    assert int(outputs[7], 16) == idle + info["offsets"]["tlink"]


@pytest.mark.parametrize("change", [
    "thread 2", "thread 1", "thread apply all bt", "thread apply 2 bt"])
def test_a_change_of_thread_ends_the_switch(gdb, target_of, form, change):
    target = target_of(form, "tls", "threads")
    look = [change, "bt"]
    outputs = gdb.run(
        target, "thread 1", *look, "thread 1",
        f"st_bt {target.address('reader')}", *look)

    assert frames_in(outputs[-2]) == frames_in(outputs[1])
    assert frames_in(outputs[-1]) == frames_in(outputs[2])


def test_nothing_is_written_to_the_target(gdb, target_of, tmp_path):
    """The fixture is blocked, so any change is ours."""
    target = target_of("live", "O0", "hog")
    state = ["info all-registers"]
    for actor in target.truth:
        state.append(f"x/256gx {actor['address']} - 1600")
    outputs = gdb.run(target, *state, "st_bt the_reader full", "bt", "up",
                      "st_bt", "st_bt 2", "st_bt off", *state)

    assert outputs[:len(state)] == outputs[-len(state):]


def test_a_core_is_not_changed(gdb, core):
    before = hashlib.sha256(core.core.read_bytes()).digest()
    assert "read_request" in gdb.run(core, "st_bt the_reader full")[0]
    assert hashlib.sha256(core.core.read_bytes()).digest() == before


def test_another_jit_reader_prevents_only_the_switch(gdb, core, tmp_path):
    reader = tmp_path / "other.so"
    subprocess.run(["gcc", "-shared", "-fPIC",
                    FIXTURES / "gdb/other_jit_reader.c",
                    "-o", reader], check=True)
    before, _, refused, after, _, switched = gdb.run(
        core, "bt 3", f"jit-reader-load {reader}", "st_bt the_reader", "bt 3",
        "jit-reader-unload", "st_bt the_reader --json")

    for function, line in core.actor("reader")["calls"]:
        assert f" in {function} at {FIXTURES}/coro/waiters.c:{line}" in refused
    assert "cannot switch" in refused and "jit-reader-unload" in refused
    assert frames_in(after) == frames_in(before)
    assert parse(switched)["switched"]


@pytest.mark.parametrize("setting", [
    "radix 16", "input-radix 8", "trace-commands on", "print address off",
    "language c++", "width 20", "backtrace past-main on"])
def test_the_users_settings_change_nothing(gdb, target_of, setting):
    target = target_of("gcore", "O0", "deep")
    recurser = target.address("recurser")
    _, st_bt, _, _, _, frame = gdb.run(
        target, f"set {setting}", f"st_bt {recurser} -12", "st_bt off",
        f"st_bt {target.address('main')} 1", f"st_bt {recurser} 1", "frame")

    assert [level for level, _ in frames_in(st_bt)] == list(range(293, 305))
    assert frames_in(frame) == [(2, "st_usleep")]


def test_a_backtrace_limit_is_named_where_it_hides_frames(gdb, core):
    _, some, _, none = gdb.run(core, "set backtrace limit 4",
                               "st_bt the_reader",
                               "set backtrace limit 2", "st_bt the_reader")

    assert "`set backtrace limit` hides frames #4 and up" in some
    assert "`set backtrace limit` hides all" in none and "read_request" in none
