"""A healthy program that does everything, examined at thousands of moments.

STEP_SEED gives other runs, and STEP_VISITS longer ones.
"""

import os
import re
import struct
import subprocess

import pytest

import tool
from stepper import COMING, GOING, PRESENT, stepped
from targets import Process

SEED = int(os.environ.get("STEP_SEED", 1))
VISITS = int(os.environ.get("STEP_VISITS", 1))
GAP = 53

# True of the stepper now and then, and no damage. Its clock tells no time.
HARMLESS = {"zombies", "held_lock", "slow_peer", "hog", "starved", "no_core"}


def alarms(answer):
    return [each for each in answer["findings"] if each["kind"] not in HARMLESS]


def instructions(stepper, function):
    """The addresses of FUNCTION's instructions, up to the one that leaves."""
    listing = subprocess.check_output(
        ["objdump", f"--disassemble={function}", stepper.process.program],
        text=True)
    with open(f"/proc/{stepper.process.pid}/maps") as maps:
        base = int(maps.read().partition("-")[0], 16)
    return {base + int(offset, 16) for offset in re.findall(
        r"^ +(\w+):\t.*\t", listing, re.M)}


@pytest.mark.parametrize("build, moments", [
    ("random-use", 3000), ("random-use-O2", 2000), ("random-use-release", 2000),
    ("random-use-stripped", 1000)])
def test_no_moment_looks_like_damage(tmp_path, build, moments):
    visited = set()
    with stepped(build, tmp_path, SEED) as stepper:
        for moment in range(moments * VISITS):
            visited.add(stepper.step(VISITS, GAP))
            answer = stepper.json("st_doctor")
            least = len(stepper.members(PRESENT)) + 1  # and the idle coroutine
            assert answer["complete"] and not alarms(answer), (moment, answer)
            assert 0 <= answer["total"] - least <= len(
                stepper.members(COMING, GOING)), moment
        for function in ("_st_md_cxt_save", "_st_md_cxt_restore"):
            switch = instructions(stepper, function)
            assert switch <= visited and (switch or "stripped" in build)


@pytest.mark.parametrize("build", ["random-use", "random-use-release"])
def test_a_deadlock_is_found_at_every_moment(tmp_path, build):
    with stepped(build, tmp_path, SEED, "deadlock") as stepper:
        pair = sorted(hex(actor["address"]) for actor in stepper.process.truth
                      if actor["role"] == "culprit")
        for _ in range(300):
            stepper.step(0, GAP)
            finding, = alarms(stepper.json("st_doctor"))
            assert (finding["kind"], finding["severity"]) == ("deadlock",
                                                              "error")
            assert sorted(finding["coroutines"]) == pair


def is_outside_state_threads(answer):
    return not any(re.match("_?st_|heap_", frame["function"] or "st_")
                   for frame in answer["incident"]["frames"])


# A member, a value that is damage there, the state of a coroutine to damage,
# and whether State Threads leaves the like for a moment in its own work.
FAULTS = [
    ("state", struct.pack("i", 77), "sleeping", False),
    ("context[0].__jmpbuf[6]", struct.pack("P", 4096), "io_wait", False),
    ("stack", struct.pack("P", 8), "sleeping", False),
    ("tlink.next", struct.pack("P", 8), "sleeping", False),
    ("wait_links.next", struct.pack("P", 8), "cond_wait", False),
    ("state", struct.pack("i", 1), "sleeping", True),
    ("left", struct.pack("P", 8), "sleeping", True),
]


def alarms_with(stepper, address, content):
    before = stepper.read(address, len(content))
    stepper.write(address, content)
    answer = stepper.json("st_doctor")
    stepper.write(address, before)
    return alarms(answer)


def test_planted_damage_is_found(system_gdb, target_of, tmp_path):
    offsets = system_gdb.run(target_of("live", "faults", "healthy"), *(
        f"output (long) &((_st_thread_t *) 0)->{member}"
        for member, *_ in FAULTS))
    planted = set()
    with stepped("random-use", tmp_path, SEED) as stepper:
        for moment in range(2000):
            if moment >= 100 and planted == set(FAULTS):
                break
            stepper.step(0, 8 * GAP)
            outside = is_outside_state_threads(stepper.json("st_doctor"))
            victims = {row["state"]: row["address"]
                       for row in stepper.json("show_coroutines")["coroutines"]
                       if row["kind"] == "user"}
            for fault, offset in zip(FAULTS, offsets):
                _, content, state, passing = fault
                if state not in victims or (passing and not outside):
                    continue
                found = alarms_with(
                    stepper, int(victims[state], 16) + int(offset), content)
                assert [(each["kind"], each["severity"], each["coroutines"])
                        for each in found] == [
                    ("corruption", "error", [victims[state]])], fault
                planted.add(fault)
    assert planted == set(FAULTS)


@pytest.mark.parametrize("build", ["random-use", "random-use-release"])
@pytest.mark.parametrize("options", [[], ["--no-stop"]])
def test_the_gates_pass_while_it_runs(tmp_path, build, options):
    with Process(build, tmp_path, SEED) as process:
        process.write("!")
        for _ in range(15):
            for gate in ("st_doctor --fail-on error", "nn_coroutines --max 40"):
                tool.run("--pid", process.pid, *options, *gate.split())
