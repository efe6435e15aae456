"""A short, seeded run of each fuzz target."""

import pytest

import fuzzing


@pytest.mark.parametrize("name", fuzzing.TARGETS)
def test_no_input_breaks_the_parser(name, tmp_path):
    log = fuzzing.fuzz(name, tmp_path)

    # It would find nothing new if the inputs did not reach the parser.
    assert fuzzing.coverage(log, "DONE") > fuzzing.coverage(log, "INITED")
