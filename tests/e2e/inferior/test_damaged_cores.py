"""Damaged cores, wrong programs and hostile names."""

import json
import os
import random
import subprocess

import pytest

import builds
import checks
import tool
from builds import build_id
from cores import JUNK, Core
from debugger import parse
from paths import TOOL
from targets import Target
from tool import read_core

LIST = "show_coroutines --stacks"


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


@pytest.mark.parametrize("form", ["gcore", "kernel_core"])
def test_a_program_that_does_not_match_is_named(gdb, target_of, form):
    target = target_of(form, "O0", "idle")
    other = builds.program("O2")
    ids = [build_id(path) for path in (other, target.program)]
    message = gdb.failure(
        Target(other, [str(other), str(target.core)], []), "nn_coroutines")

    assert (f"{other} does not match the core: its build ID is {ids[0]}, "
            f"and the target's is {ids[1]}") in message


@pytest.mark.parametrize("build", ["tls", "tls-shared", "release-tls"])
def test_schedulers_are_found_without_thread_pointers(gdb, target_of, tmp_path,
                                                      build):
    core = Core(target_of("kernel_core", build, "threads"))
    core.forget_thread_pointers()
    answer, info = gdb.json(core.save(tmp_path), LIST, "st_info")

    checks.check_listing(answer, core.target.truth)
    assert info["searched"]


def test_a_core_may_have_more_than_65535_segments(gdb, damaged, tmp_path):
    damaged.add_segments(70000)
    (answer,) = gdb.json(damaged.save(tmp_path), LIST)
    checks.check_listing(answer, damaged.target.truth)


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


@pytest.mark.thorough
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
