"""pmu_record with Arm SPE, on a made-up device. perf checks the decoding."""

import collections
import random
import re
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from call_log import CallLog
from debugger import parse
from fake_aux_device import Device
from targets import TIMEOUT
from trace_packets import spe_packet as packet

RECORD = "pmu_record -e arm_spe_0/load_filter=1/"
PERF_EVENTS = {
    "EXCEPTION-GEN": "exception", "RETIRED": "retired",
    "L1D-ACCESS": "l1d_access", "L1D-REFILL": "l1d_miss",
    "TLB-ACCESS": "tlb_access", "TLB-REFILL": "tlb_walk",
    "NOT-TAKEN": "not_taken", "MISPRED": "mispredicted",
    "LLC-ACCESS": "llc_access", "LLC-REFILL": "llc_miss",
    "REMOTE-ACCESS": "remote_access", "ALIGNMENT": "misaligned",
    "SVE-PARTIAL-PRED": "partial_predicate",
    "SVE-EMPTY-PRED": "empty_predicate"}
PERF_FIELDS = {
    r"PC (\w+)": "pc", r"TGT (\w+)": "branch_target",
    r"VA (\w+)": "virtual_address", r"PA (\w+)": "physical_address",
    r"LAT (\d+) TOT": "latency", r"LAT (\d+) ISSUE": "issue_latency",
    r"LAT (\d+) XLAT": "translation_latency", r"CONTEXT (\w+)": "context",
    r"DATA-SOURCE (\d+)": "data_source", r"TS (\d+)": "timestamp"}
PERF_OPERATIONS = {"LD": "load", "ST": "store", "B": "branch", "OTHER": "other"}


@pytest.fixture
def device(system_gdb, tmp_path):
    made = Device(tmp_path, "arm_spe_0")
    system_gdb.env.update(made.env)
    return made


def load_record(pc, address, latency, events, time):
    return b"".join([packet(0xb0, pc | 1 << 63), packet(0x49, 0),
                     packet(0x52, events), packet(0x98, latency),
                     packet(0xb2, address), packet(0x71, time)])


def random_record(chance):
    bits = chance.getrandbits
    optional = [
        packet(0xb1, bits(47)), packet(0xb2, bits(47)),
        packet(0xb3, bits(48) | 1 << 63), packet(0x98, bits(12)),
        packet(0x99, bits(12)), b"\x20" + packet(0x9a, bits(12)),
        b"\x21" + packet(0x98, bits(12)), packet(0x9e, bits(12)),
        packet(0x64, bits(32)), packet(0x48 + chance.randrange(3), bits(1)),
        chance.choice([packet(0x43, bits(8)), packet(0x53, bits(16))]),
        chance.choice([packet(0x42, bits(8)), packet(0x52, bits(16)),
                       packet(0x62, bits(32)), packet(0x72, bits(64))]),
        bytes(chance.randrange(9))]
    return b"".join([
        packet(0xb0, bits(47) | 1 << 63),
        *chance.sample(optional, chance.randrange(len(optional) + 1)),
        chance.choice([b"\x01", packet(0x71, bits(60))])])


def perf_dump(data):
    """What perf says of each packet of DATA, in a stream for a pipe."""
    data += bytes(-len(data) % 8)
    attr = struct.pack("IIQQQ", 77, 128, 0, 1, 0x10087).ljust(128, b"\0")
    stream = b"".join([
        b"PERFILE2", struct.pack("Q", 16),
        struct.pack("IHH", 64, 0, 144), attr, struct.pack("Q", 1),
        struct.pack("IHHIIQQ", 70, 0, 32, 4, 0, 77, 0),
        struct.pack("IHHQQQIIII", 71, 0, 48, len(data), 0, 0, 0, 1, 0, 0),
        data])
    done = subprocess.run(["perf", "report", "-D", "-i", "-"], input=stream,
                          capture_output=True, timeout=TIMEOUT)
    return re.findall(r"^\.  [0-9a-f]{8}: (?: [0-9a-f]{2})+ +(\S.*)",
                      done.stdout.decode().partition("ARM SPE data")[2], re.M)


def perf_records(data):
    record = {"events": []}
    for line in perf_dump(data):
        word, *rest = line.split()
        for pattern, key in PERF_FIELDS.items():
            if match := re.match(pattern, line):
                record[key] = int(match[1], 0)
        if word == "EV":
            record["events"] = [PERF_EVENTS[name] for name in rest]
        if word in PERF_OPERATIONS:
            record["operation"] = PERF_OPERATIONS[word]
        if word in ("END", "TS"):
            yield record
            record = {"events": []}


def present(fields):
    return {key: int(value, 16) if str(value).startswith("0x") else value
            for key, value in fields.items() if value is not None}


