"""Stale words in memory that is in use are not given as objects or holders."""

import re

import pytest

import tool


@pytest.fixture(params=["leftovers", "leftovers-asan"])
def subject(request, subject_of):
    return subject_of("live", request.param)


def addresses(subject, *roles):
    return {each["address"] for each in subject.truth if each["role"] in roles}


def test_only_real_objects_are_sure(system_gdb, subject):
    histogram, listing = system_gdb.json(
        subject, "st_instances", "st_instances Item --limit -1")
    lives = {int(each["address"], 16): each["live"]
             for each in listing["instances"]}
    sure = addresses(subject, "sure", "held", "leaked")

    assert {address for address, live in lives.items() if live} == sure
    assert addresses(subject, "real") <= set(lives)
    assert not addresses(subject, "impossible") & set(lives)
    assert "left over" in str(listing["warnings"])

    (row,) = [row for row in histogram["classes"] if row["class"] == "Item"]
    assert (row["count"], row["unsure"]) == (len(lives), len(lives) - len(sure))


def test_a_chain_is_typed_or_its_doubt_is_named(system_gdb, subject):
    held = [each for each in subject.truth if each["role"] == "held"]
    answers = system_gdb.json(
        subject, *(f"st_refs {each['address']} --path" for each in held))
    for each, answer in zip(held, answers):
        *first, last = answer["path"]
        assert int(last["value"], 16) == each["address"]
        assert (last["doubt"] or "", last["doubtful"]) == (
            each["doubt"], bool(each["doubt"])), answer["path"]
        assert not any(step["doubtful"] for step in first)


def test_a_doubt_is_in_the_text(subject_of):
    subject = subject_of("live", "leftovers")
    spare = next(each["address"] for each in subject.truth
                 if each["doubt"] == "spare_capacity")
    text = tool.run(*tool.target_of(subject), "st_refs", spare, "--path")
    assert re.search(r"Only a doubtful chain.*\n.*global registry\n"
                     r".*emptied.*\n"
                     r".*\(doubtful: past the end of a vector\)\n$", text)


@pytest.mark.parametrize("build", ["leftovers-asan", "leftovers-asan-inside"])
def test_the_sanitizer_holds_nothing(subject_of, build):
    subject = subject_of("live", build)
    answer = tool.json(subject, "st_refs", subject.address("leaked"), "--path")
    assert answer["references"] == answer["path"] == []
    assert answer["complete"]
