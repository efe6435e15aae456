"""Answers on a terminal fit it, and pipes keep the long lines."""

import re
import shutil

import pytest

import builds
import tool
from paths import TOOL
from targets import Process
from terminal import Program


@pytest.mark.parametrize("columns", [60, 80, 200])
def test_a_listing_is_a_table_that_fits(target_of, columns):
    target = target_of("gcore", "srs")
    rows = tool.json(target, "show_coroutines")["coroutines"]
    with Program(TOOL, "--core", target.core, "show_coroutines",
                 columns=columns) as program:
        screen = program.expect_screen(rf"(?m)^ *{rows[-1]['id']} .*\n")
    heading, *lines = screen.splitlines()
    assert heading.lower().split() == ["id", "state", "waited", "who", "where"]
    assert [line.split()[:2] for line in lines[:len(rows)]] == [
        [str(row["id"]), row["state"]] for row in rows]


def test_options_choose_the_form_anywhere(target_of):
    core = target_of("gcore", "srs").core
    piped = tool.run("--core", core, "show_coroutines")
    assert piped == tool.run("--core", core, "show_coroutines", "--lines")
    assert piped.startswith("thread: 0x")
    assert "0x" not in tool.run("--core", core, "show_coroutines", "--table")


def test_a_healthy_verdict_fits_one_screen(target_of):
    target = target_of("live", "faults", "many_clients", spins=True)
    with Program(TOOL, "--pid", target.pid, columns=80) as program:
        screen = program.expect_screen(r"\d+ errors? and \d+ warnings?.*\n")
    assert screen.startswith("COUNT")
    assert re.search(r"among \d+ coroutines\.\s*$", screen)


def test_a_process_is_found_by_its_name(tmp_path):
    name = f"st{abs(hash(tmp_path)) % 10**9}"
    program = shutil.copy(builds.program("faults"), tmp_path / name)
    assert name in tool.run("--pid", name, "nn_coroutines", status=2)
    with Process(program, tmp_path) as first:
        assert tool.run("--pid", name, "nn_coroutines") == tool.run(
            "--pid", first.pid, "nn_coroutines")
        with Process(program, tmp_path) as second:
            error = tool.run("--pid", name, "nn_coroutines", status=2)
    assert str(first.pid) in error and str(second.pid) in error


def test_the_shell_says_that_locals_need_gdb(core):
    answer = tool.json(core, "st_bt", "full", core.address("reader"))
    assert "GDB" in answer["warnings"][0]


def test_gdb_has_one_page_of_help(gdb, core):
    text, = gdb.run(core, "help stplugin")
    assert all(name in text for name in ("st_doctor", "st_memory", "st_top"))


@pytest.mark.parametrize("line, choice", [
    ("show_coroutines --state io", "io_wait"),
    ("show_coroutines --stream live/a", "live/a-name-too-long"),
    ("st_instances SrsRtmp", "SrsRtmpConn")])
def test_values_are_completed(gdb, target_of, line, choice):
    choices, = gdb.run(target_of("gcore", "srs"), f"complete {line}")
    assert len(choices.splitlines()) == 1 and choice in choices
