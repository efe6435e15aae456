"""st_doctor says why a program has stopped: a crash, a signal or a request."""

import re
import signal

import pytest

import tool
from debugger import parse
from doctor_checks import crashed, roles
from targets import Process


@pytest.mark.parametrize("scene, words", [
    ("sleeping_handler", "SIGABRT in sleep_in_handler .* An assertion failed "
                         "under a signal handler.* in the idle coroutine"),
    ("crashing_handler", "SIGSEGV at address 0xf in store .* under a signal "
                         "handler")])
def test_a_crash_in_a_handler_was_not_requested(tmp_path, scene, words):
    with Process("faults", tmp_path, scene) as process:
        answer = tool.json(process.kernel_core(signal.SIGTERM), "st_doctor")
    assert answer["incident"]["cause"] == "crashed"
    assert [each["kind"] for each in answer["findings"]] == ["crash"]
    assert re.search(words, answer["incident"]["message"])


@pytest.mark.parametrize("scene, last", [("crash", "SIGSEGV"),
                                         ("handled_crash", "SIGABRT")])
def test_it_looks_through_a_handler_to_the_first_fault(system_gdb, tmp_path,
                                                       scene, last):
    target = crashed("faults", tmp_path, scene)
    output, text = system_gdb.run(target, "st_doctor --json", "st_doctor")
    incident = parse(output)["incident"]
    assert (incident["cause"], incident["signal"]) == ("crashed", last)
    assert (incident["first_signal"], incident["fault_address"]) == (
        "SIGSEGV", "0x40")
    assert [incident["coroutine"]] == roles(target, "culprit")
    assert incident["frames"][0]["function"] == "store"
    assert text.startswith("The program crashed with SIGSEGV at address 0x40 "
                           "in store at ")


@pytest.mark.parametrize("build", ["faults-asan", "faults-asan-inside"])
def test_it_quotes_the_sanitizer(system_gdb, tmp_path, build):
    log = tmp_path / "log" / "asan"
    log.parent.mkdir()
    target = crashed(build, tmp_path, "use_after_free", env={
        "ASAN_OPTIONS": f"abort_on_error=1:disable_coredump=0:log_path={log}"})
    answer, = system_gdb.json(target, "st_doctor")
    report = answer["incident"]["sanitizer_report"]
    assert "heap-use-after-free" in report and "freed by thread" in report
    assert report.splitlines()[0] in next(log.parent.iterdir()).read_text()
    assert "in store at" in answer["incident"]["message"]


@pytest.mark.parametrize("build, scene, send, cause", [
    ("srs", "abort", None, "requested"),
    ("faults", "abort_on_sigterm", signal.SIGTERM, "requested"),
    ("faults", "healthy", signal.SIGABRT, "signalled"),
])
def test_a_requested_abort_blames_nobody(system_gdb, tmp_path, build, scene,
                                         send, cause):
    answer, = system_gdb.json(crashed(build, tmp_path, scene, send=send),
                              "st_doctor")
    assert answer["incident"]["cause"] == cause
    assert [each["kind"] for each in answer["findings"]] == (
        ["hog"] if scene == "abort_on_sigterm" else [])
