"""Real AArch64 kernels, with hardware counters.

The guest's time follows its instructions, so the host's load changes nothing.
"""

import json
import re

import pytest

import builds
import checks
import workload
from guest import Guest
from pmu_checks import event, rows_by_address

# The burners' shares. Their turns take milliseconds, since QEMU may be that
# late with the interrupt for `instructions`.
PLANTED = [100 / 7, 200 / 7, 400 / 7]
HARDWARE = ("cycles", "instructions")
NOBODY = "/usr/bin/setpriv --reuid=65534 --regid=65534 --clear-groups"

# A group that leaves one of the seven counters, so that ours must take turns.
RIVAL = """
perf stat -o /dev/null -e '{r8,r8,r8,r8,r8,r8,r11}' -p $pid sleep 600 &
finally="kill -KILL $! \\$(cat /proc/$!/task/$!/children)"
until [ "$(ls -l /proc/$!/fd | grep -c perf_event)" -ge 7 ]; do sleep .1; done
"""


@pytest.fixture(scope="module", params=["6.1", "5.10", "6.12-16k"])
def each_guest(request, tmp_path_factory):
    if request.param == "6.1":
        yield request.getfixturevalue("guest")
        return
    with Guest(tmp_path_factory.mktemp("guest"), kernel=request.param) as guest:
        yield guest


class Run:
    """A script beside a fixture, whose id is in $pid.

    `ask NAME COMMAND...` keeps the tool's answer, and `jobs LETTERS` has the
    fixture do those once counting has begun. $finally is run at the end.
    """

    def __init__(self, guest, script, scene="burn 80000",
                 build="workload-aarch64",
                 user=""):
        result = guest.run(f"""
            cp $program /tmp/fixture
            [ -e /tmp/stplugin ] || cp $(which stplugin) /tmp
            pid=$(start fixture $user /tmp/fixture {scene})
            trap 'set +e; kill -KILL $pid; eval "$finally"
                  while [ -e /proc/$pid ]; do sleep .01; done' EXIT
            ask() {{
                name=$1
                shift
                $user /tmp/stplugin --pid $pid "$@" --json >$name.json
            }}
            jobs() {{
                (until ls -l /proc/$(pidof stplugin)/fd | grep -q perf_event
                 do sleep .02; done 2>/dev/null
                 sleep .2; printf $1 >/tmp/fixture.in) &
            }}
            {script}""", program=builds.program(build), user=user)
        self.output, self.directory = result.output, result.directory
        truth, _, self.replies = (
            self.directory / "fixture.out").read_text().partition("ready\n")
        self.truth = [json.loads(line) for line in truth.splitlines()]

    def __getitem__(self, name):
        return json.loads((self.directory / f"{name}.json").read_text())

    def rows(self, answer, role):
        return [rows_by_address(answer)[hex(actor["address"])]
                for actor in self.truth if actor["role"] == role]

    def counts(self, answer, role, name):
        return [row["counts"][name] for row in self.rows(answer, role)]

    def assert_planted(self, answer, *names):
        for name in names:
            total = event(answer, name)["count"]
            assert [100 * count / total for count in self.counts(
                answer, "burner", name)] == pytest.approx(PLANTED, abs=3), name


def assert_totals(answer, error=.1):
    """QEMU gives a cycle for each nanosecond, and 8 for each instruction.

    The counters stand still while the kernel takes a sample.
    """
    busy = answer["duration_us"] * 1000
    assert event(answer, "cycles")["count"] == pytest.approx(busy, rel=error)
    assert event(answer, "instructions")["count"] == pytest.approx(
        busy / 8, rel=error)


def test_a_live_process_and_its_core_are_listed(each_guest):
    run = Run(each_guest, """
        while grep -q running /proc/$pid/task/*/status; do sleep .05; done
        ask live show_coroutines --stacks
        echo /tmp/core.%p >/proc/sys/kernel/core_pattern
        finally='rm /tmp/core.$pid; echo core >/proc/sys/kernel/core_pattern'
        kill -ABRT $pid
        while [ -e /proc/$pid ]; do sleep .05; done
        stplugin --core /tmp/core.$pid show_coroutines --stacks --json \\
            >core.json""", "threads", "tls-aarch64")
    checks.check_listing(run["live"], run.truth)
    checks.check_listing(run["core"], run.truth)


