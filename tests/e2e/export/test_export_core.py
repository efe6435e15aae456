"""st_export, read back by tools that know nothing of the plugin."""

import os
import re
import resource
import subprocess

import pytest

import builds
import checks
from cores import PT_LOAD, Core
from debugger import functions_in, parse
from exports import (GDB_HEADING, LIST, TID_BASE, check_threads, core_at,
                     export, gdb_threads, run_other_tool, threads_in)
from paths import FIXTURES, LOADER
from targets import TIMEOUT, Process, limit, through_gdbserver


def check_same_listing(gdb, new, listing):
    """But for what only a process has: descriptors, and a clock that runs."""
    again = parse(gdb.run(new, LIST)[0])
    for row in again["coroutines"] + listing["coroutines"]:
        wait = row["wait"]
        wait["timeout_us"] = wait["timeout_us"] is not None
        wait["polls"] = [(each["fd"], each["events"]) for each in wait["polls"]]
    assert again == listing


def elfutils_threads(target):
    return threads_in(
        run_other_tool("eu-stack", "-i", "-n", 400, "--core", target.core, "-e",
                       target.program).stdout, r"^TID (\d+):$",
        lambda text: re.findall(r"^#\d+ +0x\w+ (\w+)", text, re.M))


def test_every_coroutine_is_a_thread(system_gdb, target_of, form, tmp_path):
    target = target_of(form, "tls", "threads")
    new, summary, listing = export(system_gdb, target, tmp_path / "new.core")
    threads = gdb_threads(system_gdb, new)
    real = gdb_threads(system_gdb, target)

    assert summary == {
        "limited": False, "coroutines_before_limit": summary["coroutines"],
        "schema": 1, "format": "core", "output": str(new.core),
        "coroutines": checks.total(target.truth), "tid_base": TID_BASE,
        "bytes": new.core.stat().st_size, "complete": True, "warnings": []}
    assert new.core.stat().st_mode & 0o777 == 0o600
    check_threads(threads, target.truth, listing)
    check_threads(elfutils_threads(new), target.truth, listing)
    assert len(real) == 4 and real.items() <= threads.items()
    assert list(threads)[-1] == list(real)[-1]  # GDB's thread 1
    check_same_listing(system_gdb, new, listing)


def test_a_thread_has_its_schedulers_thread_pointer(
        system_gdb, target_of, tmp_path):
    target = target_of("live", "tls", "threads")
    new, _, listing = export(system_gdb, target, tmp_path / "new.core")
    pointers = threads_in(
        system_gdb.batch(new, "thread apply all p/x $fs_base").stdout,
        GDB_HEADING, lambda text: re.search(r"= (0x\w+)", text)[1])

    assert len(set(pointers.values())) == 4
    for row in listing["coroutines"]:
        if row["state"] != "running":
            assert pointers[TID_BASE + row["id"]] == pointers[row["tid"]]


def test_st_bt_works_on_an_export(gdb, core, tmp_path):
    new, _, listing = export(gdb, core, tmp_path / "new.core")
    reader = core.actor("reader")
    number = checks.by_address(listing)[reader["address"]]["id"]
    parked = [row["id"] for row in listing["coroutines"]
              if row["state"] != "running"]
    st_bt, backtrace, _, own, secret = gdb.run(
        new, f"st_bt {number}", "bt", f"thread {2 + parked.index(number)}",
        "st_bt", "frame apply all -q -s output secret")

    checks.check_switch(st_bt, backtrace, reader)
    assert functions_in(own) == functions_in(st_bt)
    assert int(secret) == reader["secret"]


def test_a_sanitized_process_gives_a_small_core(system_gdb, tmp_path):
    with Process("asan", tmp_path, "tick") as process:
        new, _, listing = export(system_gdb, process.live(), tmp_path / "core")
        process.assert_healthy()

    assert new.core.stat().st_size < 256 << 20
    assert new.core.stat().st_blocks * 512 < 32 << 20
    check_same_listing(system_gdb, new, listing)
    reader = checks.by_address(listing)[new.actor("reader")["address"]]
    assert "read_request" in gdb_threads(system_gdb, new)[
        TID_BASE + reader["id"]]


def test_a_live_core_has_the_names_and_registers_of_the_process(
        system_gdb, tmp_path):
    path = tmp_path / "new.core"
    look = ["echo @@", "output $xmm0.uint128", "output $mxcsr", "output $sp"]
    with Process("i386-static", tmp_path, "idle") as process:
        before = system_gdb.batch(
            process.live(), f"source {LOADER}", f"st_export --output {path}",
            *look, "echo @@").stdout
    after = system_gdb.batch(core_at(path, process.live()), *look).stdout
    notes = run_other_tool("eu-readelf", "-n", path).stdout

    assert after.split("@@")[1] == before.split("@@")[1]
    assert f" pid: {process.pid}," in notes and "fname: fixture" in notes
    assert re.search(rf" [0-9a-f-]+ 00000000 \d+ +{process.program}\n", notes)


