"""Whatever way the program was built."""

import re

import pytest

import checks
from debugger import functions_in, parse
from targets import DUMP_SANITIZED

LIST = "show_coroutines --stacks"


def look(gdb, target, *commands):
    """Check the listing and the switch, and return st_info's answer."""
    reader = target.actor("reader")
    listing, info, st_bt, backtrace = gdb.run(
        target, *commands, f"{LIST} --json", "st_info --json",
        f"st_bt {reader['address']}", "bt")[-4:]

    checks.check_listing(parse(listing), target.truth)
    checks.check_switch(st_bt, backtrace, reader)
    return parse(info)


@pytest.mark.parametrize("build, scene", [
    ("release", "idle"), ("release", "hog"), ("release", "signal"),
    ("release", "thread"), ("release-tls", "threads"), ("freeing", "idle"),
    ("freeing", "hog"),
])
def test_without_the_list_all_are_found_and_none_that_exited(
        system_gdb, target_of, form, build, scene):
    info = look(system_gdb, target_of(form, build, scene))
    assert not info["debug_build"] and info["offsets"]["tlink"] is None


@pytest.mark.parametrize("build, arguments", [
    ("release", ()), ("debian-shared", ()), ("release-tls", ("several",))])
def test_a_main_coroutine_that_was_never_woken_is_found(
        system_gdb, target_of, form, build, arguments):
    target = target_of(form, build, "never_woken", *arguments)
    checks.check_listing(*system_gdb.json(target, LIST), target.truth)


@pytest.mark.parametrize("build", ["release", "debian-shared"])
def test_an_overflow_without_guard_pages_is_named(
        system_gdb, target_of, form, build):
    target = target_of(form, build, "overflow")
    count, st_bt = system_gdb.json(target, "nn_coroutines", "st_bt")
    functions = [frame["function"] for frame in st_bt["frames"]]

    assert not count["complete"]
    assert any(f"{target.address('overflower')} has overflowed" in each
               for each in count["warnings"])
    assert functions[-102:] == ["overflow"] * 101 + ["overflower"]


def test_a_gdb_with_guile_finds_them_without_the_list(guile_gdb, target_of,
                                                      form):
    assert look(guile_gdb, target_of(form, "release", "hog"))["searched"]


def test_a_sound_list_needs_no_search(system_gdb, target_of, form):
    assert not look(system_gdb, target_of(form, "tls", "threads"))["searched"]


@pytest.mark.parametrize("form", ["live", "kernel_core"])
def test_all_are_found_under_address_sanitizer(system_gdb, target_of, form):
    look(system_gdb, target_of(form, "asan", "hog", env=DUMP_SANITIZED))


@pytest.mark.parametrize("build", ["O2", "release", "freeing"])
def test_all_are_found_on_randomized_stacks(system_gdb, target_of, build):
    look(system_gdb, target_of("gcore", build, "idle", 50,
                               env={"RANDOMIZE_STACKS": "1"}))


@pytest.mark.parametrize("build", [
    "clang", "lto", "split-dwarf", "dwarf-4", "debuglink", "static", "no-pie",
    "zstd"])
def test_other_toolchains_have_their_dwarf_read(
        system_gdb, target_of, form, build):
    info = look(system_gdb, target_of(form, build, "hog"))
    assert info["layout"] == "dwarf" and not info["searched"]


def test_a_zombie_does_not_show_the_creator_it_is_inlined_into(
        gdb, target_of, form):
    target = target_of(form, "lto", "hog")
    (st_bt,) = gdb.run(target, f"st_bt {target.address('zombie')}")
    assert functions_in(st_bt) == ["st_thread_exit"]


def test_a_debug_file_is_found_by_build_id(gdb, target_of, form):
    target = target_of(form, "build-id", "hog")
    target = target.after(
        f"set debug-file-directory {target.program.parent}/debug")
    assert look(gdb, target)["layout"] == "dwarf"


@pytest.mark.parametrize("build, scene", [
    ("musl", "idle"), ("musl", "signal"), ("musl", "threads"),
    ("musl-static", "idle"), ("musl-static", "hog"), ("musl-static", "signal"),
])
def test_musl_is_unwound_without_unwind_information(
        system_gdb, target_of, form, build, scene):
    target = target_of(form, build, scene)
    reader = target.actor("reader")
    listing, st_bt = system_gdb.run(target, f"{LIST} --json",
                                    f"st_bt {reader['address']}")

    checks.check_listing(parse(listing), target.truth)
    assert "without unwind information" in parse(listing)["warnings"][0]
    assert functions_in(st_bt)[-1] == "reader"


@pytest.mark.parametrize("build", ["debian-static", "debian-shared"])
@pytest.mark.parametrize("scene", ["idle", "hog"])
def test_debians_own_libraries_have_their_layout_inferred(
        system_gdb, target_of, form, build, scene):
    target = target_of(form, build, scene)
    listing, info, text, st_bt = system_gdb.run(
        target, f"{LIST} --json", "st_info --json", "st_info",
        "st_bt the_reader full")

    checks.check_listing(parse(listing), target.truth)
    assert parse(info)["layout"] == "inferred" and "inferred" in text
    assert f"secret = {target.actor('reader')['secret']}" in st_bt
    assert functions_in(st_bt)[-1] == "reader"


@pytest.mark.parametrize("stripped, twin, scene", [
    ("stripped", "release", "idle"), ("stripped", "release", "hog"),
    ("stripped-debug", "tls", "threads")])
def test_a_stripped_program_has_the_layout_of_its_twin(
        system_gdb, target_of, form, stripped, twin, scene):
    target = target_of(form, stripped, scene)
    listing, info, text = system_gdb.run(
        target, f"{LIST} --json", "st_info --json", LIST)
    members = ["due", "private_data", "term", "context"]
    offsets = system_gdb.run(target_of("live", twin, scene), *(
        f"output (long) &((_st_thread_t *) 0)->{name}" for name in members))

    checks.check_listing(parse(listing), target.truth, names=False,
                         frames=False)
    assert [parse(info)["offsets"][name] for name in members] == [
        int(offset) for offset in offsets]
    assert re.search(r"#1  0x\w+ in fixture\+0x\w+\n", text)


def test_frames_without_symbols_give_offsets_for_addr2line(
        system_gdb, target_of):
    target = target_of("gcore", "build-id", "idle")
    reader = target.actor("reader")
    (debug,) = target.program.parent.glob("debug/.build-id/*/*.debug")
    (answer,) = system_gdb.json(target, f"st_bt {reader['address']}")
    offsets = " ".join(hex(int(frame["offset"], 16) - 1)
                       for frame in answer["frames"])
    (names,) = system_gdb.run(None, f"shell addr2line -fie {debug} {offsets}")

    assert {(frame["function"], frame["module"])
            for frame in answer["frames"]} == {(None, "fixture")}
    assert names.splitlines()[::2][-len(reader["calls"]):] == [
        name for name, _ in reader["calls"]]


@pytest.mark.parametrize("build", ["tls", "tls-shared"])
def test_thread_local_schedulers_need_no_libthread_db(
        gdb, target_of, form, build):
    target = target_of(form, build, "threads")
    target = target.after("set libthread-db-search-path /nonexistent")
    assert not look(gdb, target)["searched"]
