"""Damaged cores, wrong programs and hostile names."""

import json
import os
import random
import re
import subprocess

import pytest

import builds
import checks
import tool
from cores import Core
from debugger import functions_in, parse
from paths import BUILD, TOOL
from targets import Process, Target

LIST = "show_coroutines --stacks"
JUNK = 0x4141414141414140


@pytest.fixture
def damaged(target_of):
    return Core(target_of("kernel_core", "O0", "hog"))


def member(gdb, target, name):
    return int(gdb.run(
        target, f"output (long) &((_st_thread_t *) 0)->{name}")[0])


def addresses(truth):
    return {actor["address"] for actor in truth}


@pytest.mark.parametrize("build", ["O0", "tls", "release", "stripped"])
def test_a_truncated_core_gives_what_survives(gdb, target_of, tmp_path, build):
    core = Core(target_of("kernel_core", build, "idle", 40))
    whole = len(core.bytes)
    places = {actor["address"]: core.offset(actor["address"])
              for actor in core.target.truth}
    cut = sorted(places.values())[len(places) // 2] // 4096 * 4096 + 8192
    del core.bytes[cut:]
    answer, text = gdb.run(core.save(tmp_path), f"{LIST} --json",
                           "nn_coroutines")
    rows = checks.by_address(parse(answer))

    assert not parse(answer)["complete"]
    assert f"truncated: {whole - cut} of its {whole} bytes are missing" in text
    assert {address for address, at in places.items() if at < cut} == {
        address for address, row in rows.items() if row["kind"] != "idle"}
    for actor in core.target.truth:
        row = rows.get(actor["address"])
        if row and actor["role"] == "crowd" and build != "stripped":
            checks.check_frames(row, actor)


@pytest.mark.parametrize("gate", ["nn_coroutines --max 1900",
                                  "st_doctor --fail-on error"])
def test_a_gate_does_not_pass_on_a_cut_core(gdb, target_of, tmp_path, gate):
    core = Core(target_of("kernel_core", "faults", "pile_up"))
    del core.bytes[len(core.bytes) // 2:]
    target = core.save(tmp_path)
    done = subprocess.run(
        [TOOL, "--core", target.core, *gate.split(), "--json"],
        capture_output=True, text=True)

    assert done.returncode == 3 and "the core is truncated" in done.stderr
    assert parse(done.stdout)["total"] < 1900 < len(target.truth)
    assert "cannot tell whether" in gdb.failure(target, gate)

    # What is left is proof enough of this.
    tool.run("--core", target.core, "nn_coroutines", "--max", 10, status=1)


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


@pytest.mark.parametrize("form", ["gcore", "kernel_core"])
def test_a_program_that_does_not_match_is_named(gdb, target_of, form):
    target = target_of(form, "O0", "idle")
    other = builds.program("O2")
    ids = [re.search(r"Build ID: (\w+)", subprocess.check_output(
        ["readelf", "-n", path], text=True))[1]
        for path in (other, target.program)]
    message = gdb.failure(
        Target(other, [str(other), str(target.core)], []), "nn_coroutines")

    assert (f"{other} does not match the core: its build ID is {ids[0]}, "
            f"and the target's is {ids[1]}") in message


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
    ("state", "state is none that State Threads has"),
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


@pytest.mark.parametrize("build", ["tls", "tls-shared", "release-tls"])
def test_a_core_with_no_thread_pointer(gdb, target_of, tmp_path, build):
    core = Core(target_of("kernel_core", build, "threads"))
    core.forget_thread_pointers()
    answer, info = gdb.json(core.save(tmp_path), LIST, "st_info")

    checks.check_listing(answer, core.target.truth)
    assert info["searched"]


def test_more_segments_than_the_header_can_count(gdb, damaged, tmp_path):
    damaged.add_segments(70000)
    (answer,) = gdb.json(damaged.save(tmp_path), LIST)
    checks.check_listing(answer, damaged.target.truth)


def test_names_from_the_target_stay_text(gdb, target_of):
    target = target_of("gcore", "odd-names", "idle")
    reader = target.address("reader")
    *texts, answer = gdb.run(
        target, LIST, "show_coroutines --group", f"st_bt {reader}",
        f"st_bt {reader} --json")

    for text in texts:
        assert r'x\x1b[2J"\xffy' in text and "\x1b" not in text
    assert parse(answer)["start"] == 'x\x1b[2J"\ufffdy'


def read_core(path, command="show_coroutines", arguments="--stacks --json"):
    """Under the sanitizers, with caps on time and memory."""
    done = subprocess.run(
        [BUILD / "tests/fuzz/read_core", path, command, arguments],
        capture_output=True, text=True, timeout=20, env={
            **os.environ, "UBSAN_OPTIONS": "exitcode=99",
            "ASAN_OPTIONS": "exitcode=99:hard_rss_limit_mb=512:"
                            "max_allocation_size_mb=256"})
    assert done.returncode in (0, 2, 3), done.stderr
    assert bool(done.stderr) == bool(done.returncode)
    return done


def test_the_end_of_a_core_with_many_segments_may_be_lost(damaged, tmp_path):
    damaged.add_segments(70000)
    del damaged.bytes[-100:]
    answer = json.loads(read_core(damaged.save(tmp_path).core).stdout)

    assert addresses(damaged.target.truth) < set(checks.by_address(answer))
    assert "truncated" in answer["warnings"][0]


def test_an_absurd_count_of_segments_is_refused(damaged, tmp_path):
    damaged.add_segments(70000)
    damaged.bytes[-20:-16] = b"\xff\xff\xff\x7f"
    assert "the limit is" in read_core(damaged.save(tmp_path).core).stderr


def harm_at_random(core, choose):
    """Aim at what we read: most of a core is bytes that nobody looks at."""
    coroutines = sorted(addresses(core.target.truth))
    kind = choose.randrange(5)
    if kind == 0:
        del core.bytes[choose.randrange(len(core.bytes)):]
    for _ in range(choose.choice([1, 1, 2, 8, 40]) if kind else 0):
        if kind == 1:  # the headers and notes
            core.bytes[choose.randrange(core.segments[1].offset)] = (
                choose.choice([0, 0xff, choose.randrange(256)]))
            continue
        near = choose.choice(coroutines)
        word = choose.choice([
            0, JUNK, choose.randrange(8), choose.getrandbits(64),
            choose.choice(coroutines) + 8 * choose.randrange(-4, 12),
            core.get(near + 8 * choose.randrange(-60, 26))])
        if kind == 4:  # what a coroutine points to: its queues, its record
            near = core.get(near + 8 * choose.randrange(4, 11))
        try:
            core.put(near + 8 * choose.randrange(*(
                (-80, 0) if kind == 2 else (0, 26) if kind == 3 else (-2, 8))),
                word)
        except StopIteration:
            pass


@pytest.mark.parametrize("build, scene", [
    ("O0", "signal"), ("O2", "idle"), ("release", "hog"),
    ("release-tls", "threads"), ("tls", "threads"), ("musl", "idle")])
def test_no_damage_crashes_or_hangs_or_passes_for_whole(
        target_of, tmp_path, build, scene):
    target = target_of("kernel_core", build, scene)
    expected = addresses(target.truth)
    outcomes = set()
    for seed in range(int(os.environ.get("SWEEP_ROUNDS", 32))):
        core = Core(target)
        harm_at_random(core, random.Random(seed))
        path = core.save(tmp_path).core
        done = read_core(path)
        answer = json.loads(done.stdout) if not done.returncode else {}
        outcomes.add(answer.get("complete"))
        if answer.get("complete"):
            rows = checks.by_address(answer)
            assert expected < set(rows), seed
            assert len(rows) == checks.total(target.truth), seed
        read_core(path, *[("show_coroutines", "--stacks"), ("st_bt", "3"),
                          ("show_coroutines", "--group")][seed % 3])
    assert {True, False} <= outcomes
