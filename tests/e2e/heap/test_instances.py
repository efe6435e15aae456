"""st_instances, against the objects that a fixture says it made and freed."""

import json
import os
import random
import re
import subprocess
from collections import Counter

import pytest

from cores import Core
from debugger import parse
from paths import FIXTURES, SOURCE
from targets import DUMP_SANITIZED
from test_damaged_cores import read_core

CONNECTIONS = {"media::Player", "media::Publisher"}
CODECS = {"Codec"}
OF_THE_LIBRARY = re.compile("std::|__|_error_category$")


def made(target):
    """The last that the fixture said of each object."""
    return {(each["address"], each["class"]): each
            for each in target.truth if each["class"]}.values()


def expected(target, classes, lives=(True, None)):
    return sorted((each["address"], each["class"], each["live"])
                  for each in made(target)
                  if each["class"] in classes and each["live"] in lives)


def found(answer):
    return sorted((int(each["address"], 16), each["class"], each["live"])
                  for each in answer["instances"])


def check_everything(gdb, target):
    resources = {each["class"] for each in made(target)} - CODECS
    cases = {
        "Resource": expected(target, resources),
        "Handler": expected(target, CONNECTIONS),
        "Codec": expected(target, CODECS),
        "Writer": expected(target, {"Duplex"}),
        "Reader --exact": expected(target, {"Reader"}),
        "Queue": expected(target, {"media::Queue<long>",
                                   "media::Queue<char>"}),
        "media::Connection --freed": expected(target, CONNECTIONS,
                                              (True, False)),
    }
    histogram, *answers = gdb.json(
        target, "st_instances",
        *(f"st_instances {case} --limit -1" for case in cases))
    for (case, truth), answer in zip(cases.items(), answers):
        assert truth and found(answer) == truth, case
        assert all(each["inferred"] == (each["live"] is False)
                   for each in answer["instances"])

    counts, sizes = Counter(), Counter()
    for each in made(target):
        if each["live"] is not False:
            counts[each["class"]] += 1
            sizes[each["class"]] += each["size"]
    assert {row["class"]: (row["count"], row["bytes"])
            for row in histogram["classes"]
            if not OF_THE_LIBRARY.search(row["class"])
            } == {name: (counts[name], sizes[name]) for name in counts}
    return answers


@pytest.fixture
def plain(target_of):
    return target_of("live", "objects-O0")


def test_the_answer_is_what_was_made(system_gdb, objects):
    for answer in check_everything(system_gdb, objects):
        assert (answer["complete"], answer["warnings"]) == (True, [])


def test_an_arena_of_several_heaps(system_gdb, target_of):
    check_everything(system_gdb, target_of("live", "objects-O0", "second_heap"))


def test_ten_by_default(system_gdb, plain):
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


@pytest.mark.parametrize("scene, name, warning", [
    ("overflow", "Beyond", "the heap is damaged"),
    ("loop", "media::Player", "list of freed blocks"),
    ("pool", "Pooled", "another allocator"),
])
def test_what_is_in_doubt_is_null(system_gdb, target_of, scene, name, warning):
    target = target_of("live", "objects-O0", scene)
    (answer,) = system_gdb.json(target, f"st_instances {name} --limit -1")
    assert found(answer) == [(address, name, None) for address, _, _ in
                             expected(target, {name})]
    assert answer["instances"] and warning in answer["warnings"][0]


def test_a_hole_between_segments_is_not_the_modules(system_gdb, target_of):
    target = target_of("live", "objects-holes", "hole")
    distance = (target.actor("global")["address"]
                - target.actor("in_hole")["address"])
    assert 0 < distance < 2 << 20
    (answer,) = system_gdb.json(target, "st_instances Codec --limit -1")
    assert found(answer) == expected(target, CODECS)


def test_a_program_without_coroutines(system_gdb, target_of):
    target = target_of("live", "objects-O0", "alone")
    (answer,) = system_gdb.json(target, "st_instances Codec --limit -1")
    assert found(answer) == expected(target, CODECS)
    assert answer["complete"]


def test_without_a_debugger(target_of):
    target = target_of("gcore", "objects-O0")
    listed = read_core(target.core, "st_instances", "Codec --limit -1 --json")
    held = read_core(target.core, "st_refs", target.address("victim"))
    refused = read_core(target.core, "st_instances", "Codec --print 1")
    assert found(parse(listed.stdout)) == expected(target, CODECS)
    assert target.address("sleeper") in held.stdout
    assert "--print needs GDB" in refused.stderr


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


def check_word_filters(cc, launcher, tmp_path):
    subprocess.run(
        [cc, "-O2", "-static", "-I", SOURCE / "src",
         FIXTURES / "inferior/word_filters.c",
         SOURCE / "src/inferior/scan/word_filter.c",
         "-o", tmp_path / "compare"], check=True)
    done = subprocess.run([*launcher, tmp_path / "compare"], text=True,
                          stdout=subprocess.PIPE, check=True)
    if done.stdout == "no vectors\n":
        pytest.skip("this processor lacks AVX2")
    assert int(done.stdout) > 10000


def test_vectors_agree_with_the_portable_sieve(tmp_path):
    check_word_filters("gcc", [], tmp_path)


def test_the_sanitizers_quarantine_is_no_damage(system_gdb, target_of):
    answer, = system_gdb.json(
        target_of("live", "objects-asan-O0", "quarantine",
                  env={"ASAN_OPTIONS": "quarantine_size_mb=8"}),
        "st_instances")
    assert answer["classes"] and "damaged" not in str(answer["warnings"])
