"""st_doctor on outages from bug reports, and on their healthy look-alikes."""

import re
import shlex
import signal
import time

import pytest

import tool
from doctor_checks import assert_only, crashed, findings, roles
from exports import core_at
from targets import Process, state_of, wait_until


def doctor(target, *options):
    return tool.json(target, "st_doctor", *options)


def follow(target, finding):
    """What the finding's `Next:` prints."""
    return tool.run(*tool.options_for(target), *shlex.split(finding["next"]))


def port(process, role):
    return f"127.0.0.1:{process.live().actor(role)['fds'][1]}"


def exported(process):
    path = process.directory / "exported.core"
    tool.run("--pid", process.pid, "st_export", "--output", path)
    return core_at(path, process.live())


@pytest.mark.parametrize("scene, kind, severity, words, leads_to", [
    ("dead_listener", "dead_listener", "warning", "5 clients", "park"),
    ("ended_acceptor", "dead_listener", "error", "has ended", "zombie"),
    ("fd_limit", "fd_limit", "warning", "100 of its 100", "sleep_long"),
    ("forgotten_sockets", "pile_up", "warning", "50 sockets",
     "refuse_and_forget"),
    ("slow_upstream", "slow_upstream", "warning",
     r"9 coroutines have waited up to \d", "call_server"),
    ("os_mutex", "deadlock", "error", "holds itself", "yield_with_lock"),
    ("blocked_hog", "hog", "warning", r"blocked in read.*pipe:",
     "read_without_yield"),
    ("lost_wakeup", "stuck", "warning", "nothing can ever wake",
     "wait_too_late"),
    ("short_sleep", "idle_spin", "warning", "500 us", "pace"),
    ("take_turns", "starved", "warning", "do yield", "take_turns"),
    ("hog", "hog", "warning", "spinning", "spin"),
])
def test_an_outage_is_named(tmp_path, scene, kind, severity, words, leads_to):
    spins = scene in ("short_sleep", "take_turns", "hog")
    with Process("faults", tmp_path, scene, spins=spins) as process:
        time.sleep(0.3)
        answer = doctor(process.live())
        finding, = findings(answer)
        assert leads_to in follow(process.live(), finding)
    assert (finding["kind"], finding["severity"]) == (kind, severity)
    assert sorted(finding["coroutines"]) == roles(process, "culprit")
    assert re.search(words, finding["message"])
    if kind == "dead_listener":
        assert port(process, "port") in finding["message"]
    if kind == "slow_upstream":
        assert port(process, "culprit") in finding["message"]


@pytest.mark.parametrize("scene", [
    "ended_acceptor", "fd_limit", "slow_upstream", "os_mutex", "slow_peer",
    "closed_fd", "half_closed", "blocked_hog"])
def test_an_exported_core_gets_the_same_findings(tmp_path, scene):
    with Process("faults", tmp_path, scene) as process:
        time.sleep(0.3)
        live, core = doctor(process.live()), doctor(exported(process))

    def gist(answer):
        return [(each["kind"], each["severity"], sorted(each["coroutines"]),
                 re.findall(r"127\S+", each["message"]))
                for each in findings(answer)]
    assert gist(live) and gist(core) == gist(live)


@pytest.mark.parametrize("scene", [
    "listener_of_child", "listener_of_thread", "slow_acceptor",
    "parked_worker"])
def test_a_look_alike_gives_no_finding(tmp_path, scene):
    with Process("faults", tmp_path, scene) as process:
        assert findings(doctor(process.live())) == []


def test_a_stopped_process_is_not_idle(tmp_path):
    with Process("faults", tmp_path, "healthy") as process:
        process.child.send_signal(signal.SIGSTOP)
        wait_until(lambda: state_of(process.pid) == "T", "the stop")
        finding = assert_only(doctor(process.live()), process,
                              "process_stopped", "warning")
        assert "sleep_long" in follow(process.live(), finding)
        wait_until(lambda: state_of(process.pid) == "T", "it to stay stopped")
    assert f"kill -CONT {process.pid}" in finding["evidence"][0]


@pytest.mark.parametrize("build, scene, incident, leads_to", [
    ("faults", "crash", {"abort_message": None}, "store"),
    ("faults", "double_join",
     {"abort_message": "Assertion `!failed'", "errno": "EINVAL"}, "stop"),
    ("faults-release", "double_join", {"errno": "EINVAL"}, "stop"),
    ("faults", "busy_close", {"errno": "EBUSY"}, "release"),
    ("cxx-faults", "throw", {"exception": "std::out_of_range"}, "parse"),
])
def test_a_crash_fails_the_gate(tmp_path, build, scene, incident, leads_to):
    target = crashed(build, tmp_path, scene)
    answer = doctor(target)
    finding = assert_only(answer, target, "crash", "error")
    for key, words in incident.items():
        found = answer["incident"][key]
        assert words in found if words else found is None
        assert (words or "") in finding["message"]
    assert leads_to in follow(target, finding)
    tool.run("--core", target.core, "st_doctor", "--fail-on", "error", status=1)


def test_a_crash_inside_the_switch_names_the_victim(tmp_path):
    target = crashed("faults", tmp_path, "bad_context")
    damage, crash = doctor(target)["findings"]
    assert (damage["kind"], crash["kind"]) == ("corruption", "crash")
    assert damage["coroutines"] == roles(target, "culprit")
    assert "saved context is damaged" in damage["message"]


@pytest.mark.parametrize("build", ["cxx-faults", "cxx-faults-asan"])
def test_a_method_of_a_freed_object_is_found_before_the_crash(tmp_path, build):
    with Process(build, tmp_path, "keep") as process:
        assert findings(doctor(process.live(), "--deep")) == []
    with Process(build, tmp_path, "delete") as process:
        finding = assert_only(doctor(process.live(), "--deep"), process,
                              "freed_object", "warning")
        assert "Session::serve" in follow(process.live(), finding)
