"""st_doctor on each planted fault. The fixture's roles say whom to blame."""

import re
import subprocess
import time
from pathlib import Path

import pytest

import tool
from debugger import parse
from doctor_checks import assert_only, crashed, findings, roles
from paths import LOADER, SOURCE
from targets import Process


@pytest.mark.parametrize("form", ["live", "kernel_core"])
@pytest.mark.parametrize("scene, kind, severity", [
    ("deadlock", "deadlock", "error"),
    ("deadlock_of_three", "deadlock", "error"),
    ("join_deadlock", "deadlock", "error"),
    ("abandoned_lock", "abandoned_lock", "error"),
    ("overflow_past_guard", "stack_overflow", "error"),
    ("held_lock", "held_lock", "warning"),
    ("stack_low", "stack_low", "warning"),
    ("stack_was_low", "stack_low", "warning"),
    ("zombies", "zombies", "warning"),
    ("pile_up", "pile_up", "warning"),
    ("pile_up_on_condition", "pile_up", "warning"),
    ("slow_peer", "slow_peer", "warning"),
])
def test_a_fault_is_named_with_its_culprits(system_gdb, tmp_path, form, scene,
                                            kind, severity):
    with Process("faults", tmp_path, scene) as process:
        target = process.as_form(form)
        answer, = system_gdb.json(target, "st_doctor")
        finding = assert_only(answer, target, kind, severity)
        if form == "live":
            assert "rror" not in system_gdb.run(target, finding["next"])[0]


@pytest.mark.parametrize("scene, kind, severity, evidence", [
    ("closed_fd", "closed_fd", "error", "closed"),
    ("reused_fd", "closed_fd", "error", "opened again"),
    ("half_closed", "pile_up", "warning", "forget_peer"),
    ("slow_peer", "slow_peer", "warning",
     r"\d{4,} bytes are in its send queue"),
])
def test_a_live_process_shows_faults_of_descriptors(system_gdb, tmp_path, scene,
                                                    kind, severity, evidence):
    with Process("faults", tmp_path, scene) as process:
        answer, = system_gdb.json(process.live(), "st_doctor")
        assert_only(tool.json(process.live(), "st_doctor"), process, kind,
                    severity)
    finding = assert_only(answer, process, kind, severity)
    assert re.search(evidence, finding["evidence"][0])
    assert ("no timeout" in finding["message"]) == (scene == "slow_peer")


@pytest.mark.parametrize("build", ["faults", "faults-release", "faults-asan"])
def test_a_healthy_program_has_no_findings(system_gdb, tmp_path, build):
    with Process(build, tmp_path, "healthy") as process:
        answer, = system_gdb.json(process.live(), "st_doctor")
    assert not findings(answer) and answer["complete"]
    assert answer["incident"]["cause"] == "stopped"


@pytest.mark.parametrize("scene", [
    "misleading_words", "many_clients", "duplicated_fd", "foreign_stack"])
def test_a_false_alarm_gives_no_finding(tmp_path, scene):
    with Process("faults", tmp_path, scene, spins=True) as process:
        answer = tool.json(process.live(), "st_doctor")
    assert not findings(answer)
    assert answer["complete"] or scene == "foreign_stack"


def test_clients_whose_descriptors_are_unknown_are_no_pile_up(system_gdb,
                                                              tmp_path):
    with Process("faults", tmp_path, "many_clients", spins=True) as process:
        *_, output = system_gdb.run(
            process.live(), "set var _st_this_vp.io_q.next = 8",
            "set var _st_this_vp.io_q.prev = 8", "st_doctor --json", "kill")[:3]
    assert "corruption" in output and "pile_up" not in output


def test_woken_waiters_are_still_in_their_queues(tmp_path):
    answer = tool.json(crashed("faults", tmp_path, "woken_waiters"),
                       "st_doctor")
    assert answer["complete"]
    assert {each["kind"] for each in answer["findings"]} <= {"hog"}


def test_a_woken_waiter_hides_no_deadlock(tmp_path):
    with Process("faults", tmp_path, "woken_deadlock") as process:
        answer = tool.json(process.live(), "st_doctor")
    answer["findings"] = [each for each in answer["findings"]
                          if each["kind"] != "hog"]
    assert_only(answer, process, "deadlock", "error")


