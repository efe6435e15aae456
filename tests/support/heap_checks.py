"""Compares st_instances with the objects that a fixture says it has made."""

import re
from collections import Counter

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
