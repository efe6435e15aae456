"""The shell tool's answers, its cores, its errors and its manual."""

import os
import re
import subprocess

import pytest

import checks
import tool
import workload
from commands import COMMANDS
from paths import SOURCE, TOOL
from pmu_checks import rows_by_address
from targets import Process, wait_until


@pytest.mark.parametrize("build, scene", [
    ("O0", "hog"), ("tls", "threads"), ("release", "idle"),
    ("release-tls", "threads"), ("stripped", "idle"), ("debuglink", "signal"),
    ("srs", "idle")])
def test_answers_are_those_of_gdb(system_gdb, target_of, form, build, scene):
    target = target_of(form, build, *([scene] if build != "srs" else []))
    commands = ["nn_coroutines 3", "show_coroutines --stacks --json",
                "show_coroutines --group", "st_info", "st_export"]
    ours = [tool.run(*tool.options_for(target), *command.split())
            for command in commands]
    theirs = system_gdb.run(target, *commands)
    changing = re.compile(r'"(timeout|elapsed)_us": \d+')
    ours, theirs = ([changing.sub("", text) for text in texts]
                    for texts in (ours, theirs))
    assert ours == theirs


def test_with_no_command_it_gives_findings_and_groups(tmp_path):
    with Process("faults", tmp_path, "deadlock") as process:
        text = tool.run("--pid", process.pid)
        answer = tool.json(process.live())
        tool.run("st_doctor", "--fail-on=error", f"-p{process.pid}", status=1)
    assert "[deadlock]" in text and "3 coroutines, lock_wait" in text
    assert answer["findings"][0]["kind"] == "deadlock"
    assert answer["total"] == sum(group["count"] for group in answer["groups"])


def test_a_closed_descriptor_is_still_proven(tmp_path):
    with Process("faults", tmp_path, "closed_fd") as process:
        assert "[closed_fd]" in tool.run("--pid", process.pid, "st_doctor")


def test_arguments_survive_the_second_parsing(core, tmp_path):
    path = tmp_path / "it's a \\ \"name\""
    tool.run("--core", core.core, "st_bt", core.address("reader"), "--output",
             path)
    assert "in read_request at" in path.read_text()


def test_it_exports_a_live_process(system_gdb, tmp_path):
    with Process("O0", tmp_path, "idle") as process:
        tool.run("--pid", process.pid, "st_export", "--output",
                 tmp_path / "core")
    answer = tool.json(process.as_core(tmp_path / "core"), "nn_coroutines")
    assert answer["total"] == checks.total(process.truth)


def test_it_counts_from_outside_and_reads_an_agent(system_gdb, tmp_path):
    with workload.Workload(tmp_path) as load:
        load.write("wwf")
        window = tool.json(load.live(), "pmu_stat", "--duration", "1.2")
        load.answers(3)
        system_gdb.run(load.live(), "pmu_stat start")
        load.do("f")
        agent = tool.json(load.live(), "pmu_stat", "read")
        assert "GDB" in tool.run("--pid", load.pid, "pmu_stat", "stop")
        assert len(load.footprint()["threads"]) == 1
        assert "GDB" in tool.run("--pid", load.pid, "pmu_stat", "start",
                                 status=2)
    assert window["helper_tid"] is None and agent["helper_tid"]
    for answer in (window, agent):
        assert [rows_by_address(answer)[each]["counts"]["page-faults"]
                for each in load.addresses("faulter")] == workload.FAULTS


def test_a_kill_leaves_no_part_of_a_file(tmp_path):
    directory = tmp_path / "answers"
    directory.mkdir()
    with workload.Workload(tmp_path) as load, subprocess.Popen([
            TOOL, f"--pid={load.pid}", "pmu_stat", "--duration=1m",
            f"--output={directory}/answer"]) as child:
        wait_until(lambda: str(directory) in subprocess.getoutput(
            f"readlink /proc/{child.pid}/fd/*"), "the file to be opened")
        child.kill()
    assert not os.listdir(directory)


@pytest.mark.parametrize("arguments, status, message", [
    ([], 2, "give --pid PID or --core FILE"),
    (["--pid", "no-such-server"], 2, "needs a process's number"),
    (["--pid", "12 13"], 2, "takes one process"),
    (["1234"], 2, "put --pid before"),
    (["--pid", 1, "--core", "core"], 2, "not both"),
    (["--pid", 1, "st_apply", "all", "--", "bt"], 2, "only in GDB"),
    (["--pid", 1, "st_bt", "--fast"], 2, "no option --fast"),
    (["nn_coroutines"], 2, "there is no target"),
    (["--pid", "2147483647\n"], 3, "there is no process 2147483647"),
    (["--core", "/nonexistent"], 3, "No such file"),
    (["--core", TOOL], 3, "not a core"),
])
def test_mistakes_are_named(arguments, status, message):
    assert message in tool.run(*arguments, status=status)


@pytest.mark.parametrize("padding", ["", "x", "xx"])
def test_a_very_long_argument_does_not_push_out_the_cause(padding):
    word = padding + "/直播间" * 200 + padding
    unknown = tool.run("show_coroutines", "--state", word, status=2)
    assert "the states are" in unknown and "[--output FILE]" in unknown
    missing = tool.run("--core", word, "nn_coroutines", status=3)
    assert "cannot open" in missing and "No such file" in missing
    assert "\\x" not in unknown + missing


def test_help_manual_and_completion_know_every_command():
    offered = [each for each in COMMANDS
               if each not in ("st_apply", "st_attach", "st_break")] + ["serve"]
    page = subprocess.run(
        ["groff", "-man", "-ww", "-Tascii", "-P-cbou",
         SOURCE / "docs/stplugin.1"],
        capture_output=True, text=True, check=True)
    assert not page.stderr
    for text in (tool.run("--help"), page.stdout):
        assert all(command in text for command in offered)
    assert re.fullmatch(r"stplugin [\d.]+\n", tool.run("--version"))

    def complete(*words):
        script = (f'. {SOURCE}/src/shell/completion.bash;'
                  'COMP_WORDS=("$0" "$@");'
                  ' COMP_CWORD=$#; _stplugin "$0"; echo "${COMPREPLY[@]}"')
        return subprocess.check_output(["bash", "-c", script, TOOL, *words],
                                       text=True).split()

    assert set(offered) < set(complete("--pid", "1", ""))
    assert complete("--pid", "1", "st_doctor", "--fail-on", "e") == ["error"]
    assert complete("--core", f"{SOURCE}/LIC") == [f"{SOURCE}/LICENSE"]
