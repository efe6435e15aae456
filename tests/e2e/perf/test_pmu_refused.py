"""Kernels that refuse some of what perf_event_open is asked, or all of it."""

import pytest

import tool
import workload
from builds import preloadable
from debugger import parse
from fragile import filtered
from pmu_checks import assert_faulters, count, event
from workload import Workload

# From each kernel's linux/perf_event.h.
CENTOS_7_9 = {"PERF_FLAGS": "28", "PERF_SIZE": "112"}
LINUX_3_10 = {"PERF_FLAGS": "23", "PERF_SIZE": "96"}


@pytest.fixture(scope="module")
def old_perf(tmp_path_factory):
    directory = tmp_path_factory.mktemp("old_perf")
    return {"LD_PRELOAD": preloadable("old_perf", directory)}


@pytest.mark.parametrize("mode", ["exact", "sample"])
def test_centos_7_counts_and_keeps_a_child_apart(system_gdb, old_perf, tmp_path,
                                                 mode):
    system_gdb.env.update(old_perf, **CENTOS_7_9)
    with Workload(tmp_path) as load:
        answer = count(system_gdb, load, "fc", f"--outside --mode {mode}")
    assert_faulters(answer, load)
    thread, = answer["threads"]
    assert thread["counts"]["page-faults"] < sum(workload.FAULTS) + 100
    assert answer["unattributed"]["page-faults"] >= workload.THREAD_FAULTS


@pytest.mark.parametrize("command", ["pmu_stat", "pmu_record"])
def test_a_kernel_that_is_too_old_is_named(old_perf, ticking, command):
    assert "needs Linux 4.1" in tool.run(
        "--pid", ticking.pid, command, env={**old_perf, **LINUX_3_10}, status=3)


def test_a_term_that_is_too_new_is_named(old_perf, ticking):
    new = "software/config=2,config3=1/"
    answer = parse(tool.run(
        "--pid", ticking.pid, "pmu_stat", "--duration", ".01", "--json", "-e",
        f"{new},page-faults", env={**old_perf, **CENTOS_7_9}))
    assert "Linux 6.3" in event(answer, new)["remedy"]
    assert event(answer, "page-faults")["status"] == "counted"


@pytest.mark.parametrize("command", [
    "pmu_stat", "pmu_stat --mode exact", "pmu_stat -a", "pmu_record"])
def test_a_seccomp_filter_is_named_with_its_cure(ticking, command):
    message = tool.run("--pid", ticking.pid, *command.split(), status=3,
                       launcher=filtered("refuse", "perf_event_open"))
    assert "a seccomp filter refuses perf_event_open" in message
    assert "--cap-add" in message and "--mode sample" not in message


def test_the_list_of_events_names_the_filter():
    text = tool.run("pmu_list", "page-faults",
                    launcher=filtered("refuse", "perf_event_open"))
    assert "not permitted" in text and "seccomp filter" in text


def test_the_kernels_own_refusal_is_not_blamed_on_a_filter(old_perf):
    text = tool.run("pmu_list", "page-faults",
                    env={**old_perf, "PERF_DENIED": "1"})
    assert "lacks the privilege" in text and "seccomp" not in text
