"""st_instances, against the objects that a fixture says it made and freed."""

import json
import re

import pytest

from debugger import parse
from heap_checks import CODECS, check_everything, expected, found
from tool import read_core


@pytest.fixture
def plain(target_of):
    return target_of("live", "objects-O0")


def test_the_answer_is_what_was_made(system_gdb, objects):
    for answer in check_everything(system_gdb, objects):
        assert (answer["complete"], answer["warnings"]) == (True, [])


def test_all_heaps_of_an_arena_are_read(system_gdb, target_of):
    check_everything(system_gdb, target_of("live", "objects-O0", "second_heap"))


def test_ten_are_listed_by_default(system_gdb, plain):
    (text,) = system_gdb.run(plain, "st_instances Resource")
    (answer,) = system_gdb.json(plain, "st_instances Resource")
    assert len(answer["instances"]) == 10 == len(re.findall(r"^\$", text, re.M))
    assert answer["limited"] and not answer["complete"]
    assert "--limit -1 gives all" in text


def test_results_are_typed_values(gdb, plain):
    listed, member, _, hidden, printed, call, write, after = gdb.run(
        plain, "st_instances Server", "output $1->codecs[1].hertz",
        "st_instances Hidden", "whatis $2",
        "st_instances 'Queue<long>' --print 'sizeof($obj->items)' --json",
        "st_instances Server --print '(int) getpid()'",
        "st_instances Server --print '$obj->id = 7'", "output server->id")
    assert f"$1 = (Server *) {plain.address('server')} on the heap" in listed
    assert (member, after) == ("48000", "0")
    assert "(anonymous namespace)::Hidden *" in hidden
    assert [each["value"] for each in parse(printed)["instances"]] == ["24"]
    assert "error: Cannot call functions" in call
    assert "error: Writing to memory" in write


def test_diff_finds_what_leaks(system_gdb, target_of, plain, tmp_path):
    before, some = tmp_path / "before", tmp_path / "some"
    later = target_of("live", "objects-O0", "leak", 5)
    system_gdb.run(plain, f"st_instances --json --output {before}")
    growth, every = system_gdb.json(later, f"st_instances --diff {before}",
                                    "st_instances Duplex")
    size = later.actor("leaked")["size"]
    assert [(row["class"], row["count_change"], row["bytes_change"])
            for row in growth["classes"]] == [("Duplex", 5, 5 * size)]

    some.write_text(json.dumps({**every, "instances": every["instances"][2:]}))
    new, wrong = system_gdb.run(
        later, f"st_instances Duplex --diff {some} --json",
        f"st_instances Duplex --diff {before}")
    assert found(parse(new)) == found(every)[:2]
    assert "has no list of instances" in wrong


def test_a_class_that_cannot_be_found_gets_the_reason(system_gdb, plain):
    misspelt, unknown, not_virtual = system_gdb.run(
        plain, "st_instances publsher", "st_instances Zzzzzzzz",
        "st_instances Plain")
    assert "did you mean media::Publisher?" in misspelt
    assert "there is no class Zzzzzzzz" in unknown
    assert "Plain has no virtual functions" in not_virtual


def test_a_hole_between_segments_is_not_the_modules(system_gdb, target_of):
    target = target_of("live", "objects-holes", "hole")
    distance = (target.actor("global")["address"]
                - target.actor("in_hole")["address"])
    assert 0 < distance < 2 << 20
    (answer,) = system_gdb.json(target, "st_instances Codec --limit -1")
    assert found(answer) == expected(target, CODECS)


def test_objects_are_found_without_coroutines(system_gdb, target_of):
    target = target_of("live", "objects-O0", "alone")
    (answer,) = system_gdb.json(target, "st_instances Codec --limit -1")
    assert found(answer) == expected(target, CODECS)
    assert answer["complete"]


def test_only_print_needs_a_debugger(target_of):
    target = target_of("gcore", "objects-O0")
    listed = read_core(target.core, "st_instances", "Codec --limit -1 --json")
    held = read_core(target.core, "st_refs", target.address("victim"))
    refused = read_core(target.core, "st_instances", "Codec --print 1")
    assert found(parse(listed.stdout)) == expected(target, CODECS)
    assert target.address("sleeper") in held.stdout
    assert "--print needs GDB" in refused.stderr
