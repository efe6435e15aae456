"""Each ABI, cross-built and run under qemu-user."""

import pytest

import checks
import emulated
from debugger import Gdb, parse
from exports import check_threads, export, gdb_threads
from heap_checks import check_everything
from test_word_filters import check_word_filters

# The name of each build's ABI, and whether it is big-endian.
ABIS = {
    "i386": ("i386", False),
    "aarch64": ("aarch64", False), "aarch64_be": ("aarch64", True),
    "arm": ("arm", False), "armeb": ("arm", True),
    "riscv64": ("riscv64", False),
    "mips": ("mips", True), "mipsel": ("mips", False),
    "mips64": ("mips64", True), "mips64el": ("mips64", False),
    "loongarch64": ("loongarch64", False),
}

# GDB's JIT reader interface cannot set their pc.
NEEDS_PYTHON = {"riscv64", "mips", "mips64", "loongarch64"}

# QEMU 7.2 writes no core for RISC-V, and gdb-multiarch 13 lacks LoongArch.
CASES = [(kind, name, way) for kind in ("multiarch", "guile") for name in ABIS
         for way in ("guest_core", "gdbstub")
         if (name, way) != ("riscv64", "guest_core")
         and (kind, name, way) != ("multiarch", "loongarch64", "gdbstub")]


@pytest.mark.parametrize("scene", ["idle", "signal"])
@pytest.mark.parametrize("cross_gdb, name, way", CASES, indirect=["cross_gdb"])
def test_each_abi_is_listed_and_switched_to(cross_gdb, tmp_path, name, way,
                                            scene):
    abi, big_endian = ABIS[name]
    with getattr(emulated, way)(name, tmp_path, scene) as target:
        listing, info, st_bt, backtrace, _, secret = cross_gdb.run(
            target, "show_coroutines --stacks --json", "st_info --json",
            "st_bt the_reader", "bt", "frame function read_request",
            "output secret")
    reader = target.actor("reader")

    checks.check_listing(parse(listing), target.truth)
    assert parse(info)["abi"] == abi
    assert parse(info)["byte_order"] == ("big" if big_endian else "little")
    if cross_gdb.kind == "guile" and abi in NEEDS_PYTHON:
        assert "needs a GDB with Python" in st_bt
        assert " in read_request at " in st_bt
    elif abi == "loongarch64":
        assert "GDB cannot read the registers" in st_bt
        assert " in read_request at " in st_bt
    else:
        checks.check_switch(st_bt, backtrace, reader)
        assert int(secret) == reader["secret"]


@pytest.mark.parametrize("way", ["guest_core", "gdbstub"])
@pytest.mark.parametrize("name", ["aarch64", "arm", "mips64el"])
def test_schedulers_are_found_without_a_thread_pointer(
        cross_gdb, tmp_path, name, way):
    with getattr(emulated, way)(name, tmp_path, "threads") as target:
        (listing,) = cross_gdb.json(target, "show_coroutines --stacks")
    checks.check_listing(listing, target.truth)


def test_signed_return_addresses_are_stripped(cross_gdb, tmp_path):
    with emulated.guest_core("aarch64-pac", tmp_path, "hog") as target:
        listing, refusal, saved = cross_gdb.run(
            target, "show_coroutines --stacks --json", "st_bt 3",
            f"x/64gx {target.address('reader')} - 512")

    assert "symbol-file -o 0x" in refusal
    checks.check_listing(parse(listing), target.truth)
    words = [int(word, 16) for word in saved.split() if len(word) == 18]
    assert any(0 < word >> 48 < 0x80 for word in words), "nothing was signed"


@pytest.mark.parametrize("cross_gdb", ["multiarch"], indirect=True)
@pytest.mark.parametrize("name", ["arm", "mips64"])
def test_a_core_of_another_cpu_is_exported(cross_gdb, tmp_path, name):
    with emulated.guest_core(name, tmp_path, "idle") as target:
        new, _, listing = export(cross_gdb, target, tmp_path / "new.core")
    check_threads(gdb_threads(cross_gdb, new), target.truth, listing)


def test_objects_of_another_abi_are_found_without_rtti(tmp_path):
    with emulated.guest_core("objects-mips", tmp_path, "") as target:
        # Its cores have no thread pointers to find thread-local data by.
        for each in target.truth:
            if each["role"] == "local":
                each["live"] = None
        check_everything(Gdb("multiarch"), target)


def test_neon_agrees_with_the_portable_filter(tmp_path):
    check_word_filters("aarch64-linux-gnu-gcc", ["qemu-aarch64"], tmp_path)
