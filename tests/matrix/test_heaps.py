"""The real heaps of each glibc and AddressSanitizer that we claim to read."""

import dataclasses
import json
import shutil
from pathlib import Path

import pytest

import builds
import runtimes
import test_refs
import tool
from guest import Guest
from heap_checks import check_everything, expected, found
from runtimes import AARCH64, X86_64
from targets import DUMP_SANITIZED, Process, Target

# By version, where each comes from. Debian 12's is tested in tests/e2e.
GLIBCS = {"2.17": "2.17", "2.28": "2.28", "2.31": "bullseye", "2.34": "2.34",
          "2.39": "2.39", "2.41": "trixie", "newest": "sid"}

# The release of Debian, its package, and whether it needs that one's glibc.
CLANGS = {"11": ("bullseye", "libclang-common-11-dev", True),
          "14": ("bookworm", "libclang-rt-14-dev", False),
          "19": ("bookworm", "libclang-rt-19-dev", False),
          "21": ("sid", "libclang-rt-21-dev", True)}
ARM_SANITIZERS = {"gcc-9": ("bullseye", "libasan5", False),
                  "gcc-12": ("bookworm", "libasan8", False),
                  "gcc-14": ("trixie", "libasan8", True),
                  "gcc-newest": ("sid", "libasan8", True)}


class Tool:
    """The shell tool, in the place of a GDB."""

    def json(self, target, *commands):
        return [tool.json(target, *each.split()) for each in commands]


def check_heap(asker, target):
    for answer in check_everything(asker, target):
        assert (answer["complete"], answer["warnings"]) == (True, [])


def on_glibc(version, **options):
    libc = runtimes.libc_directory(GLIBCS[version])
    return runtimes.link(f"glibc-{version}", libc, **options)


def on_debians_sanitizer(name, cpu, release, package, needs_libc):
    return runtimes.link(
        name, needs_libc and runtimes.libc_directory(release, cpu),
        runtimes.debian_sanitizer(release, cpu, package), cpu)


@pytest.mark.parametrize("version", GLIBCS)
def test_the_heap_of_each_glibc_is_read(tmp_path, version):
    with Process(on_glibc(version), tmp_path, "second_heap") as process:
        check_heap(Tool(), process.live())


@pytest.mark.parametrize("version", ["2.17", "newest"])
def test_gdb_reads_the_heap_in_a_core(system_gdb, tmp_path, version):
    with Process(on_glibc(version), tmp_path) as process:
        target = process.kernel_core()
    check_heap(system_gdb, target)
    test_refs.test_holders_are_named(system_gdb, target)


def test_a_block_between_the_loaders_segments_is_found(tmp_path):
    libc = tmp_path / "libc"
    libc.mkdir()
    for library in runtimes.libc_directory("2.17").iterdir():
        (libc / library.name).symlink_to(library)
    loader = libc / runtimes.LOADERS[X86_64]
    real = loader.resolve()
    loader.unlink()
    shutil.copy(real, loader)

    # So many that some must go there, wherever the kernel has put the loader.
    program = runtimes.link("no-loader", libc)
    with Process(program, tmp_path, "mapped", 16) as process:
        maps = Path(f"/proc/{process.pid}/maps").read_text().splitlines()
        target = process.kernel_core()
    loader.unlink()
    starts = [int(line.partition("-")[0], 16) for line in maps
              if line.endswith(str(loader))]
    truth = expected(target, {"Cache"})
    assert any(starts[0] < address < starts[-1] for address, _, _ in truth)

    answer = tool.json(target, "st_instances", "Cache", "--limit", -1)
    assert found(answer) == truth
    assert {each["kind"] for each in answer["instances"]} == {"heap"}


@pytest.mark.parametrize("tunable", ["tcache_max=1000000", "tcache_count=0",
                                     "tcache_count=300"])
def test_a_tuned_tcache_is_read(tmp_path, tunable):
    with Process(on_glibc("newest"), tmp_path, "large", env={
            "GLIBC_TUNABLES": f"glibc.malloc.{tunable}"}) as process:
        check_heap(Tool(), process.live())


