"""pmu_list, against what perf says of the same machine."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from debugger import parse
from privileges import NOBODY
from targets import TIMEOUT


def perf(*arguments, **options):
    return subprocess.run(
        ["perf", *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        text=True, timeout=TIMEOUT, cwd="/",
        env={**os.environ, "LC_ALL": "C"}, **options).stdout


def has_count(output):
    return bool(re.search(r"^([\d.]+|<not counted>),", output, re.M))


def perf_counts(name, **options):
    return has_count(perf("stat", "-x,", "-e", name, "true", **options))


def by_name(answer):
    return {event["name"]: event for event in answer["events"]}


def test_encodings_and_support_are_as_perf_finds_them(system_gdb):
    answer, = system_gdb.json(None, "pmu_list")
    events = [event for event in answer["events"]
              if event["kind"] in ("software", "hardware", "cache")
              or event["name"] == "msr/tsc/"]
    assert {"cycles", "task-clock", "LLC-loads"} <= by_name(answer).keys()
    for event in events:
        output = perf("stat", "-vv", "-x,", "-e", event["name"], "true")
        attribute = output.split("perf_event_attr:")[1].split("----")[0]
        fields = dict(re.findall(r"^  (\w+) +(\w+)", attribute, re.M))
        assert event["type"] == int(fields.get("type", "0")), event
        assert int(event["config"], 0) == int(fields.get("config", "0"), 0)
        assert bool(event["supported"]) == has_count(output), event


def test_tracepoints_are_those_of_tracefs(system_gdb):
    script = ("cd /sys/kernel; [ -d tracing/events ] || "
              "mount -t tracefs none tracing; ls tracing/events/sched/*/id")
    listed = subprocess.run(["unshare", "-m", "sh", "-c", script], text=True,
                            capture_output=True, timeout=TIMEOUT)
    if listed.returncode:
        pytest.skip("mounting tracefs in a namespace needs CAP_SYS_ADMIN")
    names = {"sched:" + path.split("/")[-2] for path in listed.stdout.split()}
    mounts = Path("/proc/self/mounts").read_text()
    answer, = system_gdb.json(None, "pmu_list SCHED:*")
    assert by_name(answer).keys() == names
    assert all(event["permitted"] for event in answer["events"])
    text, = system_gdb.run(None, "pmu_list")
    assert re.search(rf"sched:\* +available +{len(names)} events", text)
    assert "sched_switch" not in text
    assert Path("/proc/self/mounts").read_text() == mounts


def test_a_pattern_is_a_substring_or_a_glob(gdb):
    part, glob, group = gdb.json(
        None, "pmu_list OR-FAULT", "pmu_list *-CLOCK", "pmu_list ddrc_*")
    assert by_name(part).keys() == {"minor-faults", "major-faults"}
    assert by_name(glob).keys() == {"task-clock", "cpu-clock"}
    assert [metric["name"] for metric in group["metrics"]] == [
        "ddrc_read_bandwidth", "ddrc_write_bandwidth"]
    assert "No event or metric matches" in gdb.run(None, "pmu_list zzz")[0]
    assert "unexpected argument" in gdb.failure(None, "pmu_list a b")


def test_an_ordinary_user_is_told_what_to_do(system_gdb):
    commands, user = [], {}
    if os.getuid() == 0:
        # After loading, since that user may be unable to read the build.
        commands = ["pmu_list --help",
                    f"python import os; os.setgroups([]); "
                    f"os.setgid({NOBODY}); os.setuid({NOBODY})"]
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
    *_, text, output = system_gdb.run(
        None, *commands, "pmu_list", "pmu_list --json")
    answer = parse(output)
    if perf_counts("page-faults:k", **user):
        status = "available"
    elif perf_counts("page-faults:u", **user):
        status = "user mode only"
    else:
        status = "not permitted"
    assert by_name(answer)["page-faults"]["status"] == status
    assert re.search(f"page-faults +{status}", text)
    assert status == "available" or text.count("CAP_PERFMON") == 1
    if "sched:sched_switch" not in by_name(answer):
        assert not answer["complete"]
        assert "may not read tracefs; run as root" in answer["warnings"][0]


def test_devices_come_from_sysfs(system_gdb, tmp_path):
    """The kernel's software events stand in for those of a made-up device."""
    device = tmp_path / "bus/event_source/devices/made_up0"
    (device / "events").mkdir(parents=True)
    (device / "type").write_text("1\n")
    (device / "events/faults").write_text("config=2\n")
    (device / "events/faults.unit").write_text("pages\n")
    (device / "events/none").write_text("config=0xfff\n")
    system_gdb.env["STPLUGIN_SYSFS"] = str(tmp_path)
    answer, = system_gdb.json(None, "pmu_list made_up")
    faults, none = answer["events"]
    assert (faults["name"], faults["kind"]) == ("made_up0/faults/", "device")
    assert bool(faults["supported"]) == perf_counts("page-faults")
    assert not none["supported"]


def test_the_cpus_own_events_come_from_libpfm(system_gdb):
    if os.uname().machine != "x86_64":
        pytest.skip("libpfm4 has Intel's tables only on x86")
    system_gdb.env["LIBPFM_FORCE_PMU"] = "skl"
    answer, = system_gdb.json(None, "pmu_list inst_retired")
    event = by_name(answer)["skl::INST_RETIRED:ANY_P"]
    assert event["kind"] == "native"
    assert "instructions" in event["description"]
