"""Wherever the target and its files are."""

import os
import re
import shutil
import subprocess

import pytest

import builds
import checks
from builds import copy_of
from checks import check_listing_and_switch
from debugger import functions_in, parse
from targets import Process, Target, through_gdbserver

LIST = "show_coroutines --stacks --json"


@pytest.mark.parametrize("sysroot", [
    "/", pytest.param("target:", marks=pytest.mark.thorough)])
@pytest.mark.parametrize("build, scene", [
    ("O2", "hog"), ("tls-shared", "threads"), ("release", "idle")])
def test_a_remote_target_is_read(gdb, tmp_path, build, scene, sysroot):
    program = copy_of(build, tmp_path / "it's \"here\"")
    with Process(program, tmp_path, scene) as process:
        check_listing_and_switch(
            gdb, through_gdbserver(process, f"set sysroot {sysroot}"))


def test_a_switch_through_gdbserver_outlasts_a_listing_and_not_a_step(
        gdb, ticking):
    *_, switched, _, stepped = gdb.run(
        through_gdbserver(ticking, "set sysroot /"), "tbreak tick", "continue",
        "st_bt the_reader", "nn_coroutines", "bt", "next", "bt 2")

    assert "read_request" in switched
    assert functions_in(stepped) == ["tick", "ticker"]
    ticking.assert_healthy()


def test_paths_may_have_spaces_and_accents(gdb, tmp_path, form):
    directory = tmp_path / "mon café, l'été `id` $x"
    program = copy_of("tls-shared", directory)
    with Process(program, directory, "idle") as process:
        check_listing_and_switch(gdb, process.as_form(form))


@pytest.fixture
def exported(tmp_path):
    """A core whose files are now only under tmp_path/root."""
    home = tmp_path / "home"
    with Process(copy_of("tls-shared", home), tmp_path, "hog") as process:
        maps = open(f"/proc/{process.pid}/maps").read()
        target = process.gcore()
    names = set(re.findall(r" (/\S+)$", maps, re.M))
    names |= set(re.findall(r"(/\S+) \(", subprocess.check_output(
        ["ldd", home / "fixture"], text=True)))
    for name in names:
        copy = tmp_path / "root" / name[1:]
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(name, copy)
    shutil.rmtree(home)
    program = tmp_path / "root" / str(home / "fixture")[1:]
    return Target(program, [str(program), str(target.core)], target.truth)


def test_a_moved_core_is_read_with_a_sysroot(gdb, exported, tmp_path):
    check_listing_and_switch(gdb,
                             exported.after(f"set sysroot {tmp_path}/root"))


def test_a_moved_core_names_its_missing_libraries(gdb, exported):
    (answer,) = map(parse, gdb.run(exported, LIST))
    rows = checks.by_address(answer)
    top = rows[exported.actor("reader")["address"]]["frames"][0]

    assert {actor["address"] for actor in exported.truth} < set(rows)
    assert (top["function"], top["module"]) == (None, "libst.so")
    assert any("libst.so" in each and "set sysroot" in each
               for each in answer["warnings"])


def test_a_library_of_another_build_is_not_believed(gdb, exported, tmp_path):
    shutil.copy("/usr/lib/libst.so", exported.program.with_name("libst.so"))
    (answer,) = map(parse, gdb.run(
        exported.after(f"set sysroot {tmp_path}/root"), LIST))

    # GDB 18 rejects the file before we see it.
    assert any(re.search("libst.so (is not the library|that .* is not here)",
                         each) for each in answer["warnings"])
    for row in answer["coroutines"]:
        assert not any(frame["function"] for frame in row["frames"]
                       if frame["module"] == "libst.so")


def test_files_are_found_in_another_mount_namespace(gdb, tmp_path):
    if subprocess.run(["unshare", "--mount", "true"]).returncode:
        pytest.skip("making a mount namespace needs CAP_SYS_ADMIN")
    real = copy_of("tls-shared", tmp_path / "real").parent
    seen = copy_of("O0", tmp_path / "seen")
    launcher = ["unshare", "--mount", "sh", "-c",
                f'mount --bind {real} {seen.parent} && exec "$@"', "sh"]
    with Process(seen, tmp_path, "idle", launcher=launcher) as process:
        check_listing_and_switch(gdb, process.live())


@pytest.mark.parametrize("replaced", [False, True])
def test_a_deleted_program_is_still_read(gdb, tmp_path, replaced):
    program = copy_of("tls-shared", tmp_path)
    with Process(program, tmp_path, "hog") as process:
        program.unlink()
        program.with_name("libst.so").unlink()
        target = process.live()
        if replaced:
            copy_of("O0", tmp_path)
            target.arguments.insert(0, str(program))
        listing, st_bt, inferiors = gdb.run(
            target, LIST, f"st_bt {target.address('reader')}",
            "info inferiors")

    checks.check_listing(parse(listing), target.truth)
    assert " in read_request at " in st_bt
    if f"/proc/{process.pid}/exe" in inferiors:  # GDB 18 finds it by itself
        assert re.search("GDB has not loaded .*/libst.so", st_bt)
    else:
        assert ("does not match the process" in st_bt) == replaced
        assert f"`file /proc/{process.pid}/exe`" in st_bt


def test_each_inferior_has_its_own_coroutines(gdb, target_of):
    live = target_of("live", "tls", "threads")
    core = target_of("gcore", "O2", "hog")
    outputs = gdb.run(
        live, "add-inferior -no-connection", "inferior 2",
        f"file {core.program}", f"core-file {core.core}", LIST,
        f"st_bt {core.address('reader')}", "bt", "inferior 1", "st_bt off",
        LIST, f"st_bt {live.address('reader')}", "bt", "info threads")

    checks.check_listing(parse(outputs[4]), core.truth)
    checks.check_switch(*outputs[5:7], core.actor("reader"))
    assert outputs[8] == "Not in a coroutine.\n"
    checks.check_listing(parse(outputs[9]), live.truth)
    checks.check_switch(*outputs[10:12], live.actor("reader"))


def test_a_rebuilt_program_is_read_afresh(gdb, tmp_path):
    program = copy_of("O0", tmp_path)
    os.utime(program, (0, 0))
    start = ["run hog > /dev/null", "st_info --json",
             "output (long) &((_st_thread_t *) 0)->context", "st_bt the_reader"]
    outputs = gdb.run(
        Target(program, [str(program)], []), "set confirm off",
        "break truth_ready", *start, "kill",
        f"shell cp {builds.program('tls')} {program}",
        f"file {program}", *start)  # GDB 18 does not reload it by itself
    first, second = outputs[3:6], outputs[-3:]

    assert first[1] != second[1]
    for info, context, st_bt in (first, second):
        assert parse(info)["offsets"]["context"] == int(context)
        assert functions_in(st_bt)[-1] == "reader" and "warning" not in st_bt