def test_the_brief_stop_loses_no_signal(guest):
    run = Run(guest, """
        (sent=0
         until [ -e /tmp/enough ]; do kill -34 $pid; sent=$((sent + 1)); done
         echo $sent >sent.json) &
        finally='rm /tmp/enough'
        for round in 1 2 3; do ask count nn_coroutines; done
        touch /tmp/enough
        wait $!
        printf wn >/tmp/fixture.in
        until [ $(sed '1,/^ready/d' /tmp/fixture.out | wc -l) = 2 ]
        do sleep .1
        done""", "tick")
    assert run["count"]["total"] == checks.total(run.truth)
    assert int(run.replies.split()[1]) == run["sent"] > 100


@pytest.mark.parametrize("mode", ["exact", "sample"])
def test_each_coroutine_gets_its_cycles_and_instructions(each_guest, mode):
    run = Run(each_guest, f"ask stat pmu_stat --duration 1s --mode {mode}")
    answer = run["stat"]
    assert (answer["mode"], answer["warnings"]) == (mode, [])
    run.assert_planted(answer, "task-clock", *HARDWARE)
    assert_totals(answer)


def test_samples_of_cycles_have_whole_stacks(each_guest):
    run = Run(each_guest, "ask record pmu_record -e cycles --duration 1s "
                          "--stack-size 2048")
    answer = run["record"]
    samples = [row["samples"] for row in run.rows(answer, "burner")]
    assert [100 * each / sum(samples) for each in samples] == pytest.approx(
        PLANTED, abs=3)
    assert [frame["function"] for frame in answer["stacks"][0]["frames"]] == [
        "burn", "burner"]


def test_more_events_than_counters_take_turns(guest):
    names = [*HARDWARE, "r11", "r011", "r0011", "r00011", "r8", "r08", "r008"]
    # Each event is sampled only part of the time, so it needs a long window.
    run = Run(guest, f"ask stat pmu_stat --duration 10s -e {','.join(names)}")
    answer = run["stat"]
    assert answer["mode"] == "sample"
    assert min(each["running_percent"] for each in answer["events"]) < 90
    run.assert_planted(answer, *names)
    assert_totals(answer, .25)


@pytest.mark.parametrize("option", ["", "--mode exact"])
def test_exact_mode_is_given_up_when_its_counters_take_turns(guest, option):
    run = Run(guest, f"""{RIVAL}
        jobs ff
        ask stat pmu_stat --duration 2s {option} \\
            -e page-faults,cycles,instructions""", "burn 10000")
    answer = run["stat"]
    assert run.counts(answer, "burner", "page-faults") == [0, 0, 0]
    assert run.counts(answer, "faulter", "page-faults") == [
        2 * each for each in workload.FAULTS]
    assert answer["mode"] == "sample" and not answer["complete"]
    assert "counters are shared" in answer["warnings"][0]
    assert event(answer, "cycles")["running_percent"] < 70
    assert_totals(answer, .25)


def test_a_lowered_limit_on_samples_is_kept_to(guest):
    run = Run(guest, """
        limit=/proc/sys/kernel/perf_event_max_sample_rate
        finally="echo $(cat $limit) >$limit"
        echo 750 >$limit
        ask stat pmu_stat --duration 3s --mode sample
        ask record pmu_record --duration 1s --stack-size 2048
        ask fast pmu_record -F 999 || true""")
    for answer in (run["stat"], run["record"]):
        assert "perf_event_max_sample_rate is 750" in answer["warnings"][-1]
    run.assert_planted(run["stat"], "task-clock", "cycles")
    assert_totals(run["stat"])
    assert run["record"]["samples"] == pytest.approx(250, rel=.1)
    assert "above 750" in run.output


@pytest.mark.parametrize("paranoid", [2, 3])
def test_the_capability_that_is_advised_is_enough(guest, paranoid):
    def count(capability):
        grant = capability and (f" --inh-caps=+{capability}"
                                f" --ambient-caps=+{capability}")
        return event(Run(guest, f"""
            level=/proc/sys/kernel/perf_event_paranoid
            finally="echo $(cat $level) >$level"
            echo {paranoid} >$level
            ask stat pmu_stat --duration .05 -e cs""", "tick",
                         user=NOBODY + grant)["stat"], "cs")

    advised, = re.findall(r"CAP_(\w+)", count("")["remedy"])
    assert count(advised.lower())["count"] > 0
    assert advised == "PERFMON" or count("perfmon")["count"] is None


def test_a_child_is_kept_apart(each_guest):
    run = Run(each_guest, """
        jobs c
        ask stat pmu_stat --duration 1s -e page-faults""", "tick")
    thread, = run["stat"]["threads"]
    assert run.replies == "7\n" and thread["counts"]["page-faults"] < 100