def test_a_live_core_takes_what_the_kernel_would(system_gdb, tmp_path):
    builds.run(tmp_path, "gcc", "-g", "-D_GNU_SOURCE", "-shared", "-fPIC",
               FIXTURES / "export/mapping_kinds.c", "-o", "mappings.so")
    with Process("O0", tmp_path, "idle",
                 env={"LD_PRELOAD": f"{tmp_path}/mappings.so"}) as process:
        new, _, _ = export(system_gdb, process.live(), tmp_path / "new.core")
    secret, shared, changed, unchanged = system_gdb.run(
        new, "x/s secret_pages", "x/s shared_pages + 65536",
        "x/s changed_file", "x/s changed_file + 65536")

    assert "Cannot access memory" in secret
    assert '"from elsewhere"' in shared
    assert '"changed"' in changed and '"from the file"' in unchanged
    assert new.core.read_bytes().count(b"from the file" + bytes(99)) == 1


def contents(target):
    core = Core(target)
    return [(each._replace(offset=0), core.bytes[each.offset:][:each.size])
            for each in core.segments if each.type == PT_LOAD]


def test_memory_and_holes_are_kept(system_gdb, target_of, tmp_path):
    target = target_of("kernel_core", "O0", "idle")
    before = target.core.read_bytes()
    new, _, _ = export(system_gdb, target, tmp_path / "new.core")

    assert contents(new) == contents(target)
    assert target.core.read_bytes() == before
    assert new.core.stat().st_blocks < target.core.stat().st_blocks + 256
    assert new.core.stat().st_blocks * 512 < len(before) / 2


def test_an_export_may_have_65536_more_segments(system_gdb, target_of,
                                                tmp_path):
    core = Core(target_of("kernel_core", "O0", "idle"))
    core.add_segments(65_536)
    new, _, listing = export(
        system_gdb, core.save(tmp_path), tmp_path / "new.core")

    headers = run_other_tool("eu-readelf", "-h", new.core).stdout
    assert f"65535 ({len(core.segments)} in [0].sh_info)" in headers
    check_threads(gdb_threads(system_gdb, new), new.truth, listing)


def test_a_truncated_core_gives_what_there_is(
        system_gdb, target_of, tmp_path):
    core = Core(target_of("kernel_core", "O0", "idle"))
    del core.bytes[-30_000:]
    new, summary, listing = export(
        system_gdb, core.save(tmp_path), tmp_path / "new.core")
    again = parse(system_gdb.run(new, LIST)[0])

    for answer in summary, again:
        assert not answer["complete"]
        assert "truncated: 30000 of" in answer["warnings"][0]
    assert again["coroutines"] == listing["coroutines"]
    assert any("read_request" in functions
               for functions in gdb_threads(system_gdb, new).values())


def test_only_an_earlier_export_is_replaced(system_gdb, core, tmp_path):
    first, _, listing = export(system_gdb, core, tmp_path / "first.core")
    second = core_at(tmp_path / "second.core", core)
    os.mkfifo(tmp_path / "pipe")
    size = first.core.stat().st_size
    *refusals, _, replaced = system_gdb.run(first, *(
        f"st_export --format core --output {path}" for path in (
            core.program, core.core, first.core, tmp_path / "pipe",
            second.core, second.core)))

    for refusal, reason in zip(refusals, [
            "not be overwritten", "not be overwritten", "is being read",
            "name a regular file"]):
        assert reason in refusal
    assert replaced == (f"Wrote {checks.total(core.truth)} coroutines to "
                        f"{second.core} (core, {size} bytes).\n")
    check_threads(gdb_threads(system_gdb, second), core.truth, listing)


@pytest.mark.parametrize("name", ["new.core", "new.svg"])
def test_a_size_limit_leaves_no_file(guile_gdb, core, tmp_path, name):
    """Python would ignore the signal by itself."""
    guile_gdb.run(None)  # Guile compiles the loader at its first use
    done = subprocess.run(
        guile_gdb.command_line(core, [
            f"source {LOADER}", f"st_export --output {tmp_path / name}"]),
        env=guile_gdb.env, capture_output=True, text=True, timeout=TIMEOUT,
        preexec_fn=lambda: limit(resource.RLIMIT_FSIZE, 4096))

    assert done.returncode == 1 and "File too large" in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_remote_target_gives_stacks_and_no_core(system_gdb, ticking):
    remote = through_gdbserver(ticking, "set sysroot /")
    refusal, folded = system_gdb.run(
        remote, f"st_export --output {ticking.directory}/core", "st_export")

    assert "a remote target" in refusal and ";read_request;" in folded
    assert list(ticking.directory.iterdir()) == []


def test_wrong_usage_names_the_remedy(system_gdb):
    remedies = {"--format core": "add --output", "--json": "add --output",
                "--format pprof": "add --output", "--format x": "one of core|",
                "--output x.png": "add --format"}
    answers = system_gdb.run(None, *(f"st_export {each}" for each in remedies))
    for answer, remedy in zip(answers, remedies.values()):
        assert remedy in answer
