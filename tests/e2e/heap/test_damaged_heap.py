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


def test_random_damage_invents_and_loses_no_object(target_of, tmp_path):
    """Under the sanitizers, which read_core checks, with a cap on time."""
    target = target_of("kernel_core", "objects-O2",
                       env=DUMP_SANITIZED)
    near = [each["address"] for each in made(target)
            if each["class"] in CONNECTIONS]
    for seed in range(int(os.environ.get("SWEEP_ROUNDS", 4))):
        choose = random.Random(seed)
        core = Core(target)
        places = [choose.choice(near) + 8 * choose.randrange(-90, 8)
                  for _ in range(choose.randrange(1, 12))]
        for place in places:
            core.put(place, choose.choice([
                0, 1, 0x61, 2**64 - 1, choose.choice(near),
                choose.getrandbits(16)]))
        path = core.save(tmp_path).core
        listed = found(parse(read_core(
            path, "st_instances", "Handler --freed --limit -1 --json").stdout))
        alive = {each[:2] for each in expected(target, CONNECTIONS)}
        intact = {(each["address"], each["class"]) for each in made(target)
                  if not any(-16 <= place - each["address"] < each["size"]
                             for place in places)} & alive
        assert {each[:2] for each in listed if each[2]} <= alive, seed
        assert intact and intact <= {
            each[:2] for each in listed if each[2] is not False}, seed

        address, _ = min(intact)
        traced = parse(read_core(path, "st_refs",
                                 f"{address:#x} --path --json").stdout)
        assert int(traced["object"]["address"], 16) == address
        for each in traced["references"]:
            assert 0 <= int(each["value"], 16) - address < (
                traced["object"]["size"])


def test_the_sanitizers_quarantine_is_no_damage(system_gdb, target_of):
    target = target_of("live", "objects-asan-O0", "quarantine",
                       env={"ASAN_OPTIONS": "quarantine_size_mb=8"})
    answer, = system_gdb.json(target, "st_instances Handler --limit -1")
    assert found(answer) == expected(target, CONNECTIONS)
    assert "damaged" not in str(answer["warnings"])
