"""The shell tool's answers, its cores, its errors and its manual."""

import bz2
import os
import re
import shutil
import struct
import subprocess

import pytest

import checks
import tool
import workload
from debugger import parse
from paths import SOURCE, TOOL
from targets import Process, wait_until
from test_interface import COMMANDS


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
    ours, theirs = ([re.sub(r'"timeout_us": \d+', "", text) for text in texts]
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
        load.child.stdin.write("wwf")
        load.child.stdin.flush()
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
        assert [workload.rows_by_address(answer)[each]["counts"]["page-faults"]
                for each in load.addresses("faulter")] == workload.FAULTS


@pytest.mark.parametrize("packer", [
    "zstd", "zstd --long=31", "pzstd", "lz4", "xz -0", "gzip"])
def test_packed_cores_open_whole_in_parts_or_cut_short(target_of, tmp_path,
                                                       packer):
    target = target_of("kernel_core", "O0", "idle")
    data = target.core.read_bytes()

    def pack(part):
        return subprocess.run([*packer.split(), "-c"], input=part, check=True,
                              capture_output=True).stdout

    def listing(contents):
        (tmp_path / "packed").write_bytes(contents)
        return tool.run("--core", tmp_path / "packed", "show_coroutines",
                        "--json", env={"TMPDIR": str(tmp_path)})

    plain = tool.run("--core", target.core, "show_coroutines", "--json")
    assert listing(pack(data)) == plain
    assert listing(pack(data[:5000]) + pack(data[5000:])) == plain
    if packer.startswith(("xz", "gzip")):
        between = bytes(512)
    else:
        between = struct.pack("<II", 0x184d2a5f, 3) + b"abc"
        assert listing(between * 2 + pack(data)) == plain
    assert listing(pack(data[:5000]) + between + pack(data[5000:])
                   + between) == plain
    cut = parse(listing(pack(data[:-5000]) + pack(data[-5000:])[:20]))
    assert not cut["complete"] and "cut short" in cut["warnings"][0]
    assert os.listdir(tmp_path) == ["packed"]
    assert "will not be overwritten" in tool.run(
        "--core", "packed", "st_export", "--format", "core", "--output",
        tmp_path / "packed", cwd=tmp_path, status=2)


def test_a_core_that_cannot_be_unpacked_gets_the_cause(core, tmp_path):
    head = core.core.read_bytes()[:5000]
    (tmp_path / "bz2").write_bytes(bz2.compress(head))
    (tmp_path / "long").write_bytes(subprocess.check_output(
        ["zstd", "--long=31"], input=head))
    assert "compressed by bzip2" in tool.run("--core", tmp_path / "bz2",
                                             status=3)
    assert "not enough memory" in tool.run(
        "--core", tmp_path / "long", status=3,
        launcher=["prlimit", f"--as={1 << 30}"])


@pytest.mark.parametrize("kind", ["gcore", "kernel_core"])
def test_only_the_program_will_do_for_exe(target_of, kind, tmp_path):
    target = target_of(kind, "O0", "idle")
    for path, cause in [
            (target.core, "is a core, not a program"),
            (target.program.with_name("st") / "sched.o", "is an object file"),
            (workload.AGENT, "does not match"),
            (SOURCE / "dev", "not an ELF file"),
            (tmp_path, "not a regular file")]:
        assert cause in tool.run("--core", target.core, "--exe", path,
                                 "nn_coroutines", status=3)


def test_a_debug_file_for_exe_must_be_of_that_build(core, tmp_path):
    path = tmp_path / "fixture.debug"
    subprocess.run(["objcopy", "--only-keep-debug", core.program, path],
                   check=True)
    line = ["--core", core.core, "--exe", path, "nn_coroutines"]
    assert f"total coroutines: {checks.total(core.truth)}" in tool.run(*line)
    notes = subprocess.check_output(["readelf", "-n", core.program], text=True)
    build_id = bytes.fromhex(re.search(r"Build ID: (\w+)", notes)[1])
    path.write_bytes(path.read_bytes().replace(build_id, build_id[::-1]))
    assert f"its build ID is {build_id[::-1].hex()}" in tool.run(*line,
                                                                 status=3)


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


def test_a_program_that_has_moved(target_of, tmp_path):
    original = target_of("gcore", "O0", "idle").program
    home = tmp_path / "bin" / "server"
    home.parent.mkdir()
    shutil.copy(original, home)
    with Process(home, tmp_path, "idle") as process:
        core = process.kernel_core().core
    root = tmp_path / "root"
    (root / str(home.parent)[1:]).parent.mkdir(parents=True)
    home.parent.rename(root / str(home.parent)[1:])
    total = f"total coroutines: {checks.total(process.truth)}\n"
    assert "--exe" in tool.run("--core", core, status=3)
    for options in (["--exe", original], ["--sysroot", root]):
        assert tool.run("--core", core, *options,
                        "nn_coroutines").endswith(total)
    assert "does not match" in tool.run("--core", core, "--exe", TOOL, status=3)


@pytest.mark.parametrize("arguments, status, message", [
    ([], 2, "give --pid PID or --core FILE"),
    (["--pid", "srs"], 2, "needs a process's number"),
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


def test_help_manual_and_completion_know_every_command():
    offered = [each for each in COMMANDS if each != "st_apply"]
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
    assert complete("--core", f"{SOURCE}/READ") == [f"{SOURCE}/README.md"]