def test_a_descriptor_that_is_closed_after_the_stop_is_no_fault(tmp_path):
    with Process("faults", tmp_path, "reopened_fd", spins=True) as process:
        for _ in range(40):
            tool.run("--pid", process.pid, "st_doctor", "--fail-on", "error")


def test_no_stop_still_proves_a_deadlock(tmp_path):
    with Process("faults", tmp_path, "deadlock") as process:
        assert_only(tool.json(process.live(), "--no-stop", "st_doctor"),
                    process, "deadlock", "error")


@pytest.mark.parametrize("build", ["srs", "srs-3"])
def test_only_the_zombies_that_srs_will_not_join_count(tmp_path, build):
    with Process(build, tmp_path, "zombies") as process:
        assert_only(tool.json(process.live(), "st_doctor"), process, "zombies",
                    "warning")


def test_an_unmapped_stack_is_blamed_on_no_neighbour(tmp_path):
    target = crashed("faults", tmp_path, "unmapped")
    answer = tool.json(target, "st_doctor")
    assert "own stack is no longer mapped" in assert_only(
        answer, target, "corruption", "error")["message"]
    assert [answer["incident"]["coroutine"]] == roles(target, "culprit")

    with Process("faults", tmp_path, "unmapped_parked") as process:
        finding = tool.json(process.live(), "st_doctor")["findings"][0]
    assert finding["coroutines"] == roles(process, "culprit")
    assert "its stack is no longer mapped" in finding["message"]


def test_coroutines_that_take_turns_are_not_said_not_to_yield(system_gdb,
                                                              tmp_path):
    with Process("faults", tmp_path, "take_turns", spins=True) as process:
        time.sleep(0.2)
        watched = tool.json(process.live(), "st_doctor")
        stopped, = system_gdb.json(process.live(), "st_doctor")
        dumped = tool.json(process.kernel_core(), "st_doctor")
    for answer in (watched, stopped, dumped):
        assert "not yield" not in str(answer["findings"])
        assert {each["kind"] for each in findings(answer)} <= {"hog", "starved"}
    assert "do yield" in findings(watched)[0]["message"]


def test_no_instruction_of_a_switch_looks_like_an_error(system_gdb, ticking):
    outputs = system_gdb.run(ticking.live(), "tbreak st_usleep", "continue",
                             *["stepi 3", "st_doctor --json"] * 250)
    assert not [finding for output in outputs[3::2]
                for finding in parse(output)["findings"]
                if finding["severity"] == "error"]


def test_recursion_into_the_guard_page_is_an_overflow(gdb, tmp_path):
    target = crashed("faults", tmp_path, "overflow_into_guard")
    answer, = gdb.json(target, "st_doctor")
    finding = assert_only(answer, target, "stack_overflow", "error")
    assert "guard" in finding["message"]
    assert answer["incident"]["signal"] == "SIGSEGV"


@pytest.mark.parametrize("build", ["faults-malloc", "faults-release"])
def test_an_overflow_blames_the_culprit_and_not_its_neighbour(system_gdb,
                                                              tmp_path, build):
    with Process(build, tmp_path, "overflow_into_neighbour") as process:
        answer, = system_gdb.json(process.live(), "st_doctor")
    finding, = findings(answer)
    assert (finding["kind"], finding["severity"]) == ("stack_overflow", "error")
    assert finding["coroutines"] == roles(process, "culprit")
    if build == "faults-malloc":  # without the list, nothing is left of it
        assert finding["affected"] == roles(process, "affected")


def test_a_hog_is_certain_only_when_it_is_watched(system_gdb, tmp_path):
    with Process("faults", tmp_path, "hog", spins=True) as process:
        time.sleep(0.2)
        live, listing = system_gdb.json(process.live(), "st_doctor",
                                        "show_coroutines --function nap")
        watched = tool.json(process.live(), "st_doctor")
        core, = system_gdb.json(process.kernel_core(), "st_doctor")
    assert "coroutine does not yield" in assert_only(
        watched, process, "hog", "warning")["message"]
    assert "probably" in assert_only(live, process, "hog", "warning")["message"]
    assert all(row["wait"]["timeout_us"] < -100000
               for row in listing["coroutines"])
    finding, = findings(core)
    assert finding["coroutines"] == roles(process, "culprit")
    assert re.search("not sure|probably", finding["message"])
    assert core["incident"]["cause"] == "signalled"


