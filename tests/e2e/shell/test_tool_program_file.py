"""How the shell tool finds the program of a core: --exe and --sysroot."""

import shutil
import subprocess

import pytest

import checks
import tool
from builds import build_id
from paths import AGENT, SOURCE, TOOL
from targets import Process


@pytest.mark.parametrize("kind", ["gcore", "kernel_core"])
def test_only_the_program_will_do_for_exe(target_of, kind, tmp_path):
    target = target_of(kind, "O0", "idle")
    for path, cause in [
            (target.core, "is a core, not a program"),
            (target.program.with_name("st") / "sched.o", "is an object file"),
            (AGENT, "does not match"),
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
    right = bytes.fromhex(build_id(core.program))
    path.write_bytes(path.read_bytes().replace(right, right[::-1]))
    assert f"its build ID is {right[::-1].hex()}" in tool.run(*line, status=3)


def test_a_moved_program_is_found_by_either_option(target_of, tmp_path):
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
