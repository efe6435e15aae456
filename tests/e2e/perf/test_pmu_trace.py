"""pmu_trace, against a fixture that logs its own switches and calls."""

import json
import random
import re
import signal
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

import tool
from call_log import (COUNTED, SLICES, STEP, CallLog, assert_follows_log,
                      trace_round)
from debugger import Gdb, parse
from fake_aux_device import Device
from paths import LOADER
from targets import wait_until
from trace_packets import PSB, join_saved, split_saved


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    """With timing packets, so that it is long enough for several PSBs."""
    with CallLog(tmp_path_factory.mktemp("traced")) as process:
        return trace_round(Gdb("python"), process, "noretcomp=0,mtc,cyc")


def decode(gdb, directory, *contents):
    for number, data in enumerate(contents):
        (directory / str(number)).write_bytes(data)
    return gdb.json(None, *(f"pmu_trace --input {directory}/{number}"
                            for number in range(len(contents))))


def calls_of(answer):
    return [name for each in answer["slices"] for name in each["calls"]]


def test_order_calls_and_depths_are_the_fixtures_own(traced):
    assert_follows_log(traced.answer, traced.log)
    assert traced.answer["complete"] and traced.answer["source"] == "step"
    assert "slows the program" in traced.answer["warnings"][0]


@pytest.mark.parametrize("kind, build, config", [
    ("guile", "call-log", "noretcomp=1"),
    ("python", "call-log-O2", "noretcomp=0"),
])
def test_other_builds_and_packets_follow_the_log(tmp_path, kind, build, config):
    with CallLog(tmp_path, build) as process:
        before = process.footprint()
        done = trace_round(Gdb(kind), process, config)
        assert process.footprint() == before
    assert_follows_log(done.answer, done.log)


def test_instructions_are_counted_exactly(traced):
    slices = traced.answer["slices"]
    assert {call["instructions"] for each in slices for call in each["tree"]
            if call["function"] == "counted"} == {COUNTED}
    assert all(each["instructions"] == each["tree"][0]["instructions"]
               for each in slices)


def test_coroutines_with_one_address_keep_their_own_names(traced):
    tenants = {each["start"]: each["coroutine"]
               for each in traced.answer["slices"] if "tenant" in each["start"]}
    assert tenants["first_tenant"] == traced.log[0][1]
    assert tenants["second_tenant"] == traced.log[0][1]


def test_a_saved_trace_needs_no_target(gdb, traced, tmp_path):
    again, text, _ = gdb.run(
        None, f"pmu_trace --input {traced.file} --json",
        f"pmu_trace --input {traced.file} --limit -1",
        f"pmu_trace --input {traced.file} --chrome {tmp_path}/chrome.json")
    assert parse(again)["slices"] == traced.answer["slices"]
    assert f"in {SLICES} slices" in text
    assert f"{COUNTED}  {'  ' * 4}counted\n" in text and "... dive\n" in text

    events = json.loads((tmp_path / "chrome.json").read_text())["traceEvents"]
    tracks = {each["tid"]: each["args"]["name"] for each in events
              if each["name"] == "thread_name"}
    assert sorted(tracks.values()) == sorted(
        {f"{each['coroutine']} {each['start']}"
         for each in traced.answer["slices"]})
    leaves = [tracks[each["tid"]].split()[0] for each in
              sorted(events, key=lambda each: each.get("ts", 0))
              if each["name"] == "leaf"]
    assert leaves and leaves == [entry[1] for entry in traced.log
                                 if entry[0] == "leaf"][:len(leaves)]


