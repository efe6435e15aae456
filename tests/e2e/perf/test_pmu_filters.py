"""The listing's filters and groupings in pmu_stat and pmu_record."""

import pytest

from privileges import need_perf
from watches import Stalling


@pytest.fixture
def loads(tmp_path):
    need_perf()
    with Stalling(tmp_path, "loads") as process:
        yield process


def clock(row):
    return row["counts"]["task-clock"]


def test_handlers_sum_their_coroutines(loads):
    answer = loads.watch("pmu_stat", "--duration", ".3", "--by", "handler")
    loaders = [row for row in answer["coroutines"]
               if row["address"] in loads.live().addresses("loader")]
    busiest = answer["handlers"][0]
    assert (busiest["key"], busiest["number"]) == ("loader", 3)
    assert clock(busiest) == sum(map(clock, loaders))
    assert [row["key"] for row in answer["streams"]] == [None]


def test_what_a_filter_leaves_out_is_not_unattributed(loads):
    answer = loads.watch("pmu_stat", "--duration", ".3", "-e", "task-clock",
                         "--function", "^timer$")
    assert {row["start"] for row in answer["coroutines"]} <= {"timer"}
    total = answer["events"][0]["count"]
    left_out = answer["filtered_out"]["task-clock"]
    assert left_out > total / 2
    assert total == left_out + answer["unattributed"]["task-clock"] + sum(
        map(clock, answer["coroutines"]))


def test_a_recording_keeps_only_the_chosen(loads):
    chosen = loads.watch("pmu_record", "--duration", ".2", "--function",
                         "^loader$")
    assert sorted(row["address"] for row in chosen["coroutines"]) == (
        loads.live().addresses("loader"))
    assert loads.watch("pmu_record", "--duration", ".2", "--function",
                       "^nobody$")["samples"] == 0