@pytest.mark.parametrize("version", ["2.17", "newest"])
def test_damage_is_still_reported(tmp_path, version):
    with Process(on_glibc(version), tmp_path, "overflow") as process:
        target = process.live()
        answer = tool.json(target, "st_instances", "Beyond")
    assert found(answer) == expected(target, {"Beyond"})
    assert "the heap is damaged" in answer["warnings"][0]


def on_gcc(version):
    return runtimes.link(f"gcc-{version}",
                         sanitizer=runtimes.gcc_sanitizer(version))


def check_sanitized(program, directory, options=""):
    """With a small quarantine, so that blocks are recycled."""
    env = {"ASAN_OPTIONS": f"quarantine_size_mb=8:{options}",
           # Some have a RUNPATH, which hides the program's from dlopen.
           "LD_LIBRARY_PATH": str(program.parent)}
    with Process(program, directory, env=env) as process:
        check_heap(Tool(), process.live())
    with Process(program, directory, "quarantine", env=env) as process:
        answer = tool.json(process.live(), "st_instances")
        assert answer["classes"] and "damaged" not in str(answer["warnings"])


@pytest.mark.parametrize("version", [7, 8, 9, 10, 11, 13, 14, 15, 16])
def test_the_heap_of_gccs_sanitizer_is_read(tmp_path, version):
    check_sanitized(on_gcc(version), tmp_path)


@pytest.mark.parametrize("version", CLANGS)
def test_the_heap_of_clangs_sanitizer_is_read(tmp_path, version):
    check_sanitized(
        on_debians_sanitizer(f"clang-{version}", X86_64, *CLANGS[version]),
        tmp_path)


def test_a_sanitizer_that_is_linked_in_is_read(tmp_path):
    check_sanitized(builds.program("objects-asan-clang"), tmp_path,
                    "detect_stack_use_after_return=1")


@pytest.mark.parametrize("options", [
    "redzone=256", "max_redzone=16", "detect_stack_use_after_return=1"])
@pytest.mark.parametrize("version", [9, 16])
def test_a_sanitizers_options_change_nothing(tmp_path, version, options):
    check_sanitized(on_gcc(version), tmp_path, options)


@pytest.mark.parametrize("version", [9, 16])
def test_gdb_reads_a_sanitized_core(system_gdb, tmp_path, version):
    with Process(on_gcc(version), tmp_path, env=DUMP_SANITIZED) as process:
        target = process.kernel_core()
    check_heap(system_gdb, target)
    test_refs.test_holders_are_named(system_gdb, target)


def test_another_allocator_is_not_taken_for_one_of_these(tmp_path):
    """LeakSanitizer has regions like AddressSanitizer's, but no headers."""
    library = runtimes.gcc_sanitizer(13).with_name("liblsan.so")
    with Process("objects-O0", tmp_path,
                 env={"LD_PRELOAD": str(library)}) as process:
        answer = tool.json(process.live(), "st_instances", "Server")
    assert found(answer) == [
        (process.live().actor("server")["address"], "Server", None)]
    assert "may be live or freed" in answer["warnings"][0]


@dataclasses.dataclass
class GuestTool:
    """The shell tool in the AArch64 machine."""

    guest: Guest

    def json(self, target, *commands):
        return [json.loads(self.guest.run(
            f"stplugin --pid {target.pid} {each} --json").output)
            for each in commands]


def check_in_guest(guest, program):
    pid, *lines, _ = guest.run(
        f"start objects {program}; cat /tmp/objects.out").output.splitlines()
    truth = [json.loads(line) for line in lines]
    check_heap(GuestTool(guest), Target(program, ["-p", pid], truth))
    guest.run(f"kill -9 {pid}")


def on_aarch64(name):
    if name == "glibc-newest":
        libc = runtimes.libc_directory("sid", AARCH64)
        return runtimes.link(f"aarch64-{name}", libc, cpu=AARCH64)
    return on_debians_sanitizer(f"aarch64-{name}", AARCH64,
                                *ARM_SANITIZERS[name])


@pytest.mark.parametrize("kernel, names", [
    ("6.1", "gcc-9 gcc-14"), ("6.12-16k", "gcc-12 gcc-newest glibc-newest")])
def test_heaps_are_read_on_aarch64(tmp_path, kernel, names):
    programs = [on_aarch64(name) for name in names.split()]
    with Guest(tmp_path, icount=False, kernel=kernel) as guest:
        for program in programs:
            check_in_guest(guest, program)
