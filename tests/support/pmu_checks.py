"""Runs pmu_stat on the workload fixture, and checks what it has counted."""

import re
from pathlib import Path

import workload
from debugger import parse
from targets import wait_until


def retry_longer(attempt, is_enough, least=0.15):
    """ATTEMPT(seconds), and again for longer if the machine was too busy."""
    for seconds in (least, 2, 15):
        if is_enough(result := attempt(seconds)):
            break
    return result


def rows_by_address(answer):
    return {row["address"]: row for row in answer["coroutines"]}


def event(answer, name):
    return next(each for each in answer["events"] if each["name"] == name)


def count(gdb, load, jobs, options=""):
    return parse(*load.windows(gdb, jobs, f"pmu_stat {options} --json"))


def count_faults_by_the_clock(gdb, load, options=""):
    def attempt(seconds):
        _, output = gdb.run(load.lean(), load.send("f"),
                            f"pmu_stat --duration {seconds} {options} --json")
        load.answers(1)
        return parse(output)

    def has_finished(answer):
        row = rows_by_address(answer).get(load.addresses("faulter")[-1])
        return row and row["state"] == "cond_wait" and (
            row["counts"]["page-faults"] >= workload.FAULTS[-1])

    return retry_longer(attempt, has_finished)


def assert_faulters(answer, load):
    rows = [rows_by_address(answer)[each] for each in load.addresses("faulter")]
    assert [row["counts"]["page-faults"] for row in rows] == workload.FAULTS
    assert [row["switches"] for row in rows] == (
        workload.SWITCHES if answer["mode"] == "exact" else [None] * 3)


def wait_for_a_tick(pid, helper):
    """Each tenth of a second the helper wakes, and updates its table."""
    def sleeps():
        status = Path(f"/proc/{pid}/task/{helper}/status").read_text()
        return int(re.search(r"\svoluntary_ctxt_switches:(.*)", status)[1])

    before = sleeps()
    wait_until(lambda: sleeps() >= before + 2, "the helper's tick")


def faults(answer, load):
    return [rows_by_address(answer)[each]["counts"]["page-faults"]
            for each in load.addresses("faulter")]