def test_time_spent_in_the_debugger_makes_no_hog(system_gdb, ticking):
    *_, output = system_gdb.run(ticking.live(), "tbreak add_tick", "continue",
                                "shell sleep 0.5", "st_doctor --json")
    assert "hog" not in [each["kind"] for each in parse(output)["findings"]]


def test_the_limit_on_mappings_is_a_finding(system_gdb, tmp_path):
    limit = int(Path("/proc/sys/vm/max_map_count").read_text())
    with Process("faults", tmp_path, "map_limit") as process:
        live, = system_gdb.json(process.live(), "st_doctor")
        core, = system_gdb.json(process.kernel_core(), "st_doctor")
    assert ("map_limit" in str(live["findings"])) == (limit < 72000)
    finding = next(each for each in core["findings"]
                   if each["kind"] == "map_limit")
    assert "vm.max_map_count=" in finding["evidence"][1]
    assert not core["high_water"]


@pytest.mark.parametrize("build, scene, remedy", [
    ("faults", "no_core", "prlimit"),
    ("faults-asan", "healthy", "ASAN_OPTIONS")])
def test_a_process_that_would_leave_no_core_is_a_finding(system_gdb, tmp_path,
                                                         build, scene,
                                                         remedy):
    with Process(build, tmp_path, scene) as process:
        answer, = system_gdb.json(process.live(), "st_doctor")
    finding, = answer["findings"]
    assert finding["kind"] == "no_core" and remedy in finding["evidence"][0]


@pytest.mark.parametrize("more, kinds", [
    ("", ["no_core"]), (":fast_unwind_on_fatal=1", [])])
def test_the_sanitizers_unwinder_may_lose_the_core(system_gdb, tmp_path, more,
                                                   kinds):
    with Process("faults-asan", tmp_path, "healthy", env={
            "ASAN_OPTIONS": f"abort_on_error=1:disable_coredump=0{more}"
            }) as process:
        answer, = system_gdb.json(process.live(), "st_doctor")
    assert [each["kind"] for each in answer["findings"]] == kinds


@pytest.mark.parametrize("member, value, words", [
    ("state", 1, "not in the run queue"),
    ("state", 77, "not a valid one"),
    ("context[0].__jmpbuf[6]", 4096, "outside its stack"),
    ("left", 8, "heap of timeouts"),
    ("tlink.next", 8, "list of coroutines"),
])
def test_a_corrupt_member_is_named(system_gdb, tmp_path, member, value, words):
    with Process("faults", tmp_path, "healthy") as process:
        address = roles(process, "sleeper")[1]
        _, output = system_gdb.run(
            process.live(),
            f"set var ((_st_thread_t *) {address})->{member} = {value}",
            "st_doctor --json")
    finding, = findings(parse(output))
    assert (finding["kind"], finding["severity"]) == ("corruption", "error")
    assert finding["coroutines"] == [address] and words in finding["message"]


def test_a_truncated_core_is_no_corruption(system_gdb, tmp_path):
    with Process("faults", tmp_path, "pile_up") as process:
        target = process.kernel_core()
    with open(target.core, "r+b") as file:
        file.truncate(target.core.stat().st_size // 2)
    answer, = system_gdb.json(target, "st_doctor")
    assert not answer["complete"]
    assert "error" not in [each["severity"] for each in answer["findings"]]


@pytest.mark.parametrize("scene, status", [
    ("healthy", 0), ("zombies", 0), ("deadlock", 1)])
def test_the_manuals_recipe_is_a_gate(gdb, tmp_path, scene, status):
    recipe = re.search(r"## A gate in CI.*?```sh\n(.*?)```",
                       (SOURCE / "docs/scripting.md").read_text(), re.S)[1]
    recipe = recipe.replace("stplugin.scm", str(LOADER))
    with Process("faults", tmp_path, scene) as process:
        done = subprocess.run(
            ["sh", "-c", f'gdb() {{ {gdb.path} -nx "$@"; }}\n{recipe}'],
            env={**gdb.env, "pid": str(process.pid)}, cwd=tmp_path,
            capture_output=True)
        strict = gdb.batch(process.live(), f"source {LOADER}",
                           "st_doctor --fail-on warning")
    assert done.returncode == status, done.stderr
    assert "findings" in parse((tmp_path / "doctor.json").read_text())
    assert strict.returncode == (scene != "healthy"
                                 or "no_core" in strict.stdout)