def test_decoding_goes_on_after_a_gap(system_gdb, traced, tmp_path):
    head, packets = split_saved(traced.file.read_bytes())
    second = packets.index(PSB, 16)
    third = packets.index(PSB, second + 16)
    # Where packets begin varies between runs. This is invalid at any offset.
    junk = b"\x02" * 40
    damaged, overflowed, headless, cut = decode(
        system_gdb, tmp_path,
        join_saved(head, packets[:second + 99] + junk + packets[second + 139:]),
        join_saved(head, packets[:second] + b"\x02\xf3" + packets[second:]),
        join_saved(head, packets[100:]),
        join_saved(head, packets)[:-len(packets) // 2])

    def brief(slices):
        return [(each["coroutine"], each["instructions"], each["calls"])
                for each in slices]

    whole = brief(traced.answer["slices"])
    for answer, cause in ((damaged, "do not fit"), (overflowed, "overflowed"),
                          (headless, "do not fit"), (cut, "were lost")):
        gap, = answer["gaps"]
        found = brief(answer["slices"])
        before, after = found[:gap["before"]][:-1], found[gap["before"] + 1:]
        assert cause in gap["cause"] and not answer["complete"]
        assert before == whole[:len(before)]
        assert after == whole[len(whole) - len(after):]
        assert bool(before) == (answer is not headless)
        assert bool(after) == (answer is not cut)
    assert damaged["gaps"][0]["bytes"] == third - second


def test_code_in_no_file_is_a_gap_that_spares_what_led_to_it(system_gdb, traced,
                                                             tmp_path):
    """As with a JIT: here the C library is said to be somewhere else."""
    data = bytearray(traced.file.read_bytes())
    path = re.search(rb"/[\w/.-]*/libc\.so", data).start()
    for word in (path - 24, path - 16):
        data[word + 6] = 1
    answer, = decode(system_gdb, tmp_path, data)
    assert {gap["cause"] for gap in answer["gaps"]} == {
        "the code is in no known file"}
    assert answer["gaps"][-1]["before"] > 0
    for each in answer["slices"]:
        assert " ".join(each["calls"]) in " ".join(calls_of(traced.answer))


def test_any_damage_is_survived_and_reported(system_gdb, traced, tmp_path):
    whole = traced.file.read_bytes()
    packets = whole.index(PSB)
    chance = random.Random(1)
    files = []
    for _ in range(12):
        data = bytearray(whole)
        for _ in range(3):
            at = chance.randrange(packets, len(data))
            data[at] ^= chance.randrange(1, 256)
        files.append(data)
    for answer in decode(system_gdb, tmp_path, *files):
        assert "has changed" in answer["warnings"][0] and not answer["complete"]


def test_files_that_cannot_be_used_are_named(system_gdb, traced, tmp_path):
    whole = traced.file.read_bytes()
    cases = {"is not from": b"hello", "cut short": whole[:200],
             "later stplugin": whole[:16] + struct.pack("<Q", 2) + whole[24:],
             "mixture has changed or gone": whole.replace(b"/fixture",
                                                          b"/mixture")}
    for number, data in enumerate(cases.values()):
        (tmp_path / str(number)).write_bytes(data)
    outputs = system_gdb.run(None, *(f"pmu_trace --input {tmp_path}/{number}"
                                     for number in range(len(cases))))
    for message, output in zip(cases, outputs):
        assert message in output


def test_files_that_have_moved_are_found_in_a_target(traced, tmp_path):
    moved = tmp_path / "moved"
    moved.write_bytes(traced.file.read_bytes().replace(b"/fixture",
                                                       b"/mixture"))
    with CallLog(tmp_path) as process:
        answer = tool.json(process.live(), "pmu_trace", "--input", moved)
    assert answer["slices"] == traced.answer["slices"]


def test_stepping_follows_signals_and_waits(system_gdb, tmp_path):
    with CallLog(tmp_path) as process:
        before = process.footprint()
        blocked, _, signalled, few = system_gdb.run(
            process.lean(), f"{STEP} --duration 200ms --switches 9",
            process.send("s"), f"{STEP} --switches 3",
            f"{STEP} --instructions 17")
        handled = int(process.child.stdout.readline())
        assert process.ask("l") == handled and process.footprint() == before
    assert "time ran out" in parse(blocked)["warnings"][1]
    assert parse(few)["instructions"] == 17
    tree, = (each["tree"] for each in parse(signalled)["slices"]
             if each["start"] == "responder")
    names = [call["function"] for call in tree]
    assert names.count("[signal]") == names.count("on_signal") == handled >= 2
    assert (tree[names.index("counted")]["depth"] ==
            tree[names.index("take_signals")]["depth"] + 1)


@pytest.mark.parametrize("job, warning, afterwards", [
    ("c", "about to start a thread or a process", "Breakpoint 1, landmark"),
    ("v", "a signal stopped", "terminated with signal SIGSEGV"),
    ("k", "the program was killed", "Command aborted"),
])
def test_stepping_leaves_to_gdb_what_it_must_see(system_gdb, tmp_path, job,
                                                 warning, afterwards):
    with CallLog(tmp_path, launcher=("prlimit", "--core=0")) as process:
        *_, last = system_gdb.run(
            process.lean(), "break landmark",
            process.send(job + "l"), f"{STEP} --output {tmp_path}/answer",
            "continue")
    answer = json.loads((tmp_path / "answer").read_text())
    assert warning in answer["warnings"][-1] and afterwards in last
    assert "do_job" in calls_of(answer)
    assert job != "v" or calls_of(answer)[-1] == "crash"


def test_ctrl_c_ends_stepping_with_an_answer(gdb, tmp_path):
    commands = [f"source {LOADER}", f"shell touch {tmp_path}/stopped",
                "pmu_trace --source step --duration 20s"]
    with CallLog(tmp_path) as process:
        with subprocess.Popen(gdb.command_line(process.lean(), commands),
                              env=gdb.env, stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, text=True) as child:
            wait_until((tmp_path / "stopped").exists, "GDB to attach")
            wait_until(process.is_blocked, "a step into epoll_wait")
            child.send_signal(signal.SIGINT)
            text = child.stdout.read()
        assert "idle" in text and "ended early: Ctrl-C" in text
        assert process.ask("l") == 0


def test_without_the_hardware_it_names_stepping(system_gdb, tmp_path):
    (tmp_path / "devices").symlink_to("/sys/devices")
    system_gdb.env["STPLUGIN_SYSFS"] = str(tmp_path)
    with CallLog(tmp_path) as process:
        for output in system_gdb.run(process.lean(), "pmu_trace",
                                     "pmu_stat start --trace"):
            assert "no Intel PT" in output and "--source step" in output


def packets_of_a_round(gdb, process):
    """With one PSB, whose time is before that of any real switch."""
    return split_saved(
        trace_round(gdb, process, "psb_period=15").file.read_bytes())[1]


def trace_from_the_shell(process, device):
    device.put(device.AUX_TAIL, bytes(8))
    wait_until(process.is_blocked, "the process to be idle")
    with ThreadPoolExecutor() as pool:
        output = pool.submit(
            tool.run, "--pid", process.pid, "--no-stop", "pmu_trace",
            "--switches", SLICES, "--json", env=device.env)
        device.wait_until_read()
        # The packets begin where GDB had interrupted epoll_wait, which makes
        # the idle coroutine switch to itself. The process must do that again,
        # and just once.
        process.child.send_signal(signal.SIGSTOP)
        wait_until(lambda: process.footprint()["stopped"],
                   "the process to stop")
        process.write("r")
        process.child.send_signal(signal.SIGCONT)
    return parse(output.result())


def test_a_devices_packets_are_named_by_real_breakpoints(system_gdb, tmp_path):
    device = Device(tmp_path, "intel_pt")
    system_gdb.env.update(device.env)
    with CallLog(tmp_path) as process:
        device.write(packets_of_a_round(system_gdb, process))
        lacking, _, output = system_gdb.run(
            process.lean(), "pmu_trace --config psb_period=6",
            process.send("r"),
            f"pmu_trace --switches {SLICES} --config mtc,psb_period=2 --json")
        assert_follows_log(parse(output), process.finish())
        attributes = device.attributes()
        assert_follows_log(trace_from_the_shell(process, device),
                           process.finish())
    assert parse(output)["source"] == "pt" and "lacks that psb" in lacking
    assert attributes == {
        "type": 77, "period": 0, "freq": False, "kernel": False, "configs": [
            1 | 1 << 9 | 1 << 10 | 1 << 11 | 1 << 13 | 9 << 14 | 2 << 24,
            0, 0, 0]}


def test_the_recorder_is_read_at_a_fault_and_from_its_core(system_gdb,
                                                           tmp_path):
    device = Device(tmp_path, "intel_pt")
    system_gdb.env["STPLUGIN_SYSFS"] = device.env["STPLUGIN_SYSFS"]
    with CallLog(tmp_path, env=device.env) as process:
        packets = packets_of_a_round(system_gdb, process)
        started, = system_gdb.json(process.lean(), "pmu_stat start --trace")
        assert started["helper_tid"]
        process.ask("r")
        log = process.ask("?")
        for data, flags in ((bytes(device.RING_SIZE - 999), 0),
                            (packets, device.TRUNCATED)):
            device.write(data, flags)
            device.wait_until_read()
        process.files = set(tmp_path.iterdir())
        *_, output, frame, last = system_gdb.run(
            process.lean(), process.send("v"), "continue", "pmu_trace --json",
            "frame", "continue")
        core = process.kernel_core(send=None)
    assert "crash" in frame and "terminated with signal SIGSEGV" in last
    for answer in (parse(output), tool.json(core, "pmu_trace")):
        assert_follows_log(answer, log)
        assert [gap["cause"] for gap in answer["gaps"]] == [
            "the ring has wrapped", "packets were lost"]


def test_mistakes_are_named(system_gdb):
    cases = {"--input x --switches 1": "does not go with --input",
             "--instructions 5": "needs --source step",
             "--config tsc": "--config takes", "--config mtc=2": "at most 1"}
    outputs = system_gdb.run(None, *(f"pmu_trace {each}" for each in cases))
    for message, output in zip(cases.values(), outputs):
        assert message in output
