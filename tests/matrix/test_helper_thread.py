"""The helper thread under old glibcs, and on AArch64."""

import json
import re
import subprocess

import pytest

import builds
import workload
from builds import preloadable
from debugger import Gdb, parse
from fragile import Fragile
from old_glibc import under_glibc
from paths import AGENT, FIXTURES
from pmu_checks import rows_by_address
from st_patches import portable
from step_signals import BRIEF, sweep
from workload import Workload

builds.BUILDS["fragile-aarch64"] = builds.Build(
    sources=builds.FRAGILE, edits=(portable,),
    cc="aarch64-linux-gnu-gcc", afterwards=(
        "aarch64-linux-gnu-gcc -D_GNU_SOURCE -shared -fPIC "
        f"-o signal_at_step.so {FIXTURES}/perf/signal_at_step.c"))


def test_the_agent_needs_only_glibc_2_17():
    listing = subprocess.check_output(["readelf", "-V", AGENT], text=True)
    assert max(int(minor) for minor in
               re.findall(r"GLIBC_2\.(\d+)", listing)) <= 17


@pytest.mark.parametrize("version", ["2.17", "2.28", "2.34", "2.39"])
def test_it_counts_in_a_program_without_libdl(tmp_path, version):
    build = under_glibc(version, builds.WORKLOAD, "-pthread -lrt")
    with Workload(tmp_path, build=build) as load:
        before = load.footprint()
        assert not any("libdl" in line for line in before["mappings"])
        text, = load.windows(Gdb("python"), "f", "pmu_stat --json")
        assert load.answers(2) == [0, 0]
        Gdb("python").run(load.lean(), "pmu_stat stop")
        assert load.footprint() == before
    answer = parse(text)
    rows = rows_by_address(answer)
    assert answer["helper_tid"], answer["why_outside"]
    assert [rows[each]["counts"]["page-faults"]
            for each in load.addresses("faulter")] == workload.FAULTS


@pytest.mark.parametrize("version", ["2.17", "2.28"])
def test_a_program_under_an_old_glibc_survives_gdb(tmp_path, version):
    """Its loader has probes, at each of which GDB has a breakpoint."""
    build = under_glibc(version, builds.FRAGILE, "-pthread -ldl")
    gdb = Gdb("python")
    assert "helper thread" in sweep(
        gdb, preloadable("signal_at_step", tmp_path),
        lambda: Fragile(tmp_path, "idle", build=build), BRIEF, "SIGKILL", 7)
    with Fragile(tmp_path, "idle", build=build) as process:
        *_, libraries, _, _, stop = gdb.run(
            process.lean(), BRIEF, "pmu_stat start", "info sharedlibrary",
            "tcatch load libm", process.send("o"), "continue")
    assert AGENT.name in libraries
    assert "Inferior loaded" in stop and "Corrupted" not in stop


# What must be as it was, and then two jobs: a dlopen, and a count of signals.
IN_GUEST = r"""
look() {
    cat /proc/$pid/task/$pid/status | grep -E '^(SigPnd|ShdPnd|SigBlk)'
    ls /proc/$pid/fd
}
ask() {
    lines=$(($(wc -l </tmp/it.out) + 2))
    printf on >/tmp/it.in
    for try in $(seq 400); do
        [ $(wc -l </tmp/it.out) != $lines ] || break
        sleep 0.05
    done
    [ "$(tail -n 2 /tmp/it.out | tr -d '\n')" = 10 ]
}
lean() {
    stgdb -iex 'set auto-solib-add off' -p $pid "$@"
}
"""


@pytest.mark.parametrize("scene", ["idle", "busy"])
def test_it_counts_on_aarch64(guest, scene):
    result = guest.run(IN_GUEST + """
        pid=$(start it $PROGRAM $SCENE)
        look >before
        lean -ex 'pmu_stat --duration .2 -e instructions --json --output answer'
        ask
        look >after
        grep -c agent /proc/$pid/maps >mapped || true
        kill -9 $pid
        """, PROGRAM=builds.program("fragile-aarch64"), SCENE=scene)
    before, after, mapped, text = (
        (result.directory / name).read_text()
        for name in ("before", "after", "mapped", "answer"))
    answer = json.loads(text)
    assert answer["helper_tid"], answer["why_outside"]
    assert after == before and mapped == "0\n"
    assert any(row["start"] == "worker" and row["counts"]["instructions"]
               for row in answer["coroutines"])


def test_a_program_on_aarch64_survives_gdbs_death(guest):
    """GDB is killed in the stub: as it starts, in dlopen, and later."""
    program = builds.program("fragile-aarch64")
    script = """
        for step in 8 20 45; do
            pid=$(start it $PROGRAM idle)
            look >before
            (export SIGNAL_AT_STEP="$step 9 0" LD_PRELOAD=$LIBRARY
             lean -ex 'cd /.' -ex "$COMMAND" 2>&1 | cat >output)
            grep -q 'in sample mode' output && echo "$step is too late"
            ask
            look | cmp - before
            grep -q agent /proc/$pid/maps && echo loaded
            kill -9 $pid
        done
        """
    result = guest.run(IN_GUEST + script, PROGRAM=program, COMMAND=BRIEF,
                       LIBRARY=program.with_name("signal_at_step.so"))
    assert "too late" not in result.output and "loaded" in result.output