def test_records_are_decoded_as_perf_does(system_gdb, device, tmp_path):
    chance = random.Random(8)
    data = b"".join(random_record(chance) for _ in range(500))
    device.write(data)
    with CallLog(tmp_path) as process:
        answer, = system_gdb.json(process.lean(),
                                  f"{RECORD} --raw --duration .05")
    assert answer["samples"] == 500
    assert [present(each["fields"]) for each in answer["raw"]] == list(
        perf_records(data))


def test_samples_go_to_functions_addresses_and_coroutines(system_gdb, device,
                                                          tmp_path):
    """The times are the fixture's own, and the switches are real."""
    def sample(process, pcs):
        try:
            log = [entry for entry in process.finish() if entry[0] in pcs]
            device.write(b"".join(
                load_record(pcs[name], 0x1000 * depth, 10 * depth,
                            0x20a if name == "leaf" else 0x2, time)
                for name, _, depth, time in log))
            return log
        finally:
            process.ask("l")

    with CallLog(tmp_path) as process, ThreadPoolExecutor() as pool:
        pcs = dict(zip(("leaf", "dive"), process.ask("a")))
        sampling = pool.submit(sample, process, pcs)
        system_gdb.run(
            process.lean(), "break landmark", process.send("r"),
            f"{RECORD} --duration 50s --raw --json --output {tmp_path}/answer")
        log = sampling.result()
        text, = system_gdb.run(process.lean(), f"{RECORD} --duration .05")
    answer = parse((tmp_path / "answer").read_text())
    assert [(each["function"], each["coroutine"]) for each in answer["raw"]
            ] == [(name, coroutine) for name, coroutine, _, _ in log]
    assert {row["address"]: row["samples"] for row in answer["coroutines"]} == (
        collections.Counter(entry[1] for entry in log))
    assert {(row["address"], row["samples"], row["mean_latency"])
            for row in answer["spe"]["data_addresses"]} == {
        (hex(0x1000 * depth), count, 10 * depth) for depth, count in
        collections.Counter(entry[2] for entry in log).items()}
    leaves = sum(entry[0] == "leaf" for entry in log)
    assert {row["function"]: row["events"]["llc_miss"] for row in
            answer["spe"]["functions"]} == {"leaf": leaves, "dive": 0}
    assert re.search(rf"^ +{leaves} +\d+ +50 +{leaves} +{leaves} .* leaf$",
                     text, re.M)


def test_lost_records_are_reported(system_gdb, device, tmp_path):
    record = load_record(0x1000, 0x2000, 5, 2, 1)
    device.write(record + record[:11], device.TRUNCATED)
    device.write(record)
    with CallLog(tmp_path) as process:
        answer, = system_gdb.json(process.lean(), f"{RECORD} --duration .05")
    assert answer["samples"] == 2 and answer["lost"] and not answer["complete"]
    assert "1 damaged and 1 gap" in answer["warnings"][0]


def test_collisions_are_reported_and_cost_no_record(system_gdb, device,
                                                    tmp_path):
    record = load_record(0x1000, 0x2000, 5, 2, 1)
    device.write(record, device.COLLISION)
    device.write(record)
    with CallLog(tmp_path) as process:
        answer, = system_gdb.json(process.lean(), f"{RECORD} --duration .05")
    assert (answer["samples"], answer["lost"]) == (2, 1)
    warning, = answer["warnings"]
    assert "dropped at least 1 sample," in warning and not answer["complete"]


@pytest.mark.parametrize("privileged", [True, False])
def test_the_attributes_follow_sysfs(system_gdb, device, tmp_path, privileged):
    if not privileged:
        system_gdb.env["AUX_UNPRIVILEGED"] = "1"
    with CallLog(tmp_path) as process:
        answer, = system_gdb.json(
            process.lean(), "pmu_record --duration .05 -c 4096 -e arm_spe_0/"
            "store_filter=1,jitter=1,event_filter=0x28,min_latency=64,"
            "inv_event_filter=0x80/")
    assert device.attributes() == {
        "type": 77, "period": 4096, "freq": False, "kernel": privileged,
        "configs": [1 | privileged << 1 | 1 << 16 | 1 << 34, 0x28, 64, 0x80]}
    assert any("CAP_PERFMON" in each
               for each in answer["warnings"]) != privileged


def test_mistakes_and_a_missing_device_are_named(system_gdb, device):
    cases = {f"{RECORD} -c 100": "-c 1024 or more", f"{RECORD} -F 9": "of -c",
             f"{RECORD},cs": "no other event",
             "pmu_record -e arm_spe_0/nonsense/": "no event or term",
             "pmu_record -e arm_spe_1/jitter/": "no device arm_spe_1"}
    for message, output in zip(cases.values(), system_gdb.run(None, *cases)):
        assert message in output
