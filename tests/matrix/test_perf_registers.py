"""The numbers of the registers in a sample, against each kernel's header."""

import subprocess

import pytest

import builds
from paths import SOURCE

CHECK = """
#include "arch/{file}.c"
#include "perf/collector/sample.h"
#include <asm/perf_regs.h>
#include <assert.h>

int main(void)
{{
    const struct arch *arch = &arch_{table};

    assert(SAMPLE_SP_BIT == (int)PERF_REG_{sp});
    assert(arch->sampled.regs[PERF_REG_{sp}] == arch->sp);
    assert(arch->sampled.regs[PERF_REG_{fp}] == arch->fp);
    assert(arch->sampled.regs[PERF_REG_{pc}] == REG_PC);
}}
"""


@pytest.mark.parametrize("name, file, table, sp, fp, pc", [
    ("i386", "i386", "i386", "X86_SP", "X86_BP", "X86_IP"),
    ("aarch64", "aarch64", "aarch64", "ARM64_SP", "ARM64_X29", "ARM64_PC"),
    ("arm", "arm", "arm", "ARM_SP", "ARM_FP", "ARM_PC"),
    ("riscv64", "riscv64", "riscv64", "RISCV_SP", "RISCV_S0", "RISCV_PC"),
    ("mips", "mips", "mips", "MIPS_R29", "MIPS_R30", "MIPS_PC"),
    ("mips64el", "mips", "mips64", "MIPS_R29", "MIPS_R30", "MIPS_PC")])
def test_register_numbers_are_the_kernels(tmp_path, name, file, table, sp, fp,
                                          pc):
    build = builds.BUILDS[name]
    (tmp_path / "check.c").write_text(
        CHECK.format(file=file, table=table, sp=sp, fp=fp, pc=pc))
    builds.run(tmp_path, build.cc, "-D_GNU_SOURCE", f"-I{SOURCE}/src",
               "check.c", "-o", "check")
    subprocess.run([build.qemu, "-L", build.sysroot, tmp_path / "check"],
                   check=True)
