"""A thousand commands in one GDB leak neither memory nor descriptors."""

import re

import pytest

from commands import COMMANDS
from paths import LOADER
from targets import TIMEOUT

WARM_ROUNDS = 2
ROUNDS = 11

# For each command: less than the smallest allocation, and room for the values
# that st_instances adds to GDB's history.
BYTES_ALLOWED = 30

# Each prints the bytes that malloc has given out.
IN_USE = {
    "python": "python import ctypes as c, gc, sys; gc.collect(); "
              "sys._clear_type_cache(); f = c.CDLL(None).mallinfo2; "
              "f.restype = type('Info', (c.Structure,), {'_fields_': "
              "[('at', c.c_size_t * 10)]}); at = f().at; "
              "print('in use', at[4] + at[7])",
    "guile": "guile (begin (use-modules (system foreign)) (gc) (let* ((shape "
             "(make-list 10 size_t)) (at (parse-c-struct ((pointer->procedure "
             'shape (dynamic-func "mallinfo2" (dynamic-link)) \'())) shape))) '
             '(format #t "in use ~a~%" (+ (list-ref at 4) (list-ref at 7))) '
             "(force-output)))",
}
HELD = "shell echo held $(ls /proc/$PPID/fd /proc/$PPID/task | wc -l) " \
       "$(grep -c ' /' /proc/$PPID/maps)"


def answering(target, out):
    victim, sleeper = target.address("victim"), target.address("sleeper")
    return [
        "nn_coroutines", "nn_coroutines --json", "show_coroutines",
        "show_coroutines --stacks --json", "show_coroutines --group",
        "show_coroutines --function cycle --sort depth",
        f"show_coroutines --output {out}", f"st_bt {sleeper} full", "st_bt 1",
        f"st_bt {sleeper} --json", "st_bt off", "st_info", "st_info --json",
        f"st_apply {sleeper} -- output 1", "st_doctor", "st_doctor --json",
        f"st_export --format folded --output {out}",
        f"st_export --format svg --output {out}", "st_instances",
        "st_instances media::Player --limit 1 --json",
        f"st_refs {victim} --path",
        f"st_export --format core --output {out}.core",
        "pmu_stat read" if target.core else "pmu_stat --help",
        "pmu_list page-faults", "complete st_bt 0x", "st_bt --help",
        "st_memory", "st_memory --json",
        *(f"{watch} --help" if target.core else watch for watch in (
            "st_top --interval 10ms", "st_stalls --duration 60ms")),
    ]


FAILING = [
    "nn_coroutines --max 1", "show_coroutines --function '('",
    "show_coroutines --output /dev/full", "st_bt 999", "st_bt nonsense",
    "st_info now", "st_apply 1 -- nonsense", "st_doctor --fail-on nothing",
    "st_export --output /nowhere/core", "st_instances Nonsense",
    "st_refs 0", "pmu_stat --by nothing", "pmu_record -e nonsense",
    "pmu_trace --input /dev/null", "pmu_list a b", "st_break main 999",
    "st_attach --state nothing 0",
]


@pytest.mark.thorough
def test_a_thousand_commands_leak_nothing(gdb, target_of, tmp_path):
    live, core = (target_of(form, "objects-O0") for form in ("live", "gcore"))
    look = [IN_USE[gdb.kind], HELD]
    script = [f"source {LOADER}", *look]  # the first look itself keeps some
    for target, opening in ((live, []), (core, [f"core-file {core.core}"])):
        commands = answering(target, tmp_path / "out") + FAILING
        script += [*opening, *commands * WARM_ROUNDS, *look,
                   *commands * ROUNDS, *look, "detach"]

    # What lies in a thread's cache would count as in use.
    gdb.env["GLIBC_TUNABLES"] = "glibc.malloc.tcache_count=0"
    gdb.env["PYTHONMALLOC"] = "malloc"
    output = gdb.batch(live, *script, timeout=5 * TIMEOUT).stdout
    _, *in_use = map(int, re.findall(r"in use (\d+)$", output, re.M))
    _, *held = re.findall(r"held (\d+ \d+)$", output, re.M)
    failures = re.findall(
        f"^(?:ERROR: )?(?:{'|'.join(COMMANDS)}): ", output, re.M)
    rounds = 2 * (WARM_ROUNDS + ROUNDS)

    assert {line.split()[0] for line in commands} >= set(COMMANDS)
    assert rounds * len(commands) >= 1000
    assert len(failures) == rounds * len(FAILING)
    assert len(in_use) == len(held) == 4 and held[::2] == held[1::2]
    for before, after in (in_use[:2], in_use[2:]):
        assert after - before < BYTES_ALLOWED * ROUNDS * len(commands)
