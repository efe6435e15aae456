"""The pmu commands on many threads, and with few descriptors."""

import os
import resource
import subprocess

import pytest

import tool
from debugger import parse
from paths import LOADER
from pmu_checks import rows_by_address
from privileges import need_perf
from targets import TIMEOUT
from workload import Workload

# From many_threads.c.
FAULTS, SWITCHES = 20, 5

THREADS = 100
ONE_EVENT = ["-e", "page-faults", "--duration", "0.3"]

# For one event: a descriptor for it and one for new threads, in each place.
NEEDED = 2 * (THREADS + 1) * os.sysconf("SC_NPROCESSORS_ONLN")


def with_limit(soft, hard=None):
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if most < 2 * NEEDED + 1024:
        pytest.skip(f"only root can raise the limit of {most} open files")
    return ["prlimit", f"--nofile={soft}:{hard or most}"]


def many_threads(directory, *arguments, **options):
    return Workload(directory, "idle", *arguments, build="many-threads",
                    **options)


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    with many_threads(tmp_path_factory.mktemp("crowd"), 0, THREADS) as load:
        yield load


@pytest.mark.parametrize("where", ["", "--outside"])
def test_every_scheduler_is_followed(system_gdb, tmp_path, where):
    need_perf(privileged=True)  # to lock a buffer for each
    with many_threads(tmp_path, 70) as load:
        answer = parse(*load.windows(
            system_gdb, "f",
            f"pmu_stat -e page-faults --mode exact --json {where}"))
    rows = [rows_by_address(answer)[each] for each in load.addresses("worker")]
    assert [(row["counts"]["page-faults"], row["switches"])
            for row in rows] == [(FAULTS, SWITCHES)] * 70


def test_a_scheduler_that_begins_later_is_not_called_exact(system_gdb,
                                                           tmp_path):
    with many_threads(tmp_path, 1) as load:
        answer = parse(*load.windows(
            system_gdb, "tf", "pmu_stat -e page-faults --mode exact --json"))
    assert any("began after" in each for each in answer["warnings"])


@pytest.mark.parametrize("command", ["pmu_stat", "pmu_record"])
def test_the_soft_limit_is_no_obstacle(crowd, command):
    answer = parse(tool.run("--pid", crowd.pid, command, *ONE_EVENT, "--json",
                            launcher=with_limit(128)))
    assert answer["complete"] and answer["duration_us"] >= 300000
    assert not [each for each in answer["warnings"] if "exit" in each]


@pytest.mark.parametrize("command", ["pmu_stat", "pmu_record"])
def test_the_hard_limit_is_named(crowd, command):
    assert f"the hard limit of {NEEDED} open files" in tool.run(
        "--pid", crowd.pid, command, *ONE_EVENT, status=3,
        launcher=with_limit(NEEDED, NEEDED))


def test_what_the_limit_leaves_out_is_named(crowd):
    limit = NEEDED * 5 // 4 + 64
    answer = parse(tool.run("--pid", crowd.pid, "pmu_stat", *ONE_EVENT,
                            "--json", launcher=with_limit(limit, limit)))
    assert len(answer["threads"]) == THREADS + 1
    assert f"hard limit of {limit} open files" in answer["warnings"][0]


def test_gdb_can_still_open_files(gdb, crowd, tmp_path):
    output = subprocess.check_output(
        [*with_limit(128), *gdb.command_line(crowd.lean(), [
            f"source {LOADER}", "pmu_stat start --outside -e page-faults",
            "pipe echo through\\n | cat",
            f"pmu_stat stop --json --output {tmp_path}/answer"])],
        env=gdb.env, text=True, stderr=subprocess.STDOUT, timeout=TIMEOUT)
    assert "through\n" in output
    assert len(parse((tmp_path / "answer").read_text())["threads"]) > THREADS


def test_the_programs_own_limit_moves_the_counting_outside(system_gdb,
                                                           tmp_path):
    with many_threads(tmp_path, 1, THREADS,
                      launcher=with_limit(128, 128)) as load:
        answer = parse(*load.windows(
            system_gdb, "f", "pmu_stat -e page-faults --mode exact --json"))
    assert "the program's limit on open files" in answer["why_outside"]
    worker = rows_by_address(answer)[load.addresses("worker")[0]]
    assert worker["counts"]["page-faults"] == FAULTS
