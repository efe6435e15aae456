"""What st_doctor adds from SRS's own objects and functions."""

import tool
from doctor_checks import assert_only, crashed, findings
from targets import Process


def test_an_assertion_blames_the_caller_of_its_wrapper(tmp_path):
    finding, = findings(tool.json(crashed("srs", tmp_path, "assert"),
                                  "st_doctor"))
    assert "SIGABRT in main:" in finding["message"]


def test_an_uncollected_error_is_shown(target_of):
    target = target_of("live", "srs", "failure")
    finding = assert_only(tool.json(target, "st_doctor"), target, "failed",
                          "warning")
    assert finding["message"].endswith(
        "coroutine cycle: accept at fd=7 (errno EMFILE)")
    assert "zombie" in tool.run("--pid", target.pid, *finding["next"].split())


def test_a_slow_hook_is_told_from_an_idle_reader(tmp_path):
    with Process("srs", tmp_path, "hook") as process:
        target = process.live()
        answer = tool.json(target, "st_doctor")
        places = {row["address"]: row["where"] for row in tool.json(
            target, "show_coroutines")["coroutines"]}
    assert "SrsHttpHooks::on_play" in assert_only(
        answer, target, "slow_upstream", "warning")["message"]
    assert [places[target.address(role)]["function"]
            for role in ("culprit", "idle")] == [
                "SrsHttpHooks::on_play", "wait_for_request"]


def test_a_slow_viewer_has_its_queue(target_of):
    finding, = findings(tool.json(target_of("live", "srs", "viewers"),
                                  "st_doctor"))
    assert "1500 messages, or 20s of the stream" in finding["evidence"][0]
