"""The `call_log` fixture, saved traces, and a stand-in for an AUX device."""

import dataclasses
import json
from pathlib import Path

from debugger import parse
from workload import Workload

# From call_log.c.
LOGGED = ("dive", "leaf")
STARTS = ("runner", "first_tenant", "second_tenant")
COUNTED = 210


class CallLog(Workload):
    def __init__(self, directory, build="call-log", **options):
        super().__init__(directory, build=build, **options)

    def ask(self, letter):
        self.write(letter)
        answer = json.loads(self.child.stdout.readline())
        if isinstance(answer, list):
            self.child.stdout.readline()  # the job's usual result follows
        return answer

    def finish(self):
        """The log of the calls that were asked for."""
        self.child.stdout.readline()
        return self.ask("?")


# A whole process has more switches than this.
SLICES = 44

STEP = "pmu_trace --source step --duration 50s --json"


@dataclasses.dataclass
class Traced:
    answer: dict
    log: list
    file: Path


def trace_round(gdb, process, config):
    file = process.directory / "saved"
    _, output = gdb.run(
        process.lean(), process.send("r"),
        f"{STEP} --switches {SLICES} --config {config} --save {file}")
    return Traced(parse(output), process.finish(), file)


def as_log(slices):
    """What the fixture would have logged of SLICES."""
    for each in slices:
        tree = each["tree"]
        names = [call["function"] for call in tree]
        if each["start"] not in STARTS or not (
                "leaf" in names or "dive" in names):
            continue
        base = tree[names.index(each["start"])]["depth"]
        yield ["resumed", each["coroutine"],
               sum(call["resumed"] and call["function"] == "dive"
                   for call in tree)]
        yield from ([call["function"], each["coroutine"], call["depth"] - base]
                    for call in tree
                    if call["function"] in LOGGED and not call["resumed"])


def assert_follows_log(answer, log):
    found = list(as_log(answer["slices"]))
    assert len(answer["slices"]) == SLICES and len(found) > 80
    assert found == [entry[:3] for entry in log if entry[0]][:len(found)]
    assert all(each["coroutine"] for each in answer["slices"])
