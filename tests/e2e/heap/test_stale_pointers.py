"""Stale words in memory that is in use are not given as objects or holders."""

import re

import pytest

import tool


@pytest.fixture(params=["stale-pointers", "stale-pointers-asan"])
def target(request, target_of):
    return target_of("live", request.param)


def addresses(target, *roles):
    return {each["address"] for each in target.truth if each["role"] in roles}


def test_only_real_objects_are_sure(system_gdb, target):
    histogram, listing = system_gdb.json(
        target, "st_instances", "st_instances Item --limit -1")
    lives = {int(each["address"], 16): each["live"]
             for each in listing["instances"]}
    sure = addresses(target, "sure", "held", "leaked")

    assert {address for address, live in lives.items() if live} == sure
    assert addresses(target, "real") <= set(lives)
    assert not addresses(target, "impossible") & set(lives)
    assert "left over" in str(listing["warnings"])

    (row,) = [row for row in histogram["classes"] if row["class"] == "Item"]
    assert (row["count"], row["unsure"]) == (len(lives), len(lives) - len(sure))


def test_a_chain_is_typed_or_its_doubt_is_named(system_gdb, target):
    held = [each for each in target.truth if each["role"] == "held"]
    answers = system_gdb.json(
        target, *(f"st_refs {each['address']} --path" for each in held))
    for each, answer in zip(held, answers):
        *first, last = answer["path"]
        assert int(last["value"], 16) == each["address"]
        assert (last["doubt"] or "", last["doubtful"]) == (
            each["doubt"], bool(each["doubt"])), answer["path"]
        assert not any(step["doubtful"] for step in first)


def test_a_doubt_is_in_the_text(target_of):
    target = target_of("live", "stale-pointers")
    spare = next(each["address"] for each in target.truth
                 if each["doubt"] == "spare_capacity")
    text = tool.run(*tool.options_for(target), "st_refs", spare, "--path")
    assert re.search(r"Only a doubtful chain.*\n.*global registry\n"
                     r".*emptied.*\n"
                     r".*\(doubtful: past the end of a vector\)\n$", text)


@pytest.mark.parametrize("build",
                         ["stale-pointers-asan", "stale-pointers-asan-inside"])
def test_the_sanitizer_holds_nothing(target_of, build):
    target = target_of("live", build)
    answer = tool.json(target, "st_refs", target.address("leaked"), "--path")
    assert answer["references"] == answer["path"] == []
    assert answer["complete"]
