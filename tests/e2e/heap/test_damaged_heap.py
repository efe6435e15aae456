"""st_instances and st_refs on heaps that are damaged, or only look so."""

import os
import random

import pytest

from cores import Core
from debugger import parse
from heap_checks import CONNECTIONS, expected, found, made
from targets import DUMP_SANITIZED
from tool import read_core


@pytest.mark.parametrize("scene, name, warning", [
    ("overflow", "Beyond", "the heap is damaged"),
    ("loop", "media::Player", "list of freed blocks"),
    ("pool", "Pooled", "another allocator"),
])
def test_an_object_in_doubt_is_neither_live_nor_freed(system_gdb, target_of,
                                                      scene, name, warning):
    target = target_of("live", "objects-O0", scene)
    (answer,) = system_gdb.json(target, f"st_instances {name} --limit -1")
    assert found(answer) == [(address, name, None) for address, _, _ in
                             expected(target, {name})]
    assert answer["instances"] and warning in answer["warnings"][0]


def test_random_damage_harms_nothing(target_of, tmp_path):
    """Under the sanitizers, which read_core checks, with a cap on time."""
    target = target_of("kernel_core", "objects-O2",
                       env=DUMP_SANITIZED)
    near = [each["address"] for each in made(target)
            if each["class"] in CONNECTIONS]
    for seed in range(int(os.environ.get("SWEEP_ROUNDS", 4))):
        choose = random.Random(seed)
        core = Core(target)
        for _ in range(choose.randrange(1, 12)):
            core.put(choose.choice(near) + 8 * choose.randrange(-90, 8),
                     choose.choice([0, 1, 0x61, 2**64 - 1, choose.choice(near),
                                    choose.getrandbits(16)]))
        path = core.save(tmp_path).core
        counted = read_core(path, "st_instances", "--freed --json")
        traced = read_core(path, "st_refs", f"{choose.choice(near):#x} --path")
        assert parse(counted.stdout)["classes"] and traced.stdout


def test_the_sanitizers_quarantine_is_no_damage(system_gdb, target_of):
    answer, = system_gdb.json(
        target_of("live", "objects-asan-O0", "quarantine",
                  env={"ASAN_OPTIONS": "quarantine_size_mb=8"}),
        "st_instances")
    assert answer["classes"] and "damaged" not in str(answer["warnings"])
